#include "session/tls.h"

#include "base/interrupt.h"
#include "session/engine.h"
#include "session/member.h"

#include <stdlib.h>

tls_choices tls;

int tls_start(cleave_runtime *runtime, cleave_node_desc desc, cleave_node **node) {
    cleave_group group;
    if (!engine_check(runtime, cleave_group_load(runtime, tls.group, &group))) {
        return EXIT_FAILURE;
    }
    desc.group = &group;
    desc.join = tls.join;
    desc.state = tls.state;
    desc.discover = tls.discover;
    desc.listen = tls.listen ? tls.listen : desc.listen;
    cleave_status status = cleave_node_create(runtime, &desc, node);
    // What holds the preferred port is most likely the very node that discovery will find.
    if (status == CLEAVE_SYSTEM && desc.listen != tls.listen && tls.discover) {
        desc.listen = NULL;
        status = cleave_node_create(runtime, &desc, node);
    }
    interrupt_set_node(*node);
    return member_check(runtime, status);
}

void tls_stop(cleave_node *node) {
    interrupt_set_node(NULL);
    cleave_node_destroy(node);
}
