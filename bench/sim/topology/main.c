#include "topology.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { USAGE_ERROR = 2, MOST_GRAPHS = 10000 };

static const char usage[] =
    "usage: cleave-sim topology --edges FILE [--largest] [OPTION...]\n"
    "       cleave-sim topology --graph er|ba|ws [--nodes N] [--degree K] [--rewire R]\n"
    "                           [--graphs G] [--seed S] [OPTION...]\n"
    "\n"
    "Makes each node of a graph in turn the master that hands out equal tasks to the rest, and\n"
    "shows how well degree, closeness, betweenness and clustering predict its efficiency.\n"
    "\n"
    "  --edges FILE  Two node ids a line; - is standard input\n"
    "  --largest     Of a disconnected graph, keep the largest part\n"
    "  --graph KIND  Generate one: er (Erdős-Rényi), ba (Barabási-Albert), ws (Watts-Strogatz)\n"
    "  --nodes N     Its size (1000)\n"
    "  --degree K    Its mean degree (6); even for ba and ws\n"
    "  --rewire R    The share of its edges that ws rewires (0.1)\n"
    "  --graphs G    How many to generate (1); with more, only their means are shown\n"
    "  --seed S      Of the first (1)\n"
    "\n"
    "Options:\n"
    "  --tasks M     How many (10000)\n"
    "  --cost C      The time to compute one, where a hop takes 1 (10)\n"
    "  --plot FILE   Draw efficiency against each measure, as an .svg file\n"
    "  --json        One object on standard output\n"
    "\n"
    "Examples:\n"
    "  cleave-sim topology --edges lab.txt --tasks 500 --cost 4 --json\n"
    "  cleave-sim topology --graph ba --graphs 30 --plot ba.svg\n";

static const struct option flags[] = {
    {"help", no_argument, NULL, 'h'},         {"json", no_argument, NULL, 'j'},
    {"edges", required_argument, NULL, 'e'},  {"largest", no_argument, NULL, 'l'},
    {"graph", required_argument, NULL, 'g'},  {"nodes", required_argument, NULL, 'n'},
    {"degree", required_argument, NULL, 'k'}, {"rewire", required_argument, NULL, 'r'},
    {"graphs", required_argument, NULL, 'G'}, {"seed", required_argument, NULL, 's'},
    {"tasks", required_argument, NULL, 'm'},  {"cost", required_argument, NULL, 'c'},
    {"plot", required_argument, NULL, 'p'},   {0},
};

// The system takes back the memory, so a sanitizer has no leaks to find.
void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("cleave-sim: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    _Exit(EXIT_FAILURE);
}

void *need(void *memory) {
    if (!memory) {
        fail("out of memory");
    }
    return memory;
}

static void *allocate(size_t size) {
    return need(malloc(size));
}

static void on_igraph_error(const char *reason, const char *file, int line, igraph_error_t error) {
    (void)file;
    (void)line;
    fail("%s (%s)", reason, igraph_strerror(error));
}

static _Noreturn void refuse(const char *text, const char *why) {
    fprintf(stderr, "cleave-sim: '%s' %s; see cleave-sim topology --help\n", text, why);
    exit(USAGE_ERROR);
}

// A multiple of 1 / `steps`, unless that is 0.
static double take_number(double least, double most, double steps) {
    char *end;
    const double number = strtod(optarg, &end);
    if (end == optarg || *end || !(number >= least && number <= most) ||
        fabs(number * steps - round(number * steps)) > 1e-6) {
        char why[96];
        snprintf(why, sizeof why, "is not a %snumber from %.0f to %.0f%s",
                 steps == 1 ? "whole " : "", least, most,
                 steps > 1 ? " with at most three decimals" : "");
        refuse(optarg, why);
    }
    return steps > 0 ? round(number * steps) / steps : number;
}

static model take_model(void) {
    static const char *const names[MODELS][2] = {[ERDOS_RENYI] = {"er", "erdos-renyi"},
                                                 [BARABASI_ALBERT] = {"ba", "barabasi-albert"},
                                                 [WATTS_STROGATZ] = {"ws", "watts-strogatz"}};
    for (model kind = ERDOS_RENYI; kind < MODELS; kind++) {
        if (strcasecmp(optarg, names[kind][0]) == 0 || strcasecmp(optarg, names[kind][1]) == 0) {
            return kind;
        }
    }
    refuse(optarg, "is not er, ba or ws");
}

