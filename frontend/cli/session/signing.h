// --sign and --trust.
#ifndef CLI_SIGNING_H
#define CLI_SIGNING_H

#include "options/values.h"

#include <cleave/node.h>

typedef struct signing_choices {
    const char *sign;
    text_list trust;
} signing_choices;

extern signing_choices signing;

// Rows for tables of options.
// clang-format off
#define SIGN_ROW                                                                                   \
    {"--sign", "FILE", "Ship the kernel, signed with this key from 'cleave key new'", parse_text,  \
     .target = &signing.sign}
#define TRUST_ROW                                                                                  \
    {"--trust", "PUBKEY", "Run this signer's kernels: a .pub file or its digits; may be repeated", \
     parse_texts, .target = &signing.trust}
// clang-format on

// Reads the keys that the options name.
cleave_status signing_load(cleave_runtime *runtime);

// Adds those that have been read.
void signing_fill(cleave_node_desc *desc);

#endif
