// cleave serve
#include "base/console.h"
#include "base/interrupt.h"
#include "harness/link.h"
#include "options/command.h"
#include "server.h"
#include "session/engine.h"
#include "session/team.h"
#include "session/tls.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_ADDRESS "127.0.0.1:8080"

static const char *address = DEFAULT_ADDRESS;

static const option options[] = {
    {"--http", "ADDR:PORT", "Where browsers reach it; port 0 picks one (" DEFAULT_ADDRESS ")",
     parse_text, .target = &address},
    {0},
};

static bool announce(const gate *entrance) {
    if (entrance->is_everywhere) {
        complain(
            "a device that does not know the name %s needs this machine's address in its place",
            entrance->host);
    }
    say("serving on http://%s:%s%s", entrance->host, entrance->port, entrance->root);
    return fflush(stdout) == 0;
}

// The hold keeps a second Ctrl-C from taking the node away under the server.
static bool serve_until_stopped(const gate *entrance, cleave_runtime *runtime, cleave_node *node,
                                inbox *news) {
    interrupt_expect();
    interrupt_hold();
    server *web = server_start(entrance, runtime, node, news);
    const bool serves = web && announce(entrance);
    if (serves) {
        interrupt_await();
    }
    if (web) {
        server_stop(web);
    }
    interrupt_release();
    return serves;
}

static int serve_linked(const gate *entrance, cleave_runtime *runtime, inbox *news) {
    cleave_node_desc desc = member_desc();
    desc.may_found = tls.discover && !tls.join;
    desc.observe = inbox_observe_node;
    desc.user = news;
    cleave_node *node = NULL;
    int status = link_open(runtime, &desc, &node);
    if (status == EXIT_SUCCESS &&
        !(team_recruit(runtime, node) && serve_until_stopped(entrance, runtime, node, news))) {
        status = EXIT_FAILURE;
    }
    link_close(node);
    return status;
}

static int serve_at(const gate *entrance) {
    inbox news;
    if (!inbox_open(&news)) {
        return EXIT_FAILURE;
    }
    cleave_runtime *runtime = NULL;
    int status = engine_start(inbox_observe, &news, &runtime);
    if (status == EXIT_SUCCESS) {
        status = serve_linked(entrance, runtime, &news);
        engine_stop(runtime);
    }
    inbox_close(&news);
    return status;
}

static int run(const char *const *operands, size_t count) {
    (void)operands;
    (void)count;
    if (!team_options_agree() || !link_options_agree((path_list){0})) {
        return EXIT_USAGE;
    }
    gate entrance;
    int status = gate_open(&entrance, address);
    if (status == EXIT_SUCCESS) {
        status = serve_at(&entrance);
    }
    gate_close(&entrance);
    return status;
}

const command serve_command = {
    .name = "serve",
    .synopsis = "[--http ADDR:PORT] [OPTION...]",
    .summary = "Explore the Mandelbrot set in a browser, and watch the tree compute it",
    .details = "Prints the URL to open. Beyond loopback it holds a random token, without which\n"
               "nobody gets in; the traffic is not encrypted. Ctrl-C stops the server.\n",
    .examples = "serve\n"
                "serve --group home.key --discover\n"
                "serve --group home.key --join desk.local --http 192.168.1.20:8080\n",
    .options = {options, engine_options, joining_options, member_options, lending_options,
                team_options},
    .run = run,
};