static void take_flag(options *given, int flag) {
    switch (flag) {
    case 'j':
        given->json = true;
        break;
    case 'l':
        given->largest = true;
        break;
    case 'e':
        given->edges = optarg;
        break;
    case 'p':
        given->plot = optarg;
        break;
    case 'g':
        given->model = take_model();
        break;
    case 'n':
        given->nodes = (int64_t)take_number(2, MOST_NODES, 1);
        break;
    case 'k':
        given->degree = (int64_t)take_number(1, MOST_NODES - 1, 1);
        break;
    case 'r':
        given->rewiring = take_number(0, 1, 0);
        break;
    case 'G':
        given->graphs = (int64_t)take_number(1, MOST_GRAPHS, 1);
        break;
    case 's':
        given->seed = (int64_t)take_number(0, UINT32_MAX, 1);
        break;
    case 'm':
        given->work.tasks = (int64_t)take_number(1, MOST_TASKS, 1);
        break;
    default:
        given->work.cost = take_number(0, MOST_COST, TICKS_PER_HOP);
    }
}

// `of_generator` is an option that was given and that only --graph has, or null.
static void check_options(const options *given, const char *of_generator, bool rewires) {
    if (!given->edges == (given->model == FROM_FILE)) {
        refuse("topology", "needs either --edges or --graph");
    }
    if (given->edges && of_generator) {
        refuse(of_generator, "is an option of --graph, and not of --edges");
    }
    if (rewires && given->model != WATTS_STROGATZ) {
        refuse("rewire", "is an option of --graph ws");
    }
    if (given->degree >= given->nodes) {
        refuse("degree", "must be less than the number of nodes");
    }
    if (given->degree % 2 && given->model != ERDOS_RENYI) {
        refuse("degree", "must be even for ba and ws");
    }
    if (given->degree * given->nodes / 2 > MOST_EDGES) {
        refuse("degree", "gives more than 5,000,000 edges");
    }
    const char *ending = given->plot ? strrchr(given->plot, '.') : ".svg";
    if (!ending || strcasecmp(ending, ".svg") != 0) {
        refuse(given->plot, "does not end in .svg");
    }
}

static options take_options(int argc, char **argv) {
    options given = {
        .nodes = 1000, .degree = 6, .graphs = 1, .seed = 1, .rewiring = 0.1, .work = {10000, 10}};
    const char *of_generator = NULL;
    bool rewires = false;
    opterr = 0;
    for (int flag, at = 0; (flag = getopt_long(argc, argv, ":h", flags, &at)) != -1;) {
        if (flag == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (flag == '?' || flag == ':') {
            refuse(argv[optind - 1], flag == ':' ? "needs a value" : "is not an option");
        }
        of_generator = strchr("nkGs", flag) ? flags[at].name : of_generator;
        rewires |= flag == 'r';
        take_flag(&given, flag);
    }
    if (optind < argc) {
        refuse(argv[optind], "is not an option");
    }
    check_options(&given, of_generator, rewires);
    return given;
}

int main(int argc, char **argv) {
    const options given = take_options(argc, argv);
    json_set_alloc_funcs(allocate, free);
    igraph_set_error_handler(on_igraph_error);
    summary all = {.graphs = json_array()};
    for (int64_t i = 0; i < given.graphs; i++) {
        network subject =
            given.edges ? load_network(&given) : generate_network(&given, given.seed + i);
        study found = study_network(&subject, given.work);
        add_to_summary(&all, &subject, &found);
        if (i == 0 && given.plot) {
            write_plot(&given, &found);
        }
        if (i + 1 == given.graphs) {
            print_report(&given, &all, &subject, &found);
        }
        free_study(&found);
        free_network(&subject);
    }
    json_decref(all.graphs);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fail("cannot write the report: %s", strerror(errno));
    }
    return EXIT_SUCCESS;
}
