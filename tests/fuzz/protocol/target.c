#include "stage.h"
#include <stdio.h>
#include <stdlib.h>

static void print_line(void *user, const char *line) {
    (void)user;
    puts(line);
    fflush(stdout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct stage stage =
        stage_open((clv_sim_desc){.trace = getenv("FUZZ_VERBOSE") ? print_line : NULL});
    stage_play(&stage, data, size);
    stage_close(&stage);
    return 0;
}
