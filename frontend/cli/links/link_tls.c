#include "harness/link.h"

#include "base/console.h"
#include "harness/durable.h"
#include "session/team.h"
#include "session/tls.h"

#include <stdlib.h>

static unsigned wait_for;

// clang-format off
#define JOINING_ROWS                                                                               \
    REACH_ROWS,                                                                                    \
    LISTEN_ROW("Where other nodes reach this run (any free port)"),                                \
    STATE_ROW("A folder for what should outlast this run"),                                        \
    {"--wait-for", "N", "Start once N other nodes are in the tree", parse_count,                   \
     .target = &wait_for, .max = 1e6}
// clang-format on

const option joining_options[] = {JOINING_ROWS, {0}};

const option link_options[] = {
    JOINING_ROWS,
    {"--durable", NULL, "Let the helpers carry on if this machine stops", .target = &wants_durable},
    {0},
};

static const char *option_given(void) {
    return tls.join              ? "--join"
           : tls.discover        ? "--discover"
           : tls.listen          ? "--listen"
           : tls.state           ? "--state"
           : wait_for            ? "--wait-for"
           : team_option_given() ? team_option_given()
                                 : member_option_given();
}

bool link_options_agree(path_list outputs) {
    if (wants_durable && (!tls.group || !tls.state)) {
        complain("--durable needs %s", tls.group ? "--state DIR" : "--group FILE");
        return false;
    }
    if (!tls.group && option_given()) {
        complain("%s needs --group FILE", option_given());
        return false;
    }
    if (tls.group && !tls.join && !tls.discover && !tls.listen) {
        complain("--group needs --join ADDR:PORT or --discover, or --listen to found a tree");
        return false;
    }
    return !tls.group || outputs_are_distinct((path_list){&tls.group, 1}, outputs);
}

int link_open(cleave_runtime *runtime, const cleave_node_desc *desc, cleave_node **node) {
    if (!tls.group) {
        return EXIT_SUCCESS;
    }
    cleave_node_desc passing = *desc;
    passing.keeps_no_files = true;
    int status = tls_start(runtime, passing, node);
    if (status != EXIT_SUCCESS) {
        return status;
    }
    if (!tls.join && !tls.discover) {
        complain("listening on %s", member_describe(*node).address);
    }
    return member_wait(runtime, *node, wait_for) ? EXIT_SUCCESS : EXIT_FAILURE;
}

void link_close(cleave_node *node) {
    tls_stop(node);
}
