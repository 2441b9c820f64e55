#include "support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TEXT_SIZE = 1 << 15 };

static const char *read_all(FILE *file, char text[TEXT_SIZE]) {
    cr_assert(file);
    text[fread(text, 1, TEXT_SIZE - 1, file)] = '\0';
    return text;
}

static const char *output_of(const char *command) {
    static char text[TEXT_SIZE];
    FILE *pipe = popen(command, "r");
    read_all(pipe, text);
    cr_assert_eq(pclose(pipe), 0, "%s failed", command);
    return text;
}

Test(examples, first_kernel_scales) {
    cr_assert_str_eq(output_of("'" PROGRAMS "first_kernel'"), "999999 became 2999997\n");
}

Test(examples, the_readme_shows_first_kernel_as_it_is) {
    static const char *const paths[] = {SOURCE_TREE "README.md",
                                        SOURCE_TREE "examples/first_kernel/scale.cl",
                                        SOURCE_TREE "examples/first_kernel/main.c"};
    static char texts[COUNT_OF(paths)][TEXT_SIZE];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        FILE *file = fopen(paths[i], "r");
        cr_assert(strstr(texts[0], read_all(file, texts[i])), "%s differs", paths[i]);
        fclose(file);
    }
}

Test(examples, plain_opencl_calls_both_callbacks) {
    const char *output = output_of("'" PROGRAMS "plain_opencl'");
    assert_mentions(output, " takes rows 0 to 300\nlargest step between neighbours: 2\n");
}

Test(examples, scheduler_runs_the_earliest_deadline_first) {
    cr_assert_str_eq(output_of("'" PROGRAMS "scheduler'"),
                     "due at 10\ndue at 20\ndue at 30\ndue at 40\n");
}

enum { WIDTH = 70, HEIGHT = 26, STRIDE = 96, FRAMES = 3 };

typedef uint8_t nv12_frame[HEIGHT + HEIGHT / 2][STRIDE];
typedef uint8_t rgba_picture[HEIGHT][WIDTH][4];

static int clamp(int value, int most) {
    return value < 0 ? 0 : value > most ? most : value;
}

static int sharp_channel(nv12_frame frame, int x, int y, int channel) {
    static const int weights[3][2] = {{0, 1673527}, {-409993, -852492}, {2116026, 0}};
    x = clamp(x, WIDTH - 1);
    y = clamp(y, HEIGHT - 1);
    const uint8_t *uv = &frame[HEIGHT + y / 2][x & ~1];
    const int sum = clamp(frame[y][x] - 16, 255) * 1220542 + (uv[0] - 128) * weights[channel][0] +
                    (uv[1] - 128) * weights[channel][1];
    return clamp((sum + (1 << 19)) >> 20, 255);
}

static void develop_serially(nv12_frame frame, rgba_picture picture) {
    static const int taps[] = {1, 4, 6, 4, 1};
    int no_brighter[256] = {0};
    for (int i = 0; i < WIDTH * HEIGHT * 3; i++) {
        const int x = i / 3 % WIDTH;
        const int y = i / 3 / WIDTH;
        int sum = 128;
        for (int k = 0; k < 25; k++) {
            sum += taps[k % 5] * taps[k / 5] *
                   sharp_channel(frame, x + k % 5 - 2, y + k / 5 - 2, i % 3);
        }
        picture[y][x][i % 3] = sum >> 8;
        picture[y][x][3] = 255;
        for (int level = sum >> 8; i % 3 == 1 && level < 256; level++) {
            no_brighter[level]++;
        }
    }
    for (uint8_t *byte = (uint8_t *)picture; byte < (uint8_t *)(picture + HEIGHT); byte++) {
        *byte = no_brighter[*byte] * 255 / (WIDTH * HEIGHT);
    }
}

// The rig is there only to point the example's ICD loader at the set-up's driver.
static void check_camera(const char *setup, const char *devices) {
    test_rig *rig = rig_create(setup);
    static nv12_frame frames[FRAMES];
    unsigned short seed[3] = {2, 7, 1};
    for (size_t i = 0; i < sizeof frames; i++) {
        ((uint8_t *)frames)[i] = nrand48(seed);
    }
    FILE *in = tmpfile();
    FILE *out = tmpfile();
    cr_assert(in && out && fwrite(frames, sizeof frames, 1, in) && !fflush(in));
    char command[4096];
    snprintf(command, sizeof command, "'%scamera' /dev/fd/%d %d %d %d %d /dev/fd/%d %s", PROGRAMS,
             fileno(in), WIDTH, HEIGHT, STRIDE, FRAMES, fileno(out), devices);
    output_of(command);

    static rgba_picture got;
    static rgba_picture want;
    develop_serially(frames[FRAMES - 1], want);
    cr_assert(fread(got, sizeof got, 1, out));
    cr_assert_arr_eq(got, want, sizeof want);
    fclose(in);
    fclose(out);
    rig_close(rig);
}

Test(examples, camera_on_the_host) {
    check_camera("host2", "host");
}

Test(examples, camera_on_pocl) {
    check_camera("pocl", "opencl");
}

Test(examples, camera_on_oclgrind) {
    check_camera("oclgrind", "opencl");
}
