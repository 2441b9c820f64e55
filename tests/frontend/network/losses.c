// Nodes that go in the middle of a task. Everyone is slow, so that the task cannot end first;
// afterwards a quick node joins what is left of the tree.
#include "results.h"

#include <signal.h>

NetworkSuite(losses);

// The first two coordinate the root, which also has the third. The rest are in the cell below.
enum { NODES = 5, SURVIVOR = 4 };
enum { ROOT_COORDINATORS = 1 << 0 | 1 << 1, OTHERS = 1 << 2 | 1 << 3 };

static void assert_survives(unsigned victims, int signal) {
    node nodes[NODES];
    for (int i = 0; i < NODES; i++) {
        nodes[i] = start_node(victims >> i & 1 ? "victim" : "other", i ? nodes : NULL,
                              "--cell-size 3 " SLOW);
    }
    const char *first = NULL, *second = NULL;
    unpack(await_tree(CLEAVE, nodes, NODES), "[{s:[ss!]}]", "coordinators", &first, &second);
    int named_victims = (strcmp(first, "victim") == 0) + (strcmp(second, "victim") == 0);
    cr_assert(named_victims == (victims == ROOT_COORDINATORS ? 2 : 0));

    pid_t origin = launch(CLEAVE, PICTURE " " MEMBER " -o a.pgm --join %s --wait-for %d " SLOW,
                          nodes[SURVIVOR].address, NODES);
    for (int i = 0; i < NODES; i++) {
        await_work(nodes[i].process);
    }
    for (int i = 0; i < NODES; i++) {
        cr_assert(!(victims >> i & 1) || kill(nodes[i].process, signal) == 0);
    }
    assert_running(origin);
    start_node("rescuer", &nodes[SURVIVOR], "");
    json_t *report = json_of(finish_with(0, origin));
    assert_same_picture("a.pgm", report);
    cr_assert(indices_of(report, "other") > 0);
}

Test(losses, helpers_leave) {
    assert_survives(OTHERS, SIGTERM);
}

Test(losses, helpers_are_killed) {
    assert_survives(OTHERS, SIGKILL);
}

Test(losses, helpers_freeze) {
    assert_survives(OTHERS, SIGSTOP);
}

Test(losses, the_coordinators_of_the_root_are_killed) {
    assert_survives(ROOT_COORDINATORS, SIGKILL);
}

Test(losses, the_coordinators_of_the_root_freeze) {
    assert_survives(ROOT_COORDINATORS, SIGSTOP);
}

Test(losses, a_frozen_node_is_given_up_and_comes_back) {
    node first = start_node("first", NULL, ""), second = start_node("second", &first, "");
    cr_assert(kill(first.process, SIGSTOP) == 0);
    await_tree(CLEAVE, &second, 1);
    cr_assert(kill(first.process, SIGCONT) == 0);
    await_tree(CLEAVE, &second, 2);
}
