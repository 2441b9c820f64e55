#include "session/new_key.h"

#include "base/console.h"
#include "base/interrupt.h"
#include "options/command.h"
#include "session/engine.h"

#include <stdlib.h>
#include <string.h>

int run_new_key(const char *const *operands,
                cleave_status (*create)(cleave_runtime *runtime, const char *path)) {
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
    cleave_status created = create(runtime, operands[1]);
    interrupt_release();
    status = engine_check(runtime, created) ? EXIT_SUCCESS : EXIT_FAILURE;
    engine_stop(runtime);
    return status;
}
