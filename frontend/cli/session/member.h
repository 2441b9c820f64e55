// This process as a node, whichever link it is on.
#ifndef CLI_MEMBER_H
#define CLI_MEMBER_H

#include "options/options.h"

#include <cleave/node.h>

extern const option member_options[], lending_options[];

// The name of one of those options that was given, or null.
const char *member_option_given(void);

// What the options say, with the built-in kernels and a log on standard error.
cleave_node_desc member_desc(void);

// The exit status for what creating a node returned. Complains unless that is CLEAVE_OK.
int member_check(cleave_runtime *runtime, cleave_status status);

// The rest are their namesakes in <cleave/node.h>, made safe against the goodbye after a signal.

// Shows on a terminal what it waits for. Complains and returns false if the node cannot join.
bool member_wait(cleave_runtime *runtime, cleave_node *node, unsigned others);

cleave_node_info member_describe(cleave_node *node);

cleave_status member_survey(cleave_node *node, cleave_cell **cells, size_t *count);

#endif
