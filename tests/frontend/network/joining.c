// Groups, joining and leaving, and cleave status.
#include "nodes.h"

#include <arpa/inet.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

NetworkSuite(joining);

Test(joining, a_group_key_is_private_and_never_overwritten) {
    char first[256], again[256], other[256];
    struct stat status;
    cr_assert(stat("key", &status) == 0 && (status.st_mode & 0777) == 0600);
    read_text("key", first, sizeof first);
    assert_says(run(1, "group new key")->err, "key");
    read_text("key", again, sizeof again);
    cr_assert_str_eq(first, again);
    run(0, "group new other");
    read_text("other", other, sizeof other);
    cr_assert_str_neq(first, other);
}

Test(joining, a_bad_group_file_address_or_limit_is_named) {
    write_text("letter", "Dear reader,");
    assert_says(run(1, "node " MEMBER " --group letter")->err, "letter");
    assert_says(run(1, "node " MEMBER " --group lost")->err, "lost");
    assert_says(run(2, "node " MEMBER " --join 127.0.0.1:70000")->err, "127.0.0.1:70000");
    assert_says(run(2, "node " MEMBER " --cell-size 3 --coordinators 4")->err, "coordinators");
    assert_says(run(2, "node " MEMBER " --name %064d", 0)->err, "63");
    node first = start_node("first", NULL, "");
    assert_says(run(1, "node " MEMBER " --listen %s", first.address)->err, "in use");
}

static void assert_refused(const char *group, const char *address, const char *words) {
    static const char *const commands[] = {"node " MEMBER, "status", "mandelbrot -o a.png " MEMBER};
    pid_t joiners[3];
    for (size_t i = 0; i < 3; i++) {
        joiners[i] = launch(CLEAVE, "%s --group %s --join %s", commands[i], group, address);
    }
    for (size_t i = 0; i < 3; i++) {
        const outcome *done = finish_with(1, joiners[i]);
        assert_says(done->err, address);
        assert_says(done->err, words);
        cr_assert_str_empty(done->out);
    }
    cr_assert(!exists("a.png"));
}

Test(joining, a_wrong_key_is_blamed) {
    node founder = start_node("founder", NULL, "");
    run(0, "group new other");
    assert_refused("other", founder.address, "key");
    await_tree(CLEAVE, &founder, 1);
}

// The socket keeps the port from others, and refuses connections since it does not listen.
Test(joining, a_dead_address_is_blamed) {
    struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof bound;
    int deaf = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(deaf, (struct sockaddr *)&bound, size) == 0);
    cr_assert(getsockname(deaf, (struct sockaddr *)&bound, &size) == 0);
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", ntohs(bound.sin_port));
    assert_refused("key", address, "refused");
    close(deaf);
}

Test(joining, thirteen_nodes_form_the_three_cells_of_the_thesis) {
    node founder = start_node("0", NULL, "--cell-size 5 --coordinators 2"), last = founder;
    for (int i = 1; i < 13; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        last = start_node(name, &last, "");
    }
    json_t *cells = await_tree(CLEAVE, &founder, 13);
    cr_assert(json_array_size(cells) == 3);
    const json_t *root = json_array_get(cells, 0);
    cr_assert(json_is_null(json_object_get(root, "parent")));
    cr_assert(json_array_size(json_object_get(root, "members")) == 5);
    for (size_t i = 0; i < 3; i++) {
        const char *id = NULL;
        json_t *parent = NULL, *coordinators = NULL, *members = NULL;
        unpack(json_array_get(cells, i), "{s:s, s:o, s:o, s:o}", "id", &id, "parent", &parent,
               "coordinators", &coordinators, "members", &members);
        cr_assert(strspn(id, "0123456789abcdef") == 16);
        cr_assert(i == 0 || json_equal(parent, json_object_get(root, "id")));
        cr_assert(json_array_size(coordinators) == 2);
        cr_assert(json_equal(json_array_get(coordinators, 1), json_array_get(members, 1)));
        cr_assert(json_array_size(members) == 5 || json_array_size(members) == 3);
    }
    const char *text = run(0, "status --group key --join %s", last.address)->out;
    assert_says(text, "  coordinator  0\n");
    assert_says(text, "\n    cell ");
    assert_says(text, "\n13 nodes in 3 cells\n");
}

Test(joining, a_signal_makes_a_node_leave) {
    node first = start_node("first", NULL, "");
    node second = start_node("second", &first, ""), third = start_node("third", &first, "");
    stop_node(&first, SIGINT);
    await_tree(CLEAVE, &third, 2);
    stop_node(&second, SIGTERM);
    await_tree(CLEAVE, &third, 1);
}

// As timeout(1) does, but often enough that one is sure to fall into the goodbye.
static void terminate_repeatedly(pid_t process) {
    for (int i = 0; i < 500; i++) {
        cr_assert(kill(process, SIGTERM) == 0);
        usleep(20);
    }
}

Test(joining, a_repeated_sigterm_does_not_cut_the_goodbye_short) {
    node founder = start_node("founder", NULL, "--verbose");
    node helper = start_node("helper", &founder, "");
    pid_t origin =
        launch(CLEAVE, "mandelbrot -o a.png " MEMBER " --name origin --join %s --wait-for 3",
               founder.address);
    await_tree(CLEAVE, &founder, 3);
    terminate_repeatedly(helper.process);
    finish_with(0, helper.process);
    terminate_repeatedly(origin);
    finish_with(-SIGTERM, origin);
    await_tree(CLEAVE, &founder, 1);
    assert_says(peek(founder.process)->err, "helper left");
    assert_says(peek(founder.process)->err, "origin left");
}

Test(joining, a_name_is_only_ever_text) {
    assert_says(run(2, "node " MEMBER " --name 'a\033[2J'")->err, "control character");
    assert_says(run(2, "node " MEMBER " --name 'a\xC2\x9B'")->err, "control character");
    assert_says(run(2, "node " MEMBER " --name 'caf\xE9'")->err, "UTF-8");
    node odd = start_node("\"caf\xC3\xA9\" %n", NULL, "");
    assert_says(run(0, "status --group key --join %s", odd.address)->out, "\"caf\xC3\xA9\" %n\n");
}

Test(joining, a_terminal_sees_the_wait_and_ctrl_c_ends_it) {
    node founder = start_node("founder", NULL, "");
    int screen = -1, terminal = -1;
    char name[64], shown[4096] = "";
    cr_assert(openpty(&screen, &terminal, name, NULL, NULL) == 0);
    pid_t origin = launch(CLEAVE, "mandelbrot -o a.png " MEMBER " --join %s --wait-for 2 2>%s",
                          founder.address, name);
    for (size_t length = 0; !strstr(shown, "waiting for other nodes: 1 of 2"); length++) {
        cr_assert(length + 1 < sizeof shown && read(screen, &shown[length], 1) == 1, "%s", shown);
    }
    cr_assert(kill(origin, SIGINT) == 0);
    finish_with(-SIGINT, origin);
    cr_assert(!exists("a.png"));
    await_tree(CLEAVE, &founder, 1);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
Test(joining, an_idle_node_stays_under_20_megabytes) {
    node first = start_node("first", NULL, "");
    start_node("second", &first, "");
    await_tree(CLEAVE, &first, 2);
    char path[32], status[4096];
    snprintf(path, sizeof path, "/proc/%d/status", first.process);
    read_text(path, status, sizeof status);
    long kibibytes = strtol(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL, 10);
    cr_assert(kibibytes > 0 && kibibytes * 1024 < 20000000, "%ld KiB", kibibytes);
}
#endif
