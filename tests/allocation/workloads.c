#include "support/folder.h"
#include "turns.h"

#include <cleave/image.h>
#include <cleave/life.h>
#include <cleave/mandelbrot.h>
#include <cleave/orbits.h>
#include <cleave/pictures.h>
#include <cleave/primes.h>
#include <cleave/tonemap.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(workloads, .init = enter_empty_folder, .fini = remove_entered_folder);

static cleave_runtime *rt;
static cleave_status (*work)(void);

static cleave_status errand(void) {
    rt = NULL;
    cleave_status status =
        cleave_runtime_create(&(cleave_runtime_desc){.devices = "host", .threads = 2}, &rt);
    THEN(status, work());
    cleave_runtime_destroy(rt);
    return status;
}

#define TestScarcely(name)                                                                         \
    static cleave_status name(void);                                                               \
    Test(workloads, name##_fails_once) {                                                           \
        work = name;                                                                               \
        refuse_each_in_turn(errand, false);                                                        \
    }                                                                                              \
    Test(workloads, name##_fails_for_good) {                                                       \
        work = name;                                                                               \
        refuse_each_in_turn(errand, true);                                                         \
    }                                                                                              \
    static cleave_status name(void)

static cleave_status map_tones(const char *path) {
    cleave_image photo, mapped;
    cleave_status status = cleave_image_read(rt, path, &photo);
    THEN(status, cleave_image_create(rt, photo.width, photo.height, CLEAVE_RGB8, &mapped));
    THEN(status,
         cleave_tonemap(rt, &(cleave_tonemap_desc){.input = &photo, .output = &mapped}, NULL));
    return THEN(status, check_buffer(mapped.pixels));
}

TestScarcely(hdr_pictures) {
    cleave_status status = map_tones(TEST_SEEDS "/picture/old_runs.hdr");
    THEN(status, map_tones(TEST_SEEDS "/picture/colour.pfm"));
    cleave_hdr scene = {0};
    THEN(status, cleave_hdr_read(&scene, rt, TEST_SEEDS "/picture/grey.pfm"));
    cleave_free(&scene);
    return status;
}

TestScarcely(mandelbrot_to_files) {
    cleave_image counts, picture;
    const cleave_mandelbrot_desc view = {&counts, .iterations = 20};
    cleave_status status = cleave_image_create(rt, 40, 30, CLEAVE_COUNTS, &counts);
    THEN(status, cleave_image_create(rt, 40, 30, CLEAVE_RGB8, &picture));
    THEN(status, cleave_mandelbrot(rt, &view, NULL));
    THEN(status, cleave_mandelbrot_paint(rt, &view, &picture, NULL));
    THEN(status, cleave_image_write(rt, "set.pgm", &counts));
    size_t written = !status;
    for (const char *const *path = (const char *[]){"set.png", "set.jpg", NULL}; *path; path++) {
        written += !THEN(status, cleave_image_write(rt, *path, &picture));
        THEN(status, map_tones(*path));
    }
    cr_assert_eq(count_files("."), written);
    unlink("set.pgm"), unlink("set.png"), unlink("set.jpg");
    return status;
}

TestScarcely(life) {
    static const char glider[] = "x = 3, y = 3, rule = B3/S23:T70,40\nbo$2bo$3o!";
    cleave_life_grid grid;
    cleave_image picture;
    char *text = NULL;
    size_t size = 0;
    uint64_t population = 5;
    cleave_status status =
        cleave_life_read(rt, &(cleave_life_source){.text = glider, strlen(glider)}, &grid);
    const cleave_life_desc run = {&grid, .steps = 9, .halo = 2, .snapshot_steps = 4};
    THEN(status, cleave_life_run(rt, &run, NULL));
    THEN(status, cleave_life_population(rt, &grid, &population));
    cr_assert(status || population == 5);
    THEN(status, cleave_life_paint(rt, &grid, &picture));
    THEN(status, check_buffer(picture.pixels));
    if (!THEN(status, cleave_life_write(rt, &grid, &text, &size))) {
        assert_as_unhindered(text, size);
        free(text);
    }
    return status;
}

TestScarcely(orbits) {
    cleave_search_desc desc = {cleave_mission_to(CLEAVE_MARS), .rockets = 8};
    desc.mission.days = 20;
    cleave_search *search = NULL;
    cleave_image picture;
    cleave_route route;
    cleave_status status = cleave_search_create(rt, &desc, &search);
    THEN(status, cleave_search_fly(search, NULL));
    THEN(status, cleave_search_narrow(search, &(bool){0}));
    if (!THEN(status, cleave_search_route(search, &route))) {
        assert_as_unhindered(&route.launch, sizeof route.launch);
    }
    THEN(status, cleave_image_create(rt, 32, 32, CLEAVE_RGB8, &picture));
    THEN(status, cleave_search_draw(search, &picture));
    cleave_search_destroy(search);
    return THEN(status, check_buffer(picture.pixels));
}

TestScarcely(primes) {
    static uint64_t numbers[] = {12, UINT64_MAX, 1000036000099};
    cleave_factor_desc factor = {.count = COUNT_OF(numbers)};
    cleave_mersenne_desc mersenne = {.from = 2, .to = 127};
    cleave_status status = cleave_buffer_wrap(rt, numbers, sizeof numbers, &factor.numbers);
    THEN(status, cleave_buffer_create(rt, factor.count * sizeof(cleave_factors), &factor.factors));
    THEN(status, cleave_factor(rt, &factor, NULL));
    THEN(status, check_buffer(factor.factors));
    THEN(status, cleave_buffer_create(rt, 126, &mersenne.verdicts));
    THEN(status, cleave_mersenne(rt, &mersenne, NULL));
    return THEN(status, check_buffer(mersenne.verdicts));
}
