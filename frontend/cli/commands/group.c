// cleave group
#include "base/console.h"
#include "options/command.h"
#include "session/new_key.h"

#include <cleave/node.h>
#include <stdlib.h>

static int run(const char *const *operands, size_t count) {
    (void)count;
    const int status = run_new_key(operands, cleave_group_create);
    if (status == EXIT_SUCCESS) {
        say("%s: a new group key. Copy it privately to each device of the group.", operands[1]);
    }
    return status;
}

const command group_command = {
    .name = "group",
    .synopsis = "new FILE",
    .summary = "Make the key that a group of devices shares",
    .details = "Only its owner can read the file, and an existing one is never overwritten.\n"
               "Whoever has the key is trusted with the group's data and results.\n",
    .examples = "group new home.key\n",
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
