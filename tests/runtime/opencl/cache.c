// The cache of program binaries. Oclgrind builds quickly, and has no cache of its own.
#include "fixtures/words.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE "__kernel void answer(__global uint *x) { *x = ANSWER; }"

static const cleave_kernel usual = {.name = "answer", .opencl = SOURCE, .options = "-DANSWER=42"};

static char parent[] = TEST_CACHE_DIR "/binaries-XXXXXX";
static char folder[sizeof parent + 16];

static void name_folder(void) {
    mkdir(TEST_CACHE_DIR, 0777);
    cr_assert_not_null(mkdtemp(parent));
    snprintf(folder, sizeof folder, "%s/not/yet", parent);
}

static glob_t cached_files(void) {
    char pattern[sizeof folder + 2];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    return files;
}

static void remove_folder(void) {
    glob_t files = cached_files();
    for (size_t i = 0; i < files.gl_pathc; i++) {
        remove(files.gl_pathv[i]);
    }
    globfree(&files);
    while (strlen(folder) >= strlen(parent)) {
        remove(folder);
        *strrchr(folder, '/') = '\0';
    }
}

TestSuite(cache, .init = name_folder, .fini = remove_folder);

// Runs `kernel` in a new runtime, and tells whether that compiled its source.
static bool compiles(const cleave_kernel *kernel, uint32_t answer) {
    test_rig *rig = rig_open("oclgrind", &(cleave_runtime_desc){.cache_dir = folder});
    const long before = rig->spy->source_programs;
    words x = words_make(rig, WRAPPED, 1);
    assert_ok(rig, cleave_run(rig->runtime,
                              &(cleave_task_desc){kernel, 1, .args = {cleave_out(x.buffer)}}));
    *x.expected = answer;
    words_done(&x);
    const bool compiled = rig->spy->source_programs > before;
    rig_close(rig);
    return compiled;
}

static opencl_spy *spy(void) {
    test_rig *rig = rig_create("oclgrind");
    opencl_spy *shared = rig->spy;
    rig_close(rig);
    return shared;
}

Test(cache, spares_the_next_runtime_the_compiler) {
    cr_assert(compiles(&usual, 42));
    cr_assert_not(compiles(&usual, 42));
    cr_assert_eq(spy()->binary_programs, 1);
}

Test(cache, is_keyed_by_source_options_and_driver) {
    cleave_kernel other_options = usual;
    cleave_kernel other_source = usual;
    other_options.options = "-DANSWER=43";
    other_source.opencl = "#undef ANSWER\n#define ANSWER 44\n" SOURCE;
    cr_assert(compiles(&usual, 42));
    cr_assert(compiles(&other_options, 43));
    cr_assert(compiles(&other_source, 44));
    cr_assert_not(compiles(&usual, 42));
    spy()->newer_driver = true;
    cr_assert(compiles(&usual, 42));
}

// Shipped kernels have no end, and the disk has.
Test(cache, has_only_so_many_names_for_its_files) {
    cleave_kernel other = usual;
    other.options = "-DANSWER=43";
    cr_assert(compiles(&usual, 42) && compiles(&other, 43));
    glob_t files = cached_files();
    cr_assert_gt(files.gl_pathc, 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char *rest = NULL;
        cr_assert_lt(strtoull(strrchr(files.gl_pathv[i], '/') + 1, &rest, 16), 8191);
        cr_assert_str_eq(rest, ".bin");
    }
    globfree(&files);
}

static void flip_middle_byte(FILE *file, long size) {
    fseek(file, size / 2, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, size / 2, SEEK_SET);
    fputc(byte ^ 1, file);
}

static void cut_short(FILE *file, long size) {
    cr_assert_eq(ftruncate(fileno(file), size - 1), 0);
}

static void empty(FILE *file, long size) {
    (void)size;
    cut_short(file, 1);
}

// Drivers crash on damaged binaries, so they must not even see one.
Test(cache, a_damaged_file_is_ignored_and_replaced) {
    static void (*const harms[])(FILE *, long) = {flip_middle_byte, cut_short, empty};
    cr_assert(compiles(&usual, 42));
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        glob_t files = cached_files();
        cr_assert_eq(files.gl_pathc, 1);
        FILE *file = fopen(files.gl_pathv[0], "r+b");
        fseek(file, 0, SEEK_END);
        harms[i](file, ftell(file));
        fclose(file);
        globfree(&files);
        cr_assert(compiles(&usual, 42), "harm %zu", i);
    }
    cr_assert_eq(spy()->binary_programs, 0);
    cr_assert_not(compiles(&usual, 42));
}

Test(cache, a_binary_that_the_driver_rejects_is_built_from_source) {
    cr_assert(compiles(&usual, 42));
    spy()->failing_function = "clCreateProgramWithBinary";
    cr_assert(compiles(&usual, 42));
}

Test(cache, a_folder_that_cannot_be_made_only_costs_time) {
    *strrchr(folder, '/') = '\0';
    fclose(fopen(folder, "w"));
    folder[strlen(folder)] = '/';
    cr_assert(compiles(&usual, 42));
    cr_assert(compiles(&usual, 42));
}
