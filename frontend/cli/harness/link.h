// How a workload reaches other nodes: link_tls.c in cleave, and link_mpi.c in cleave-mpi.
#ifndef CLI_LINK_H
#define CLI_LINK_H

#include "base/paths.h"
#include "session/member.h"

extern const option link_options[];

// With member_options too, and with `outputs`. Complains and returns false if they do not.
bool link_options_agree(path_list outputs);

// Makes a node, unless the options ask for none, and waits for the others. Returns an exit status.
int link_open(cleave_runtime *runtime, const cleave_node_desc *desc, cleave_node **node);

// Follows every link_open(), whatever that returned.
void link_close(cleave_node *node);

#endif
