// The findings as text, as JSON and as a picture.
#include "topology.h"

#include "chart/chart.h"
#include <cleave/cleave.h>
#include <cleave/image.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *real_or_null(double value) {
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *correlations_of(const verdict *verdicts) {
    json_t *object = json_object();
    for (column measure = 0; measure < MEASURES; measure++) {
        json_object_set_new(object, column_names[measure],
                            real_or_null(verdicts[measure].correlation));
    }
    return object;
}

static void add_if_known(double *sum, int *count, double value) {
    *sum += isnan(value) ? 0 : value;
    *count += !isnan(value);
}

void add_to_summary(summary *all, const network *subject, const study *found) {
    for (column measure = 0; measure < MEASURES; measure++) {
        const verdict *own = &found->verdicts[measure];
        verdict *sum = &all->sums[measure];
        add_if_known(&sum->correlation, &all->correlated[measure], own->correlation);
        add_if_known(&sum->closed_correlation, &all->closed_correlated[measure],
                     own->closed_correlation);
        sum->picked += own->picked;
        sum->wins += own->wins;
    }
    all->best_efficiency += found->best_efficiency;
    all->mean_efficiency += found->mean_efficiency;
    all->left_out += (double)subject->left_out;
    json_array_append_new(all->graphs,
                          need(json_pack("{sI sI sI sI sO sf so}", "size", (json_int_t)found->count,
                                         "edges", (json_int_t)igraph_ecount(&subject->graph),
                                         "dropped_edges", (json_int_t)subject->dropped_edges,
                                         "left_out", (json_int_t)subject->left_out, "best",
                                         json_array_get(subject->ids, found->best), "time",
                                         found->columns[TIME][found->best], "correlations",
                                         correlations_of(found->verdicts))));
}

// Fills in the means, and returns the measure that correlates most strongly, or null.
static const char *conclude(const summary *all, verdict means[MEASURES]) {
    const char *predictor = NULL;
    double strongest = 0;
    for (column measure = 0; measure < MEASURES; measure++) {
        const verdict *sum = &all->sums[measure];
        const int some = all->correlated[measure], closed = all->closed_correlated[measure];
        means[measure] = (verdict){some ? sum->correlation / some : NAN,
                                   closed ? sum->closed_correlation / closed : NAN,
                                   sum->picked / (double)json_array_size(all->graphs), sum->wins};
        if (fabs(means[measure].correlation) > strongest) {
            strongest = fabs(means[measure].correlation);
            predictor = column_names[measure];
        }
    }
    return predictor;
}

// JSON

static json_t *list_nodes(const network *subject, const study *found) {
    json_t *nodes = json_array();
    for (size_t node = 0; node < found->count; node++) {
        json_t *row = need(json_pack("{sO sI}", "id", json_array_get(subject->ids, node), "degree",
                                     (json_int_t)found->columns[DEGREE][node]));
        for (column each = DEGREE + 1; each < COLUMNS; each++) {
            json_object_set_new(row, column_names[each], json_real(found->columns[each][node]));
        }
        json_array_append_new(nodes, row);
    }
    return nodes;
}

static void print_as_json(const options *given, const summary *all, const network *subject,
                          const study *found) {
    verdict means[MEASURES];
    const char *predictor = conclude(all, means);
    json_t *measures = json_object();
    for (column measure = 0; measure < MEASURES; measure++) {
        const verdict *mean = &means[measure];
        json_object_set_new(measures, column_names[measure],
                            json_pack("{so so si sf}", "correlation",
                                      real_or_null(mean->correlation), "closed_correlation",
                                      real_or_null(mean->closed_correlation), "wins",
                                      (int)mean->wins, "picked", mean->picked));
    }
    const double graphs = (double)given->graphs;
    json_t *report = need(json_pack(
        "{so* sO* sI sf ss? so sf sf sO}", "nodes", graphs == 1 ? list_nodes(subject, found) : NULL,
        "best", graphs == 1 ? json_array_get(subject->ids, found->best) : NULL, "tasks",
        (json_int_t)given->work.tasks, "cost", given->work.cost, "predictor", predictor, "measures",
        measures, "best_efficiency", all->best_efficiency / graphs, "mean_efficiency",
        all->mean_efficiency / graphs, "graphs", all->graphs));
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(report);
}

// Text

static void print_nodes(const network *subject, const study *found) {
    double *const *columns = found->columns;
    char digits[24];
    printf("%7s %10s %12s %11s %10s %12s %11s  %s\n", "degree", "closeness", "betweenness",
           "clustering", "time", "closed form", "efficiency", "master");
    for (size_t node = 0; node < found->count; node++) {
        printf("%7.0f %10.4f %12.1f %11.3f %10.15g %12.2f %11.4f  %s\n", columns[DEGREE][node],
               columns[CLOSENESS][node], columns[BETWEENNESS][node], columns[CLUSTERING][node],
               columns[TIME][node], columns[CLOSED_FORM][node], columns[EFFICIENCY][node],
               id_text(json_array_get(subject->ids, node), digits));
    }
    printf("\n%zu nodes and %" IGRAPH_PRId " edge%s", found->count, igraph_ecount(&subject->graph),
           igraph_ecount(&subject->graph) == 1 ? "" : "s");
    if (subject->dropped_edges) {
        printf(", without repeats and loops (%" PRId64 ")", subject->dropped_edges);
    }
    if (subject->header) {
        printf("; line %zu is a header", subject->header);
    }
    printf(".\nThe best master is %s, with a time of %.15g.\n",
           id_text(json_array_get(subject->ids, found->best), digits), columns[TIME][found->best]);
}

