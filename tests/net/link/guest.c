// What a node refuses to start with, and what it leaves of the process it lives in.
#include "mock.h"
#include "support/folder.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t count_descriptors(void) {
    return count_files("/proc/self/fd");
}

Test(guest, a_bad_field_is_named) {
    static const struct {
        cleave_node_desc desc;
        const char *words;
    } cases[] = {
        {{.cell_size = 1}, "`cell_size`"},
        {{.cell_size = CLEAVE_MAX_CELL_SIZE + 1}, "`cell_size`"},
        {{.coordinators = 1}, "`coordinators`"},
        {{.coordinators = 9}, "`coordinators`"},
        {{.cell_size = 3, .coordinators = 4}, "`coordinators`"},
        {{.children = CLEAVE_MAX_CHILDREN + 1}, "`children`"},
        {{.loss_seconds = -1}, "`loss_seconds`"},
        {{.loss_seconds = NAN}, "`loss_seconds`"},
        {{.name = "two\nlines"}, "`name`"},
        {{.name = "0123456789012345678901234567890123456789012345678901234567890123"}, "`name`"},
        {{.may_found = true}, "`may_found`"},
        {{.visitor = true}, "`visitor`"},
        {{.visitor = true, .join = "127.0.0.1"}, "`listen`"},
        {{.listen = "7447"}, "cannot listen on \"7447\""},
        {{.join = "127.0.0.1:x"}, "cannot join \"127.0.0.1:x\""},
        {{.join = "127.0.0.1:0"}, "port is 0"},
        {{.join = ":7447"}, "no host"},
        {{.join = "127.0.0.1,"}, "empty"},
    };
    test_node app = {.runtime = new_runtime()};
    const size_t before = count_descriptors();
    assert_fails(&app, cleave_node_create(app.runtime, NULL, &app.node), CLEAVE_INVALID, "`desc`");
    assert_fails(&app, cleave_node_create(app.runtime, &(cleave_node_desc){0}, &app.node),
                 CLEAVE_INVALID, "`group`");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleave_node_desc desc = cases[i].desc;
        desc.group = &our_group;
        desc.listen = desc.listen ? desc.listen : "127.0.0.1:0";
        assert_fails(&app, cleave_node_create(app.runtime, &desc, &app.node), CLEAVE_INVALID,
                     cases[i].words);
        cr_assert_null(app.node);
    }
    cr_assert_leq(count_descriptors(), before + 1); // the runtime keeps one for its takers
    stop_node(&app);
}

Test(guest, a_failure_to_listen_names_the_address_and_the_cause) {
    const mock taken = mock_listen();
    const char *const cases[][2] = {{taken.address, "already in use"},
                                    {"192.0.2.99:9", "not an address of this machine"},
                                    {"no..such:9", "unknown host"}};
    test_node app = {.runtime = new_runtime()};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cleave_node_desc desc = {.group = &our_group, .listen = cases[i][0]};
        assert_fails(&app, cleave_node_create(app.runtime, &desc, &app.node), CLEAVE_SYSTEM,
                     cases[i][1]);
        assert_mentions(cleave_last_error(app.runtime), cases[i][0]);
    }
    stop_node(&app);
}

Test(guest, a_runtime_has_one_node_at_a_time) {
    test_node app = start_node((cleave_node_desc){0});
    const cleave_node_desc desc = {.group = &our_group, .listen = "127.0.0.1:0"};
    cleave_node *second = NULL;
    cr_assert_neq(cleave_node_create(app.runtime, &desc, &second), CLEAVE_OK);
    cleave_node_destroy(app.node);
    assert_ok(&app, cleave_node_create(app.runtime, &desc, &app.node));
    stop_node(&app);
}

Test(guest, a_lack_of_descriptors_is_an_error) {
    test_node app = {.runtime = new_runtime()};
    const cleave_node_desc desc = {.group = &our_group, .listen = "127.0.0.1:0"};
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    cleave_status status = CLEAVE_SYSTEM;
    for (rlim_t most = 3; status == CLEAVE_SYSTEM && most < 256; most++) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, before.rlim_max});
        status = cleave_node_create(app.runtime, &desc, &app.node);
        setrlimit(RLIMIT_NOFILE, &before);
    }
    assert_ok(&app, status);
    stop_node(&app);
}

Test(guest, nothing_is_inherited_or_left_open) {
    enum { MOST = 256 };
    const mock silent = mock_listen();
    cleave_runtime_destroy(new_runtime()); // a sanitizer may start a thread with the first of ours
    const size_t descriptors = count_descriptors();
    const size_t threads = count_files("/proc/self/task");
    bool known[MOST];
    for (int fd = 0; fd < MOST; fd++) {
        known[fd] = fcntl(fd, F_GETFD) >= 0;
    }
    test_node seed = start_node((cleave_node_desc){0});
    test_node joiner = start_node((cleave_node_desc){
        .join = text_of("%s,localhost:%u", silent.address, port_of(seed.info.address))});
    assert_ok(&joiner, cleave_node_wait(joiner.node, 1, PATIENCE));
    for (int fd = 0; fd < MOST; fd++) {
        cr_assert(known[fd] || fcntl(fd, F_GETFD) != 0, "descriptor %d would be inherited", fd);
    }
    mock stranger = mock_connect(seed.info.address);
    stop_node(&seed);
    stop_node(&joiner);
    mock_close(&stranger);
    cr_assert_eq(count_descriptors(), descriptors);
    spin_until(count_files("/proc/self/task") <= threads);
}

static void note_mask(void *user, cleave_log_level level, const char *message) {
    (void)level;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    if (strstr(message, "refused a connection from 127.0.0.1")) {
        *(atomic_int *)user = sigismember(&mask, SIGPIPE) + sigismember(&mask, SIGINT) + 1;
    }
}

Test(guest, the_nodes_thread_blocks_signals) {
    static atomic_int seen;
    test_node seed = start_node((cleave_node_desc){.log = note_mask, .user = &seen});
    mock peer = mock_connect(seed.info.address);
    cr_assert_not(mock_secure(&peer, &other_group, true));
    spin_until(seen);
    cr_assert_eq(seen, 3);
    mock_close(&peer);
    stop_node(&seed);
}

static void leave_an_error(void *count, cleave_log_level level, const char *message) {
    (void)level;
    cr_expect_null(strstr(message, "damaged"), "%s", message);
    ERR_raise(ERR_LIB_USER, 1);
    ++*(atomic_int *)count;
}

// A low battery is something that the node's thread logs.
Test(guest, what_a_callback_leaves_in_openssls_queue_cuts_no_connection) {
    atomic_int messages = 0;
    test_node seed = start_node((cleave_node_desc){.log = leave_an_error, .user = &messages});
    test_node other = start_node((cleave_node_desc){.join = seed.info.address});
    assert_ok(&other, cleave_node_wait(other.node, 1, PATIENCE));
    const cleave_power low = {CLEAVE_SUPPLY_BATTERY, .charge = 1};
    const int before = messages;
    assert_ok(&seed, cleave_node_report_power(seed.node, &low));
    while (messages == before) {
        usleep(1000);
    }
    cleave_cell *cells = NULL;
    assert_ok(&other, cleave_node_survey(other.node, &cells, &(size_t){0}));
    free(cells);
    stop_node(&other);
    stop_node(&seed);
}
