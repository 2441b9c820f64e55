// cleave group
#include "command.h"
#include "console.h"
#include "engine.h"
#include "interrupt.h"

#include <cleave/node.h>
#include <stdlib.h>
#include <string.h>

static int run(const char *const *operands, size_t count) {
    (void)count;
    if (strcmp(operands[0], "new") != 0) {
        complain("unknown action '%s'; the only one is 'new'", operands[0]);
        return EXIT_USAGE;
    }
    cleave_runtime *runtime = NULL;
    int status = engine_start(NULL, NULL, &runtime);
    if (status != EXIT_SUCCESS) {
        return status;
    }
    interrupt_hold();
    cleave_status created = cleave_group_create(runtime, operands[1]);
    interrupt_release();
    if (engine_check(runtime, created)) {
        say("%s: a new group key. Copy it privately to each device of the group.", operands[1]);
    }
    engine_stop(runtime);
    return created == CLEAVE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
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
