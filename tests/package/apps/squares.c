// squares DEVICES: an app with a portable kernel of its own. Prints the sum of i * i for i < 1001.
#include "squares.cl.h"

#include <cleave/cleave.h>
#include <stdio.h>

#define COUNT 1001

int main(int argc, char **argv) {
    float x[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
    }
    cleave_runtime *runtime = NULL;
    if (argc != 2 || cleave_runtime_create(&(cleave_runtime_desc){.devices = argv[1]}, &runtime)) {
        return 1;
    }
    cleave_buffer *buffer = NULL;
    if (cleave_buffer_wrap(runtime, x, sizeof x, &buffer) ||
        cleave_run(runtime, &(cleave_task_desc){
                                .kernel = &squares_in_place,
                                .count = COUNT,
                                .args = {cleave_inout_slice(buffer, sizeof *x)},
                            })) {
        fprintf(stderr, "%s\n", cleave_last_error(runtime));
        return 1;
    }
    cleave_runtime_destroy(runtime);

    double sum = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += x[i];
    }
    printf("%.0f\n", sum);
}
