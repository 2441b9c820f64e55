#include "scenario.h"
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SECONDS = 3600 };

static const char usage[] =
    "usage: cleave-sim faults [--seeds N] [--first S] [--seed S] [--no-tasks] [OPTION...]\n"
    "       cleave-sim store [--seeds N] [--first S] [--seed S] [OPTION...]\n"
    "       cleave-sim durable [--seeds N] [--first S] [--seed S] [OPTION...]\n"
    "       cleave-sim takeover [--seed S] [--json]\n"
    "       cleave-sim scale --nodes N [--seconds T] [--seed S] [OPTION...]\n"
    "       cleave-sim search --nodes N [--seed S] [--json]\n"
    "       cleave-sim policies [--seeds N] [--first S] [--json]\n"
    "       cleave-sim coordinators --nodes N [--seeds N] [--first S] [--json]\n"
    "       cleave-sim topology --edges FILE | --graph er|ba|ws ...\n"
    "\n"
    "Runs the real network protocol in virtual time. The exit status is 1 if an invariant is\n"
    "broken or a task does not end.\n"
    "\n"
    "faults: each seed draws a world, tasks and a schedule of faults, and then heals them.\n"
    "  --seeds N    How many seeds to run (100)\n"
    "  --first S    The first of them (1)\n"
    "  --seed S     Only this one\n"
    "  --no-tasks   The tree alone\n"
    "\n"
    "store: likewise, with disks, and with puts, gets, lists and deletions for tasks.\n"
    "durable: likewise, for tasks that must outlive their origin.\n"
    "takeover: times a task with and without that, and the takeover from its origin.\n"
    "\n"
    "scale: the nodes join, and then share one task.\n"
    "  --nodes N    How many\n"
    "  --seconds T  Of work for each (60)\n"
    "\n"
    "search: the success and the messages of searches for helpers, against flooding.\n"
    "\n"
    "policies: a task's mean time under mce, mps and random, on 16 fast and 6 slow nodes.\n"
    "\n"
    "coordinators: what cells gain by choosing those that are close and on mains power.\n"
    "\n"
    "topology: which node of a graph is the best master, and why. It has its own --help.\n"
    "\n"
    "Options:\n"
    "  --verbose    Print a timeline of faults, logs and frames\n"
    "  --json       One object on standard output; a timeline goes to standard error\n"
    "\n"
    "Examples:\n"
    "  cleave-sim faults --seeds 10000\n"
    "  cleave-sim faults --seed 42 --verbose | less\n"
    "  cleave-sim scale --nodes 1000 --json\n";

static const struct option flags[] = {
    {"help", no_argument, NULL, 'h'},          {"json", no_argument, NULL, 'j'},
    {"verbose", no_argument, NULL, 'v'},       {"seed", required_argument, NULL, 's'},
    {"seeds", required_argument, NULL, 'c'},   {"first", required_argument, NULL, 'f'},
    {"no-tasks", no_argument, NULL, 'q'},      {"nodes", required_argument, NULL, 'n'},
    {"seconds", required_argument, NULL, 't'}, {0},
};

static const struct command {
    const char *name;
    const char *flags;
    int (*run)(const struct options *options);
    play_fn *play;
} commands[] = {
    {"faults", "jvscfq", run_faults, play_scenario},
    {"store", "jvscf", run_faults, play_store},
    {"durable", "jvscf", run_faults, play_durable},
    {"takeover", "js", run_takeover, NULL},
    {"scale", "jvsnt", run_scale, NULL},
    {"search", "jsn", run_search, NULL},
    {"policies", "jscf", run_policies, NULL},
    {"coordinators", "jscfn", run_coordinators, NULL},
    {0},
};

void print_line(void *stream, const char *line) {
    fprintf(stream, "%s\n", line);
}

void print_json(json_t *object) {
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(object);
}

static void print_row(json_t *row, bool as_heading) {
    const char *key;
    json_t *value;
    json_object_foreach(row, key, value) {
        if (as_heading || json_is_string(value)) {
            printf("%12s", as_heading ? key : json_string_value(value));
        } else {
            printf("%12.5g", json_number_value(value));
        }
    }
    putchar('\n');
}

int print_rows(const struct options *options, json_t *rows, const char *failure) {
    if (options->json) {
        print_json(json_pack("{sO ss?}", "rows", rows, "failure", failure));
    } else if (failure) {
        printf("the run breaks %s\n", failure);
    } else {
        print_row(json_array_get(rows, 0), true);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            print_row(json_array_get(rows, i), false);
        }
    }
    json_decref(rows);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}

static _Noreturn void refuse(const char *text, const char *why) {
    fprintf(stderr, "cleave-sim: '%s' %s; see --help\n", text, why);
    exit(USAGE_ERROR);
}

static uint64_t take_number(uint64_t least, uint64_t most) {
    char *end;
    errno = 0;
    const unsigned long long number = strtoull(optarg, &end, 10);
    if (errno || end == optarg || *end || number < least || number > most) {
        char why[80];
        snprintf(why, sizeof why, "is not a whole number from %llu to %llu",
                 (unsigned long long)least, (unsigned long long)most);
        refuse(optarg, why);
    }
    return number;
}

static void take_flag(struct options *options, int flag) {
    switch (flag) {
    case 'j':
        options->json = true;
        break;
    case 'v':
        options->verbose = true;
        break;
    case 'q':
        options->no_tasks = true;
        break;
    case 's':
        options->seeds = 1;
        // fall through
    case 'f':
        options->first_seed = take_number(0, UINT32_MAX);
        break;
    case 'c':
        options->seeds = take_number(1, UINT32_MAX);
        break;
    case 'n':
        options->nodes = (unsigned)take_number(1, CLV_SIM_MAX_NODES);
        break;
    default:
        options->seconds = (double)take_number(1, MOST_SECONDS);
    }
}

// The command is a program of its own, beside this one. Returns only if that does not start.
static int run_topology(char **argv) {
    char path[PATH_MAX + sizeof "/cleave-sim-topology"] = "";
    if (realpath("/proc/self/exe", path)) {
        stpcpy(strrchr(path, '/'), "/cleave-sim-topology");
        execv(path, argv);
    }
    fprintf(stderr,
            "cleave-sim: topology is turned off (%s: %s); install Debian's libigraph-dev, and "
            "configure and build again\n",
            path, strerror(errno));
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "topology") == 0) {
        return run_topology(argv + 1);
    }
    const struct command *command = commands;
    while (command->name && (argc < 2 || strcmp(argv[1], command->name) != 0)) {
        command++;
    }
    struct options options = {.first_seed = 1, .seeds = 100, .seconds = 60};
    opterr = 0;
    for (int flag, at = 0; (flag = getopt_long(argc, argv, ":h", flags, &at)) != -1;) {
        if (flag == 'h') {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (flag == '?' || flag == ':') {
            refuse(argv[optind - 1], flag == ':' ? "needs a value" : "is not an option");
        }
        if (command->name && !strchr(command->flags, flag)) {
            refuse(flags[at].name, "is not an option of this command");
        }
        take_flag(&options, flag);
    }
    if (optind == argc) {
        fputs(usage, stderr);
        return USAGE_ERROR;
    }
    if (!command->name) {
        refuse(argv[optind], "is not a command, or does not come first");
    }
    if (optind + 1 < argc) {
        refuse(argv[optind + 1], "is not an option");
    }
    if (strchr(command->flags, 'n') && options.nodes == 0) {
        refuse(command->name, "needs --nodes");
    }
    options.command = command->name;
    options.play = command->play;
    return command->run(&options);
}
