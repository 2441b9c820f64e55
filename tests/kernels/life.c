// Life against the plain loop over cells, and its pattern files.
#include "support/rig.h"

#include <cleave/life.h>
#include <stdio.h>
#include <stdlib.h>

#define LIFE_SETUPS(X, ...)                                                                        \
    X(host8, __VA_ARGS__) LOWER_ISAS(X, __VA_ARGS__) LIFE_OPENCL(X, __VA_ARGS__)
#ifdef TEST_EMULATED
#define LIFE_OPENCL(X, ...)
#else
#define LIFE_OPENCL(X, ...) UNSANITIZED(X, pocl, __VA_ARGS__) UNSANITIZED(X, adreno, __VA_ARGS__)
#endif

typedef struct trial {
    size_t width, height;
    cleave_life_rule rule;
    unsigned steps, halo;
} trial;

static void step_plainly(const trial *given, const uint8_t *from, uint8_t *to) {
    const size_t width = given->width, height = given->height;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            int around = -from[y * width + x];
            for (size_t k = 0; k < 9; k++) {
                around += from[(y + height + k / 3 - 1) % height * width +
                               (x + width + k % 3 - 1) % width];
            }
            const unsigned counts = from[y * width + x] ? given->rule.survives : given->rule.born;
            to[y * width + x] = counts >> around & 1;
        }
    }
}

// The caller frees the words.
static uint32_t *pack(const cleave_life_grid *grid, const uint8_t *cells) {
    const size_t words = cleave_life_row_words(grid);
    uint32_t *packed = calloc(words * grid->height, sizeof *packed);
    cr_assert_not_null(packed);
    for (size_t i = 0; i < grid->width * grid->height; i++) {
        const size_t x = i % grid->width;
        packed[i / grid->width * words + x / 32] |= (uint32_t)cells[i] << x % 32;
    }
    return packed;
}

static bool has_words(test_rig *rig, const cleave_life_grid *grid, const uint32_t *expected) {
    void *words = NULL;
    assert_ok(rig, cleave_buffer_acquire(grid->cells, CLEAVE_ALL, CLEAVE_READ, &words));
    const bool has = memcmp(words, expected, cleave_buffer_size(grid->cells)) == 0;
    cleave_buffer_release(grid->cells, CLEAVE_ALL);
    return has;
}

static void assert_written_and_read(test_rig *rig, const cleave_life_grid *grid,
                                    const uint32_t *words) {
    char *text = NULL;
    size_t size = 0;
    cleave_life_grid read;
    assert_ok(rig, cleave_life_write(rig->runtime, grid, &text, &size));
    assert_ok(rig,
              cleave_life_read(rig->runtime, &(cleave_life_source){text, .size = size}, &read));
    cr_assert(read.width == grid->width && read.height == grid->height &&
              read.rule.born == grid->rule.born && read.rule.survives == grid->rule.survives);
    cr_assert(has_words(rig, &read, words));
    cleave_buffer_destroy(read.cells);
    free(text);
}

static void assert_as_plain(test_rig *rig, trial given, uint32_t seed) {
    const size_t count = given.width * given.height;
    uint8_t *cells = calloc(2, count);
    cr_assert_not_null(cells);
    for (size_t i = 0; i < count; i++) {
        cells[i] = cleave_random(seed, (uint32_t)i, 0) & 1;
    }
    cleave_life_grid grid = {NULL, given.width, given.height, given.rule};
    uint32_t *words = pack(&grid, cells);
    const size_t size = cleave_life_row_words(&grid) * grid.height * sizeof *words;
    assert_ok(rig, cleave_buffer_wrap(rig->runtime, words, size, &grid.cells));
    const cleave_life_desc desc = {&grid, given.steps, given.halo,
                                   .snapshot_steps = seed % 2 ? 7 : 0};
    assert_ok(rig, cleave_life_run(rig->runtime, &desc, NULL));

    for (size_t step = 0; step < given.steps; step++) {
        step_plainly(&given, cells + step % 2 * count, cells + (step + 1) % 2 * count);
    }
    const uint8_t *last = cells + given.steps % 2 * count;
    uint32_t *expected = pack(&grid, last);
    cr_assert(has_words(rig, &grid, expected), "%zux%zu, rule %x/%x, halo %u", given.width,
              given.height, given.rule.born, given.rule.survives, given.halo);
    uint64_t population = 0;
    assert_ok(rig, cleave_life_population(rig->runtime, &grid, &population));
    for (size_t i = 0; i < count; i++) {
        population -= last[i];
    }
    cr_assert_eq(population, 0);
    assert_written_and_read(rig, &grid, expected);
    cleave_buffer_destroy(grid.cells);
    free(expected);
    free(words);
    free(cells);
}

