// cleave node
#include "base/console.h"
#include "base/interrupt.h"
#include "options/command.h"
#include "session/engine.h"
#include "session/libraries.h"
#include "session/member.h"
#include "session/signing.h"
#include "session/tls.h"

#include <stdio.h>
#include <stdlib.h>

#define TEXT(word) #word
#define TEXT_OF(macro) TEXT(macro)
#define DEFAULT_PORT TEXT_OF(CLEAVE_DEFAULT_PORT)

static text_list libraries;
static uint64_t quota;

static const option options[] = {
    REACH_ROWS,
    LISTEN_ROW("Default: port " DEFAULT_PORT ", or with --join any free one"),
    STATE_ROW("Keep copies of the group's files in this folder"),
    {"--quota", "SIZE", "For those, as 500MB or 20G (half the free space)", parse_size,
     .target = &quota, .min = 1, .max = 1e18},
    {"--kernels", "LIB.so", "Also lend this library's kernels; may be repeated", parse_texts,
     .target = &libraries},
    TRUST_ROW,
    {0},
};

static int lend_until_stopped(cleave_runtime *runtime, cleave_node *node) {
    if (!member_wait(runtime, node, 0)) {
        return EXIT_FAILURE;
    }
    cleave_node_info info = member_describe(node);
    interrupt_expect();
    say("listening on %s", info.address);
    if (fflush(stdout) != 0) {
        return EXIT_FAILURE;
    }
    interrupt_await();
    return EXIT_SUCCESS;
}

static int run_node(cleave_runtime *runtime) {
    if (!engine_check(runtime, signing_load(runtime))) {
        return EXIT_FAILURE;
    }
    cleave_node_desc desc = member_desc();
    const cleave_kernel **kernels = libraries_load(desc.kernels, &libraries);
    if (!kernels) {
        return EXIT_FAILURE;
    }
    desc.kernels = kernels;
    desc.quota = quota;
    desc.may_found = tls.discover && !tls.join;
    desc.listen = tls.join ? NULL : ":" DEFAULT_PORT;
    cleave_node *node = NULL;
    int status = tls_start(runtime, desc, &node);
    if (status == EXIT_SUCCESS) {
        status = lend_until_stopped(runtime, node);
    }
    tls_stop(node);
    free(kernels);
    return status;
}

static int run(const char *const *operands, size_t count) {
    (void)operands;
    (void)count;
    if (!tls.group) {
        complain("node needs --group FILE, which 'cleave group new FILE' makes");
        return EXIT_USAGE;
    }
    if (quota && !tls.state) {
        complain("--quota needs --state DIR");
        return EXIT_USAGE;
    }
    cleave_runtime *runtime = NULL;
    int status = engine_start(NULL, NULL, &runtime);
    if (status == EXIT_SUCCESS) {
        status = run_node(runtime);
        engine_stop(runtime);
    }
    return status;
}

const command node_command = {
    .name = "node",
    .synopsis = "--group FILE [--join ADDR:PORT | --discover] [OPTION...]",
    .summary = "Lend this machine's devices to a group",
    .details = "Joins a tree, or else founds one, as it also does if nobody answers --discover.\n"
               "A joiner adopts its tree's limits. Ctrl-C hands back the work and leaves.\n",
    .examples = "node --group home.key --discover\n"
                "node --group home.key --name desk\n"
                "node --group home.key --discover --state ~/cleave --quota 20G\n"
                "node --group home.key --join desk.local --cpu-limit 50\n"
                "node --group home.key --discover --kernels ./libmine.so\n"
                "node --group home.key --discover --trust me.key.pub\n",
    .options = {options, member_options, engine_options},
    .run = run,
};
