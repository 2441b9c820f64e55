// Life's patterns and rules. One that is read must come back the same from its own .rle file.
#include "harness.h"

#include <cleave/life.h>
#include <stdlib.h>
#include <string.h>

static char *rewrite(cleave_life_grid *grid, size_t *size) {
    char *text = NULL;
    fuzz_require(cleave_life_write(fuzz_runtime(), grid, &text, size) == CLEAVE_OK, "a write");
    cleave_buffer_destroy(grid->cells);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cleave_life_source source = {data, size, .width = 70, .height = 40};
    cleave_life_grid grid;
    const cleave_status status = cleave_life_read(fuzz_runtime(), &source, &grid);
    if (status != CLEAVE_OUT_OF_BOUNDS && fuzz_is_accepted(status)) {
        char *first = rewrite(&grid, &size);
        source = (cleave_life_source){.text = first, .size = size};
        fuzz_require(cleave_life_read(fuzz_runtime(), &source, &grid) == CLEAVE_OK, first);
        char *second = rewrite(&grid, &size);
        fuzz_require(size == source.size && memcmp(first, second, size) == 0, "the same grid");
        free(first);
        free(second);
    }
    return 0;
}
