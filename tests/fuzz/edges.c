// The edge lists of cleave-sim topology.
#include "topology/edges.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = memcpy(malloc(size + !size), data, size);
    edge_list list;
    if (parse_edges(bytes, size, &list)) {
        for (size_t i = 0; i < 2 * list.count; i++) {
            fuzz_require(list.ends[i] < json_array_size(list.ids), "each end is a node");
        }
    } else {
        fuzz_require(*list.fault, "a refusal has a reason");
    }
    free_edges(&list);
    free(bytes);
    return 0;
}
