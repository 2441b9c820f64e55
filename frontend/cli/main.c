// The cleave program.
#include "program.h"

int main(int argc, char **argv) {
    const program cleave = {
        .name = "cleave",
        .invocation = "cleave",
        .summary = "Runs one piece of work on every core and GPU, here and on other machines.",
        .commands =
            (const command *[]){&devices_command, WORKLOAD_COMMANDS, &resume_command,
                                &group_command, &key_command, &node_command, &status_command,
                                &store_command, &serve_command, &plan_command, NULL},
    };
    return program_run(&cleave, argc, argv);
}
