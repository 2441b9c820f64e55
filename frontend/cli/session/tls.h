// A node on the TLS link, as --group, --join, --discover, --listen and --state describe it.
#ifndef CLI_TLS_H
#define CLI_TLS_H

#include "options/values.h"

#include <cleave/node.h>

typedef struct tls_choices {
    const char *group, *join, *listen, *state;
    bool discover;
} tls_choices;

extern tls_choices tls;

// link_options without --durable, for work that is not to outlive the process.
extern const option joining_options[];

// Rows for tables of options.
// clang-format off
#define REACH_ROWS                                                                                 \
    {"--group", "FILE", "The key from 'cleave group new'", parse_text, .target = &tls.group},      \
    {"--join", "ADDR:PORT", "Any member; several may have commas between", parse_text,             \
     .target = &tls.join},                                                                         \
    {"--discover", NULL, "Look for members on the local networks", .target = &tls.discover}
#define LISTEN_ROW(help) {"--listen", "ADDR:PORT", help, parse_text, .target = &tls.listen}
#define STATE_ROW(help) {"--state", "DIR", help, parse_text, .target = &tls.state}
// clang-format on

// Adds those options to `desc` and starts a node, which says goodbye after a signal. `desc.listen`
// is only a preference, for want of --listen. Returns an exit status.
int tls_start(cleave_runtime *runtime, cleave_node_desc desc, cleave_node **node);

// Null is ignored.
void tls_stop(cleave_node *node);

#endif
