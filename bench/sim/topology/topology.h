// What the parts of `cleave-sim topology` share. Any failure ends the program.
#ifndef TOPOLOGY_H
#define TOPOLOGY_H

#include "edges.h"
#include "farm.h"
#include <igraph.h>

typedef enum model { FROM_FILE, ERDOS_RENYI, BARABASI_ALBERT, WATTS_STROGATZ, MODELS } model;

typedef struct options {
    model model;
    const char *edges, *plot;
    int64_t nodes, degree, graphs, seed;
    double rewiring;
    workload work;
    bool largest, json;
} options;

// main.c
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);
void *need(void *memory); // fails for null

// graph.c

// Connected, with two nodes or more, and without loops or repeated edges.
typedef struct network {
    igraph_t graph;
    json_t *ids;
    size_t header;                   // as in an edge_list
    int64_t dropped_edges, left_out; // loops and repeats; nodes outside the largest part
} network;

network load_network(const options *given);
network generate_network(const options *given, int64_t seed);
void free_network(network *self);

// A name as it is, or a number written into `digits`.
const char *id_text(const json_t *id, char digits[static 24]);

// study.c

// What is known of each node. The measures of its place come first, and then how it does as master.
typedef enum column {
    DEGREE,
    CLOSENESS,
    BETWEENNESS,
    CLUSTERING,
    MEASURES,
    TIME = MEASURES,
    CLOSED_FORM,
    EFFICIENCY,
    CLOSED_EFFICIENCY,
    COLUMNS,
} column;

extern const char *const column_names[COLUMNS];

// Correlations are Pearson's, and NAN where either side does not vary.
typedef struct verdict {
    double correlation, closed_correlation; // with those two efficiencies
    double picked; // the efficiency when the node that is highest by this measure is master
    double wins;   // 1 if no other measure correlates more strongly
} verdict;

typedef struct study {
    size_t count, best;
    double *columns[COLUMNS];
    verdict verdicts[MEASURES];
    double best_efficiency, mean_efficiency;
} study;

study study_network(const network *subject, workload work);
void free_study(study *self);

// report.c

// Sums over the graphs so far.
typedef struct summary {
    json_t *graphs;
    verdict sums[MEASURES];
    int correlated[MEASURES], closed_correlated[MEASURES]; // graphs that had such a figure
    double best_efficiency, mean_efficiency, left_out;
} summary;

void add_to_summary(summary *all, const network *subject, const study *found);

// The nodes are listed only if there has been just that one graph.
void print_report(const options *given, const summary *all, const network *subject,
                  const study *found);
void write_plot(const options *given, const study *found);

#endif
