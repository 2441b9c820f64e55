// Each node's measures, how it does as master, and how well the one predicts the other.
#include "topology.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MASTERS_AT_ONCE = 128 }; // rows of the matrix of distances

#define ROUNDING 1e-9 // figures that differ by a smaller share are equal

const char *const column_names[COLUMNS] = {
    "degree", "closeness",   "betweenness", "clustering",
    "time",   "closed_form", "efficiency",  "closed_efficiency"};

static void measure_places(const igraph_t *graph, study *self) {
    const size_t size = self->count * sizeof(double);
    igraph_vector_t values;
    igraph_vector_init(&values, 0);
    igraph_strength(graph, &values, igraph_vss_all(), IGRAPH_ALL, IGRAPH_NO_LOOPS, NULL);
    memcpy(self->columns[DEGREE], VECTOR(values), size);
    igraph_betweenness(graph, &values, igraph_vss_all(), IGRAPH_UNDIRECTED, NULL);
    memcpy(self->columns[BETWEENNESS], VECTOR(values), size);
    igraph_transitivity_local_undirected(graph, &values, igraph_vss_all(),
                                         IGRAPH_TRANSITIVITY_ZERO);
    memcpy(self->columns[CLUSTERING], VECTOR(values), size);
    igraph_vector_destroy(&values);
}

// `workers` has a zero for each node, and is left so.
static void try_master(study *self, size_t master, const double *distances, int64_t *workers,
                       workload work) {
    size_t reach = 0;
    double sum = 0;
    for (size_t node = 0; node < self->count; node++) {
        workers[(size_t)distances[node]]++;
        reach = MAX(reach, (size_t)distances[node]);
        sum += distances[node];
    }
    double **columns = self->columns;
    const double others = (double)self->count - 1;
    const double ideal = (double)work.tasks * work.cost / others;
    columns[CLOSENESS][master] = others / sum;
    columns[TIME][master] = simulate_farm(work, workers, reach);
    columns[CLOSED_FORM][master] = estimate_farm(work, workers, reach);
    columns[EFFICIENCY][master] = ideal / columns[TIME][master];
    columns[CLOSED_EFFICIENCY][master] = ideal / columns[CLOSED_FORM][master];
    memset(workers, 0, (reach + 1) * sizeof *workers);
}

static void try_masters(const igraph_t *graph, study *self, workload work) {
    const igraph_integer_t count = igraph_vcount(graph);
    int64_t *workers = need(calloc(self->count, sizeof *workers));
    igraph_matrix_t distances;
    igraph_vector_t row;
    igraph_matrix_init(&distances, 0, 0);
    igraph_vector_init(&row, 0);
    for (igraph_integer_t first = 0; first < count; first += MASTERS_AT_ONCE) {
        const igraph_integer_t end = MIN(first + MASTERS_AT_ONCE, count);
        igraph_distances(graph, &distances, igraph_vss_range(first, end), igraph_vss_all(),
                         IGRAPH_ALL);
        for (igraph_integer_t master = first; master < end; master++) {
            igraph_matrix_get_row(&distances, &row, master - first);
            try_master(self, (size_t)master, VECTOR(row), workers, work);
        }
    }
    igraph_vector_destroy(&row);
    igraph_matrix_destroy(&distances);
    free(workers);
}

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / (double)count;
}

static double correlate(const double *x, const double *y, size_t count) {
    const double mean_x = mean_of(x, count), mean_y = mean_of(y, count);
    double xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < count; i++) {
        xx += (x[i] - mean_x) * (x[i] - mean_x);
        xy += (x[i] - mean_x) * (y[i] - mean_y);
        yy += (y[i] - mean_y) * (y[i] - mean_y);
    }
    const bool both_vary = sqrt(xx / (double)count) > ROUNDING * mean_x &&
                           sqrt(yy / (double)count) > ROUNDING * mean_y;
    return both_vary ? fmax(-1, fmin(xy / sqrt(xx * yy), 1)) : NAN;
}

// The mean of those that tie.
static double efficiency_of_highest(const study *self, const double *measure) {
    double highest = 0, sum = 0, ties = 0;
    for (size_t node = 0; node < self->count; node++) {
        highest = fmax(highest, measure[node]);
    }
    for (size_t node = 0; node < self->count; node++) {
        if (measure[node] >= highest * (1 - ROUNDING)) {
            sum += self->columns[EFFICIENCY][node];
            ties++;
        }
    }
    return sum / ties;
}

static void judge_measures(study *self) {
    double strongest = 0;
    for (column measure = 0; measure < MEASURES; measure++) {
        const double *values = self->columns[measure];
        self->verdicts[measure] = (verdict){
            .correlation = correlate(values, self->columns[EFFICIENCY], self->count),
            .closed_correlation = correlate(values, self->columns[CLOSED_EFFICIENCY], self->count),
            .picked = efficiency_of_highest(self, values),
        };
        strongest = fmax(strongest, fabs(self->verdicts[measure].correlation));
    }
    for (verdict *each = self->verdicts; each < self->verdicts + MEASURES; each++) {
        each->wins = fabs(each->correlation) >= strongest - ROUNDING;
    }
}

// Times fall on few values, so the closed form breaks ties.
static size_t find_best(const study *self) {
    const double *time = self->columns[TIME], *estimate = self->columns[CLOSED_FORM];
    size_t best = 0;
    for (size_t node = 1; node < self->count; node++) {
        if (time[node] < time[best] ||
            (time[node] == time[best] && estimate[node] < estimate[best])) {
            best = node;
        }
    }
    return best;
}

study study_network(const network *subject, workload work) {
    study self = {.count = json_array_size(subject->ids)};
    for (column each = 0; each < COLUMNS; each++) {
        self.columns[each] = need(calloc(self.count, sizeof(double)));
    }
    measure_places(&subject->graph, &self);
    try_masters(&subject->graph, &self, work);
    judge_measures(&self);
    self.best = find_best(&self);
    self.best_efficiency = self.columns[EFFICIENCY][self.best];
    self.mean_efficiency = mean_of(self.columns[EFFICIENCY], self.count);
    return self;
}

void free_study(study *self) {
    for (column each = 0; each < COLUMNS; each++) {
        free(self->columns[each]);
    }
}
