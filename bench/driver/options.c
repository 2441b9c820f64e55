#include "driver/options.h"

#include "driver/arguments.h"
#include "driver/row.h"
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: cleave-bench [SUITE|ROW...] [OPTION...]\n"
    "       cleave-bench rig [OPTION...]    Experiments on phones; it has its own --help\n"
    "\n"
    "Times Cleave and its peers in turn and checks every output; by default, the suites kernels\n"
    "and tasks. The exit status is 1 if an output is wrong or a contender fails, but not if a\n"
    "goal is missed.\n"
    "\n"
    "  --json              A list of rows on standard output, in place of the text\n"
    "  --chart FILE.svg    Draw Cleave against the fastest peer of each row\n"
    "  --rounds N          Turns for each contender (3 or more, as time allows)\n"
    "  --quick             One round, no peers that are only shown, for the suite net an\n"
    "                      estimate of one node's time, and less data for store and durable\n"
    "  --verbose           Pass on all that the contenders print, to standard error\n"
    "  --picture FILE.hdr  Tone-map this; with --size it is mirrored or cut to fit\n"
    "  --seed N            Of the generated picture and numbers (1)\n"
    "  --size WxH          Of the picture (4096x3072) and the Mandelbrot view (2048x2048;\n"
    "                      328x6000 in the suite net, which fixes the rest of its view),\n"
    "                      and Life's torus (4096x4096)\n"
    "  --center X,Y        Of the view (-0.743643887,0.131825904)\n"
    "  --span S            Its width (2e-4)\n"
    "  --iterations N      Its limit (1000)\n"
    "\n"
    "Examples:\n"
    "  cleave-bench kernels tasks --chart speed.svg\n"
    "  cleave-bench tonemap-host --picture church.hdr --size 4001x2999\n"
    "  cleave-bench mandelbrot-host --center 0,0 --span 4 --json\n"
    "  cleave-bench net-wifi net-loss-frozen --quick\n";

static const struct option flags[] = {
    {"help", no_argument, NULL, 'h'},
    {"json", no_argument, NULL, 'j'},
    {"quick", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"chart", required_argument, NULL, 'c'},
    {"rounds", required_argument, NULL, 'r'},
    WORKLOAD_FLAGS,
    {0},
};

static _Noreturn void show_help(void) {
    fputs(usage, stdout);
    for (const struct suite *suite = suites; suite->name; suite++) {
        printf("\nSuite %s:\n", suite->name);
        for (const struct row *const *row = suite->rows; *row; row++) {
            printf("  %-19s %s\n", (*row)->id, (*row)->title);
            for (const struct row *const *part = (*row)->cases; part && *part; part++) {
                printf("    %-17s %s\n", (*part)->id, (*part)->title);
            }
        }
    }
    exit(EXIT_SUCCESS);
}

static void take_flag(struct options *options, int flag) {
    const char *text = optarg;
    switch (flag) {
    case 'h':
        show_help();
    case 'j':
        options->json = true;
        break;
    case 'q':
        options->quick = true;
        options->rounds = options->rounds ? options->rounds : 1;
        break;
    case 'v':
        options->verbose = true;
        break;
    case 'c':
        options->chart = absolute(text);
        if (access(dirname(strdupa(options->chart)), W_OK)) {
            refuse(text, "is not in a folder that can be written");
        }
        break;
    case 'r':
        options->rounds = (size_t)take_number(&text, 0, 1, MOST_ROUNDS, true);
        break;
    default:
        take_workload_flag(options, flag);
    }
}

static const struct row *row_among(const struct row *const *rows, const char *id) {
    while (rows && *rows && strcmp((*rows)->id, id) != 0) {
        rows++;
    }
    return rows ? *rows : NULL;
}

const struct row *row_named(const char *id) {
    const struct row *found = NULL;
    for (const struct suite *suite = suites; suite->name && !found; suite++) {
        found = row_among(suite->rows, id);
        for (const struct row *const *row = suite->rows; *row && !found; row++) {
            found = row_among((*row)->cases, id);
        }
    }
    return found;
}

static bool is_known(const char *name) {
    const struct suite *suite = suites;
    while (suite->name && strcmp(suite->name, name) != 0) {
        suite++;
    }
    return suite->name || row_named(name);
}

struct options options_parse(int argc, char **argv) {
    static char kernels[] = "kernels", tasks[] = "tasks", *usual[] = {kernels, tasks, NULL};
    struct options options = {
        .view = {.center_x = -0.743643887,
                 .center_y = 0.131825904,
                 .span = 2e-4,
                 .iterations = 1000},
        .seed = 1,
    };
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        take_flag(&options, flag);
    }
    options.names = optind < argc ? argv + optind : usual;
    for (char **name = options.names; *name; name++) {
        if (!is_known(*name)) {
            refuse(*name, "is neither a suite nor a row");
        }
    }
    return options;
}

bool options_name(const struct options *options, const char *name) {
    char **given = options->names;
    while (*given && strcmp(*given, name) != 0) {
        given++;
    }
    return *given != NULL;
}
