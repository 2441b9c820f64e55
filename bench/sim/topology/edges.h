// Edge lists as people type them, or as spreadsheets and graph libraries save them.
#ifndef TOPOLOGY_EDGES_H
#define TOPOLOGY_EDGES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_NODES = 50000, MOST_EDGES = 5000000, MOST_EDGE_BYTES = 256 << 20 };

typedef struct edge_list {
    json_t *ids;    // integers in ascending order if all are, or else strings as they first appear
    uint32_t *ends; // two positions in `ids` for each edge; repeats and loops are still there
    size_t count;   // of edges
    size_t header;  // the line that was taken for one, or 0
    char fault[256];
} edge_list;

// False, with a `fault`, if the bytes are no edge list. free_edges() follows either way. The bytes
// are only read, but iconv() takes no const.
bool parse_edges(char *bytes, size_t size, edge_list *list);
void free_edges(edge_list *list);

#endif
