// A grid as an .rle file. Its pattern is the whole torus, so reading it back moves no cell.
#include "grid.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 70, LONGEST_RUN = 9, LONGEST_HEADER = 128 }; // characters

typedef struct rle_text {
    char *bytes;
    size_t size, room;
    size_t line; // where the last begins
} rle_text;

static bool reserve_text(rle_text *text, size_t more) {
    if (more <= text->room - text->size) {
        return true;
    }
    const size_t room = 2 * text->size + more;
    char *bytes = text->size < SIZE_MAX / 4 ? realloc(text->bytes, room) : NULL;
    if (bytes) {
        text->bytes = bytes;
        text->room = room;
    }
    return bytes;
}

static void put_run(rle_text *text, size_t run, char tag) {
    if (text->size + LONGEST_RUN > text->line + LONGEST_LINE) {
        text->bytes[text->size++] = '\n';
        text->line = text->size;
    }
    if (run < 10) {
        text->bytes[text->size] = (char)('0' + run);
        text->size += run > 1;
    } else {
        text->size += (size_t)snprintf(text->bytes + text->size, LONGEST_RUN, "%u", (unsigned)run);
    }
    text->bytes[text->size++] = tag;
}

// Dead cells at the end of a row go unsaid, and so do the `*ends` of rows until a cell follows.
static void put_row(rle_text *text, const uint32_t *row, size_t words, size_t *ends) {
    size_t start = 0;
    uint32_t last = 0;
    for (size_t i = 0; i <= words; i++) {
        const uint32_t word = i < words ? row[i] : 0;
        for (uint32_t changes = word ^ (word << 1 | last); changes; changes &= changes - 1) {
            const unsigned bit = (unsigned)__builtin_ctz(changes);
            if (*ends > 0) {
                put_run(text, *ends, '$');
                *ends = 0;
            }
            if (32 * i + bit > start) {
                put_run(text, 32 * i + bit - start, word >> bit & 1 ? 'b' : 'o');
            }
            start = 32 * i + bit;
        }
        last = word >> 31;
    }
    ++*ends;
}

static bool put_grid(rle_text *text, const cleave_life_grid *grid, const uint32_t *cells) {
    const size_t words = cleave_life_row_words(grid);
    const size_t longest_row = words * 32 * 2 + LONGEST_HEADER;
    if (!reserve_text(text, LONGEST_HEADER)) {
        return false;
    }
    char rule[CLEAVE_LIFE_RULE_SIZE];
    cleave_life_rule_text(grid->rule, rule);
    text->size = text->line =
        (size_t)snprintf(text->bytes, LONGEST_HEADER, "x = %zu, y = %zu, rule = %s:T%zu,%zu\n",
                         grid->width, grid->height, rule, grid->width, grid->height);
    size_t ends = 0;
    for (size_t y = 0; y < grid->height; y++) {
        if (!reserve_text(text, longest_row)) {
            return false;
        }
        put_row(text, cells + y * words, words, &ends);
    }
    memcpy(text->bytes + text->size, "!\n", 3);
    text->size += 2;
    return true;
}

cleave_status cleave_life_write(cleave_runtime *runtime, const cleave_life_grid *grid, char **text,
                                size_t *size) {
    uint32_t *cells = NULL;
    const cleave_status status = clv_life_acquire(runtime, grid, CLEAVE_READ, &cells);
    if (status) {
        return status;
    }
    rle_text written = {0};
    const bool fits = put_grid(&written, grid, cells);
    cleave_buffer_release(grid->cells, CLEAVE_ALL);
    if (!fits) {
        free(written.bytes);
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for the grid's text");
    }
    *text = written.bytes;
    *size = written.size;
    return CLEAVE_OK;
}