TestOn(LIFE_SETUPS, life, every_shape_and_rule_is_as_the_plain_loop) {
    const cleave_life_rule conway = CLEAVE_LIFE_CONWAY, strobing = {0x0C7, 0x04C};
    const trial trials[] = {
        {1, 1, strobing, 3, 0},   {33, 9, conway, 5, 2},     {70, 5, strobing, 4, 3},
        {2, 3, strobing, 9, 0},   {31, 64, conway, 70, 0},   {64, 2, strobing, 40, 40},
        {513, 70, conway, 12, 5}, {96, 150, conway, 67, 33}, {4001, 5, strobing, 9, 4},
        {50, 1100, conway, 3, 1}, {5, 40, strobing, 0, 0},
    };
    assert_ok(rig, cleave_life_prepare(rig->runtime));
    for (uint32_t i = 0; i < (rig->slow ? 3 : COUNT_OF(trials)); i++) {
        assert_as_plain(rig, trials[i], i);
    }
    for (uint32_t i = 0; i < 18 && !rig->slow; i++) {
        const uint32_t bits = 1U << i ^ (i % 2 ? cleave_random(7, i, 0) : 0);
        assert_as_plain(rig, (trial){61, 47, {bits & 511, bits >> 9 & 511}, 1 + i % 2, 0}, i);
    }
}

static cleave_status stop_at_step_nine(void *user, const cleave_life_progress *progress) {
    (void)user;
    return progress->steps >= 9 ? CLEAVE_CANCELLED : CLEAVE_OK;
}

static cleave_status read_text(test_rig *rig, const char *text, cleave_life_grid *grid) {
    const cleave_life_source source = {text, strlen(text), .width = 8, .height = 5};
    return cleave_life_read(rig->runtime, &source, grid);
}

Test(life, a_run_that_is_stopped_leaves_its_snapshot) {
    test_rig *rig = rig_open("host1", NULL);
    cleave_life_grid grid;
    assert_ok(rig, read_text(rig, "3o!", &grid));
    cleave_life_desc desc = {&grid, 100, 1, .snapshot_steps = 5, .observe = stop_at_step_nine};
    cleave_life_progress progress;
    assert_status(rig, cleave_life_run(rig->runtime, &desc, &progress), CLEAVE_CANCELLED);
    cr_assert(progress.steps == 9 && progress.saved == 5 && progress.snapshots == 1);
    cr_assert(has_words(rig, &grid, (uint32_t[]){0, 16, 16, 16, 0}));
    desc.halo = CLEAVE_MAX_HALO + 1;
    assert_fails(rig, cleave_life_run(rig->runtime, &desc, NULL), CLEAVE_INVALID, "halo");
    grid.height++;
    assert_fails(rig, cleave_life_run(rig->runtime, &desc, NULL), CLEAVE_INVALID, "cells");
    rig_close(rig);
}

static const uint32_t pentomino[] = {0, 0x30, 0x18, 0x10, 0};

Test(life, a_pattern_is_read_however_it_is_typed) {
    static const char *const texts[] = {
        "x = 3, y = 3, rule = B3/S23\nb2o$2ob$bo!\n",
        "\xEF\xBB\xBF#N R\r\n\r\n X=3,Y=3,RULE=b3s23\t\r\nb2\r\no$2o $\r\n#C a note\r\nbo! o$o",
        "#r 23/3\rx = 0, y = 0\r.2A$2A$.A!",
        "x = 3,\xC2\xA0y = 3, rule = Conway's Life\nB2O$2O$BO",
        "b2o$2o$bo!",
        "!Name: R\n!\n\n.OO \r\nOO\n! a note\n.O\n\n\n",
        ".**\n**.\n.*.",
    };
    test_rig *rig = rig_open("host1", NULL);
    cleave_life_grid grid;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_ok(rig, read_text(rig, texts[i], &grid));
        cr_assert(has_words(rig, &grid, pentomino) && grid.rule.born == 8, "%s", texts[i]);
    }
    for (size_t is_big = 0; is_big < 2; is_big++) {
        uint8_t wide[128] = {(uint8_t)(0xFF - is_big), (uint8_t)(0xFE + is_big)};
        for (size_t i = 0; texts[0][i]; i++) {
            wide[2 + 2 * i + is_big] = (uint8_t)texts[0][i];
        }
        const cleave_life_source source = {wide, 2 + 2 * strlen(texts[0]), NULL, 8, 5};
        assert_ok(rig, cleave_life_read(rig->runtime, &source, &grid));
        cr_assert(has_words(rig, &grid, pentomino));
    }
    rig_close(rig);
}

