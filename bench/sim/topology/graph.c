// Where graphs come from, and what is taken out of them.
#include "topology.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *id_text(const json_t *id, char digits[static 24]) {
    snprintf(digits, 24, "%" JSON_INTEGER_FORMAT, json_integer_value(id));
    return json_is_string(id) ? json_string_value(id) : digits;
}

typedef struct parts {
    igraph_vector_int_t membership, sizes;
    igraph_integer_t count, largest;
} parts;

static _Noreturn void refuse_parts(const network *self, const parts *found, const char *path) {
    igraph_integer_t inside = 0, outside = 0;
    while (VECTOR(found->membership)[inside] != found->largest) {
        inside++;
    }
    while (VECTOR(found->membership)[outside] == found->largest) {
        outside++;
    }
    const bool may_be_header = !self->header && outside == 0 && VECTOR(found->sizes)[0] == 2 &&
                               json_is_string(json_array_get(self->ids, 0));
    char digits[2][24];
    fail("%s: the graph is disconnected: it has %" IGRAPH_PRId " parts, and no path leads from %s "
         "to %s. --largest keeps the largest part, with %" IGRAPH_PRId " of %zu nodes%s",
         path, found->count, id_text(json_array_get(self->ids, (size_t)outside), digits[0]),
         id_text(json_array_get(self->ids, (size_t)inside), digits[1]),
         VECTOR(found->sizes)[found->largest], json_array_size(self->ids),
         may_be_header ? ". If the first line is a header, start it with #" : "");
}

// The nodes that stay keep their order.
static void keep_largest(network *self, const parts *found) {
    igraph_vector_int_t others;
    igraph_vector_int_init(&others, 0);
    json_t *ids = need(json_array());
    for (igraph_integer_t node = 0; node < igraph_vcount(&self->graph); node++) {
        if (VECTOR(found->membership)[node] == found->largest) {
            json_array_append(ids, json_array_get(self->ids, (size_t)node));
        } else {
            igraph_vector_int_push_back(&others, node);
        }
    }
    igraph_delete_vertices(&self->graph, igraph_vss_vector(&others));
    self->left_out = igraph_vector_int_size(&others);
    json_decref(self->ids);
    self->ids = ids;
    igraph_vector_int_destroy(&others);
}

static void tidy(network *self, const char *name, bool may_be_parted) {
    const igraph_integer_t edges = igraph_ecount(&self->graph);
    igraph_simplify(&self->graph, true, true, NULL);
    self->dropped_edges = edges - igraph_ecount(&self->graph);
    if (igraph_ecount(&self->graph) == 0) {
        fail("%s: no edge joins two different nodes", name);
    }
    parts found;
    igraph_vector_int_init(&found.membership, 0);
    igraph_vector_int_init(&found.sizes, 0);
    igraph_connected_components(&self->graph, &found.membership, &found.sizes, &found.count,
                                IGRAPH_WEAK);
    found.largest = igraph_vector_int_which_max(&found.sizes);
    if (found.count > 1 && !may_be_parted) {
        refuse_parts(self, &found, name);
    }
    keep_largest(self, &found);
    igraph_vector_int_destroy(&found.membership);
    igraph_vector_int_destroy(&found.sizes);
}

static void read_edges(const char *path, edge_list *list) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    char *bytes = need(malloc(MOST_EDGE_BYTES + 1)); // of which only what is read gets pages
    const size_t size = file ? fread(bytes, 1, MOST_EDGE_BYTES + 1, file) : 0;
    if (!file || ferror(file)) {
        fail("%s: cannot read: %s", path, strerror(errno));
    }
    fclose(file);
    if (size > MOST_EDGE_BYTES) {
        fail("%s: it is larger than %d MB", path, MOST_EDGE_BYTES >> 20);
    }
    if (!parse_edges(bytes, size, list)) {
        fail("%s: %s", path, list->fault);
    }
    free(bytes);
}

// "Laptop" beside "laptop" is more often a slip than a second node.
static void warn_of_twins(json_t *ids, const char *path) {
    json_t *seen = json_object();
    for (size_t i = 0; json_is_string(json_array_get(ids, i)); i++) {
        json_t *id = json_array_get(ids, i);
        char *key = need(strdup(json_string_value(id))), *end = key;
        for (; *end; end++) {
            *end = (char)tolower((unsigned char)*end);
        }
        end[-1] = (char)(end[-1] == '.' ? '\0' : end[-1]);
        if (json_object_get(seen, key)) {
            fprintf(stderr, "cleave-sim: %s: %s and %s are taken for two nodes\n", path,
                    json_string_value(json_object_get(seen, key)), json_string_value(id));
        }
        json_object_set(seen, key, id);
        free(key);
    }
    json_decref(seen);
}

network load_network(const options *given) {
    edge_list list;
    read_edges(given->edges, &list);
    warn_of_twins(list.ids, given->edges);
    network self = {.ids = json_incref(list.ids), .header = list.header};
    igraph_vector_int_t ends;
    igraph_vector_int_init(&ends, 2 * (igraph_integer_t)list.count);
    for (size_t i = 0; i < 2 * list.count; i++) {
        VECTOR(ends)[i] = list.ends[i];
    }
    igraph_create(&self.graph, &ends, 0, IGRAPH_UNDIRECTED);
    igraph_vector_int_destroy(&ends);
    free_edges(&list);
    tidy(&self, given->edges, given->largest);
    return self;
}

// Each newcomer picks its neighbours in proportion to their degree, which a clique gives a start.
static void grow_by_preference(igraph_t *graph, igraph_integer_t nodes, igraph_integer_t links) {
    igraph_t clique;
    igraph_full(&clique, links + 1, IGRAPH_UNDIRECTED, IGRAPH_NO_LOOPS);
    igraph_barabasi_game(graph, nodes, 1, links, NULL, true, 0, IGRAPH_UNDIRECTED,
                         IGRAPH_BARABASI_PSUMTREE, &clique);
    igraph_destroy(&clique);
}

network generate_network(const options *given, int64_t seed) {
    network self = {.ids = need(json_array())};
    igraph_rng_seed(igraph_rng_default(), (igraph_uint_t)seed);
    if (given->model == ERDOS_RENYI) {
        igraph_erdos_renyi_game_gnp(&self.graph, given->nodes,
                                    (double)given->degree / (double)(given->nodes - 1),
                                    IGRAPH_UNDIRECTED, IGRAPH_NO_LOOPS);
    } else if (given->model == BARABASI_ALBERT) {
        grow_by_preference(&self.graph, given->nodes, given->degree / 2);
    } else {
        // igraph's probability is that of each end of an edge.
        igraph_watts_strogatz_game(&self.graph, 1, given->nodes, given->degree / 2,
                                   1 - sqrt(1 - given->rewiring), IGRAPH_NO_LOOPS, false);
    }
    for (json_int_t node = 0; node < given->nodes; node++) {
        json_array_append_new(self.ids, json_integer(node));
    }
    tidy(&self, "a generated graph", true);
    return self;
}

void free_network(network *self) {
    igraph_destroy(&self->graph);
    json_decref(self->ids);
}
