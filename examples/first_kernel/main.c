#include "scale.cl.h"
#include <cleave/cleave.h>
#include <stdio.h>

static float x[1000000] = {[999999] = 999999};

int main(void) {
    cleave_runtime *rt = NULL;
    cleave_buffer *buffer = NULL;
    if (cleave_runtime_create(NULL, &rt) || cleave_buffer_wrap(rt, x, sizeof x, &buffer) ||
        cleave_run(rt, &(cleave_task_desc){.kernel = &scale_by,
                                           .count = 1000000,
                                           .args = {cleave_inout_slice(buffer, sizeof(float)),
                                                    cleave_value((float){3})}})) {
        fprintf(stderr, "%s\n", cleave_last_error(rt));
        return 1;
    }
    cleave_runtime_destroy(rt); // brings x up to date, wherever the task ran
    printf("999999 became %.0f\n", x[999999]);
}