Test(life, rules_are_read_in_every_spelling) {
    static const char *const spellings[][2] = {
        {"23/36", "B36/S23"},  {"S23/B36", "B36/S23"},       {"highlife", "B36/S23"},
        {"B63/32", "B36/S23"}, {"23/36/2", "B36/S23"},       {"/2", "B2/S"},
        {"B/S", "B/S"},        {"b0 / s8 : t9, 7", "B0/S8"}, {"Day & Night", "B3678/S34678"},
    };
    test_rig *rig = rig_open("host1", NULL);
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        char text[64];
        snprintf(text, sizeof text, "x = 1, y = 1, rule = %s\no!", spellings[i][0]);
        const cleave_life_source source = {text, .size = strlen(text), .height = 3};
        cleave_life_grid grid;
        assert_ok(rig, cleave_life_read(rig->runtime, &source, &grid));
        cr_assert(grid.width == (strchr(text, ':') ? 9 : 4096) && grid.height == 3);
        cleave_life_rule_text(grid.rule, text);
        cr_assert_str_eq(text, spellings[i][1]);
    }
    rig_close(rig);
}

Test(life, what_cannot_be_run_is_refused_by_name) {
    static const char *const faults[][2] = {
        {"rule = B2/S/C3\no!", "'B2/S/C3': it is a multi-state"},
        {"rule = 345/2/4\no!", "multi-state"},
        {"rule = WireWorld\no!", "multi-state"},
        {"x = 2, y = 1\nAB!", "line 2, at 'B!': this is a multi-state"},
        {"rule = B2-a/S12\no!", "non-totalistic"},
        {"rule = B3/S23a\no!", "non-totalistic"},
        {"rule = B2/S34H\no!", "hexagonal"},
        {"rule = R5,C0,M1,S34..58\no!", "Larger than Life"},
        {"rule = B39/S23\no!", "only 8"},
        {"rule = Bugs\no!", "'Bugs': it is neither"},
        {"rule = Life:K8,5\no!", "only a torus"},
        {"rule = Life:T8,0\no!", "endless"},
        {"x = 9, y = 1\no!", "9x1, which is larger than the 8x5 grid"},
        {"x = 1, y = 1\n5$o!", "1x6, which is larger"},
        {"99999999999999999999999o!", "larger"},
        {"x = -1, y = 1\no!", "header"},
        {"x = 3, y = 3\nb2o$2", "cut short"},
        {".....\n#####\n.....\n", "line 2, at '#####': live cells are drawn with O"},
        {"##..\n....\n", "drawn with O"},
        {".O\nO O\n", "line 2"},
        {"#Life 1.06\n0 1\n", "save it as .rle"},
        {"! nothing\n", "no pattern"},
    };
    test_rig *rig = rig_open("host1", NULL);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        cleave_life_grid grid;
        cr_assert(read_text(rig, faults[i][0], &grid) && !grid.cells, "%s", faults[i][0]);
        assert_mentions(cleave_last_error(rig->runtime), faults[i][1]);
    }
    rig_close(rig);
}

Test(life, no_halo_beats_the_best) {
    for (uint32_t i = 0; i < 64; i++) {
        const cleave_halo_costs costs = {1 + cleave_random(1, i, 0) % 500, 1e-8,
                                         1e-8 * (cleave_random(1, i, 1) % (1U << i % 20)), 1e-7};
        const unsigned best = cleave_halo_best(&costs);
        cr_assert(best >= 1 && best <= costs.rows);
        for (unsigned halo = 1; halo <= costs.rows; halo++) {
            cr_assert_leq(cleave_halo_step_seconds(&costs, best),
                          cleave_halo_step_seconds(&costs, halo));
        }
    }
}