static void print_correlation(double correlation) {
    if (isnan(correlation)) {
        printf(" %12s", "none");
    } else {
        printf(" %12.3f", correlation);
    }
}

static void print_measures(const summary *all) {
    const double graphs = (double)json_array_size(all->graphs);
    if (all->left_out > 0) {
        printf("Disconnected: only the largest part is kept, which leaves out %.5g nodes%s.\n",
               all->left_out / graphs, graphs > 1 ? " on average" : "");
    }
    printf("Efficiency is %.4f with the best master, and %.4f with a random one.\n\n",
           all->best_efficiency / graphs, all->mean_efficiency / graphs);
    printf("%-11s %27s %13s %19s\n%-13s %12s %12s %13s %19s\n", "", "correlation with efficiency",
           "strongest", "efficiency with its", "measure", "simulated", "closed form", "in graphs",
           "highest as master");
    verdict means[MEASURES];
    const char *predictor = conclude(all, means);
    for (column measure = 0; measure < MEASURES; measure++) {
        printf("%-13s", column_names[measure]);
        print_correlation(means[measure].correlation);
        print_correlation(means[measure].closed_correlation);
        printf(" %13.0f %19.4f\n", means[measure].wins, means[measure].picked);
    }
    if (predictor) {
        printf("\nThe best predictor is %s.\n", predictor);
    } else {
        puts("\nNo measure predicts anything here: the times, or the nodes, are all alike.");
    }
}

void print_report(const options *given, const summary *all, const network *subject,
                  const study *found) {
    if (given->json) {
        print_as_json(given, all, subject, found);
        return;
    }
    if (given->graphs == 1) {
        print_nodes(subject, found);
    } else {
        printf("Means over %" PRId64 " graphs of %" PRId64 " nodes.\n", given->graphs,
               given->nodes);
    }
    print_measures(all);
}

// The plot

static clv_point *points_of(const study *found, column x, column y) {
    clv_point *points = need(calloc(found->count, sizeof *points));
    for (size_t node = 0; node < found->count; node++) {
        points[node] = (clv_point){found->columns[x][node], found->columns[y][node]};
    }
    return points;
}

static void draw(FILE *svg, const options *given, const study *found) {
    static const char *const models[MODELS] = {"An edge list", "Erdős-Rényi", "Barabási-Albert",
                                               "Watts-Strogatz"};
    clv_point *simulated[MEASURES], *closed[MEASURES];
    clv_series series[MEASURES][3];
    clv_panel panels[MEASURES];
    char titles[MEASURES][48], caption[160];
    for (column measure = 0; measure < MEASURES; measure++) {
        simulated[measure] = points_of(found, measure, EFFICIENCY);
        closed[measure] = points_of(found, measure, CLOSED_EFFICIENCY);
        series[measure][0] = (clv_series){"closed form", CLV_DOTS, closed[measure], found->count};
        series[measure][1] = (clv_series){"simulated", CLV_DOTS, simulated[measure], found->count};
        series[measure][2] = (clv_series){"best", CLV_RINGS, simulated[measure] + found->best, 1};
        const double correlation = found->verdicts[measure].correlation;
        snprintf(titles[measure], sizeof *titles,
                 isnan(correlation) ? "%s: no correlation" : "%s: r = %.2f", column_names[measure],
                 correlation);
        panels[measure] =
            (clv_panel){titles[measure],
                        {.label = column_names[measure], .is_whole = measure == DEGREE},
                        {.label = "efficiency"},
                        series[measure],
                        3};
    }
    snprintf(caption, sizeof caption, "%s, %zu nodes; %" PRId64 " tasks that cost %g hops each%s",
             models[given->model], found->count, given->work.tasks, given->work.cost,
             given->graphs > 1 ? "; the first graph" : "");
    clv_chart_write(svg,
                    &(clv_chart){"Efficiency with each node as master", caption, panels, MEASURES});
    for (column measure = 0; measure < MEASURES; measure++) {
        free(simulated[measure]);
        free(closed[measure]);
    }
}

void write_plot(const options *given, const study *found) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *svg = need(open_memstream(&bytes, &size));
    draw(svg, given, found);
    cleave_runtime *runtime = NULL;
    if (ferror(svg) || fclose(svg) || cleave_runtime_create(NULL, &runtime)) {
        fail("%s: out of memory", given->plot);
    }
    if (cleave_file_write(runtime, given->plot, bytes, size)) {
        fail("%s", cleave_last_error(runtime));
    }
    cleave_runtime_destroy(runtime);
    free(bytes);
}
