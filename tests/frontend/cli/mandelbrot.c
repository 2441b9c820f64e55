// cleave mandelbrot
#include "files.h"
#include "program.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

ProgramSuite(mandelbrot);

enum { WIDTH = 67, HEIGHT = 41, LIMIT = 300 };
#define VIEW "--size 67x41 --iterations 300 --center -0.74,0.13 --span 0.05"

static int count_at(int x, int y) {
    int right = x - WIDTH / 2, down = y - HEIGHT / 2, count = 0;
    double step = 0.05 / WIDTH, cr = -0.74 + right * step, ci = 0.13 - down * step;
    for (double a = 0, b = 0; count < LIMIT && a * a + b * b < 4; count++) {
        double next_a = (a * a - b * b) + cr;
        b = (2 * a) * b + ci;
        a = next_a;
    }
    return count;
}

static int wrong_counts(const char *options) {
    assert_says(run(0, "mandelbrot " VIEW " -o a.pgm %s", options)->out, "a.pgm: 67x41\n");
    netpbm counts = read_netpbm("a.pgm");
    cr_assert(counts.width == WIDTH && counts.height == HEIGHT);
    int wrong = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++, counts.bytes += 2) {
        wrong += (counts.bytes[0] << 8 | counts.bytes[1]) != count_at(i % WIDTH, i / WIDTH);
    }
    return wrong;
}

Test(mandelbrot, counts_are_exact_whatever_runs_them) {
    const char *const choices[] = {
        "",
        "--devices host --threads 3 --scheduler fcfs",
        "--devices opencl",
        "--devices opencl0",
        "--devices all --repeat 3",
        "--cpu-limit 50",
        NULL,
    };
    for (const char *const *options = choices; *options; options++) {
        cr_assert(wrong_counts(*options) == 0, "with '%s'", *options);
    }
}

Test(mandelbrot, float_is_close_but_not_double) {
    int wrong = wrong_counts("--precision float");
    cr_assert(wrong > 0 && wrong < WIDTH * HEIGHT / 10, "%d differ", wrong);
}

Test(mandelbrot, a_picture_is_black_within_the_set_only) {
    run(0, "mandelbrot --size 8x1 -o a.ppm");
    const unsigned char *row = read_netpbm("a.ppm").bytes;
    cr_assert(memcmp(&row[12], "\0\0\0", 3) == 0); // at 0
    cr_assert(memcmp(&row[15], "\0\0\0", 3) != 0); // at 0.5
}

// The colour that the report gives the only worker, which must fill the picture of owners.
static long owner_with(const char *devices) {
    const char *name = NULL;
    unpack(json_of(run(0, "mandelbrot " VIEW " -o a.png --owners owners.ppm --json --devices %s",
                       devices)),
           "{s:[{s:s}!]}", "workers", "color", &name);
    long color = strtol(name + 1, NULL, 16);
    netpbm owners = read_netpbm("owners.ppm");
    cr_assert(owners.width == WIDTH && owners.height == HEIGHT);
    int others = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++, owners.bytes += 3) {
        others += (owners.bytes[0] << 16 | owners.bytes[1] << 8 | owners.bytes[2]) != color;
    }
    cr_assert(others == 0);
    return color;
}

Test(mandelbrot, owners_tell_devices_apart) {
    cr_assert(owner_with("host") != owner_with("opencl0"));
}

Test(mandelbrot, an_unwritable_output_is_found_before_the_work) {
    const char *endless = "mandelbrot --repeat 1000000000";
    cr_assert(mkdir("folder.png", 0700) == 0);
    assert_says(run(1, "%s -o nowhere/a.png", endless)->err, "nowhere/a.png");
    assert_says(run(1, "%s -o folder.png", endless)->err, "folder.png");
    assert_says(run(1, "%s -o a.png --owners nowhere/b.png", endless)->err, "nowhere/b.png");
    cr_assert(count_files(".") == 1);
}

Test(mandelbrot, a_write_that_fails_leaves_the_old_file) {
    write_text("a.ppm", "old");
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 18, 1 << 18}) == 0);
    assert_says(run(1, "mandelbrot --size 400x400 --iterations 9 -o a.ppm")->err, "a.ppm");
    char text[8];
    read_text("a.ppm", text, sizeof text);
    cr_assert_str_eq(text, "old");
    cr_assert(count_files(".") == 1);
}
