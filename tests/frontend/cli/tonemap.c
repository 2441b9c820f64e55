// cleave tonemap, on one picture.
#include "files.h"
#include "program.h"

#include <unistd.h>

ProgramSuite(tonemap);

#define WIDTH ((size_t)53)
#define HEIGHT ((size_t)31)

static void assert_mapped(const char *options, double key, double white, double gamma) {
    write_scene("in.pfm", WIDTH, HEIGHT);
    assert_says(run(0, "tonemap in.pfm -o out.ppm %s", options)->out, "out.ppm: 53x31\n");
    netpbm out = read_netpbm("out.ppm");
    cr_assert(out.width == WIDTH && out.height == HEIGHT);
    double worst = mapping_error(out, key, white, gamma);
    cr_assert(worst <= 1, "off by %g with '%s'", worst, options);
}

Test(tonemap, the_defaults_hold_on_every_device) {
    assert_mapped("", 0.18, 0, 2.2);
    assert_mapped("--devices host", 0.18, 0, 2.2);
    assert_mapped("--devices opencl", 0.18, 0, 2.2);
    assert_mapped("--devices all --repeat 2", 0.18, 0, 2.2);
}

Test(tonemap, key_white_and_gamma_shape_the_curve) {
    assert_mapped("--key 0.5 --white 3 --gamma 1.6", 0.5, 3, 1.6);
}

Test(tonemap, radiance_comes_out_the_same_in_place_as_when_repeated) {
    char once[32] = {0}, twice[32] = {0};
    write_text("in.hdr", "#?RADIANCE\n\n-Y 1 +X 3\nabc}zA0{Mno~");
    run(0, "tonemap in.hdr -o once.ppm");
    run(0, "tonemap in.hdr --repeat 2 -o twice.ppm");
    read_text("once.ppm", once, sizeof once);
    read_text("twice.ppm", twice, sizeof twice);
    cr_assert_arr_eq(once, twice, sizeof once);
    cr_assert_eq(read_netpbm("once.ppm").bytes[8], 255);
}

Test(tonemap, the_ending_picks_the_type) {
    char start[5];
    write_scene("in.pfm", WIDTH, HEIGHT);
    run(0, "tonemap in.pfm -o a.PNG");
    read_text("a.PNG", start, sizeof start);
    cr_assert_str_eq(start, "\x89PNG");
    run(0, "tonemap a.PNG -o b.jpg");
    read_text("b.jpg", start, 3);
    cr_assert_str_eq(start, "\xFF\xD8");
}

Test(tonemap, a_pipe_is_read_once_however_often_it_is_computed) {
    int ends[2];
    const char pfm[] = "Pf\n1 1\n-1\nAAAA";
    cr_assert(pipe(ends) == 0 && write(ends[1], pfm, sizeof pfm - 1) > 0 && close(ends[1]) == 0);
    run(0, "tonemap /dev/fd/%d --repeat 3 -o a.ppm", ends[0]);
    cr_assert(read_netpbm("a.ppm").bytes[0] == 255);
}

Test(tonemap, a_bad_input_is_named_and_leaves_nothing) {
    write_text("empty.hdr", "");
    write_text("foreign.hdr", "Dear reader,");
    write_scene("short.pfm", WIDTH, HEIGHT);
    cr_assert(truncate("short.pfm", 1000) == 0);
    const char *const names[] = {"empty.hdr", "foreign.hdr", "short.pfm", "lost.hdr", "..", NULL};
    for (const char *const *name = names; *name; name++) {
        const outcome *done = run(1, "tonemap %s -o out.png", *name);
        assert_says(done->err, *name);
        cr_assert_str_empty(done->out);
    }
    cr_assert(count_files(".") == 3);
}

Test(tonemap, an_input_is_never_overwritten) {
    write_scene("in.png", 2, 2);
    cr_assert(symlink("in.png", "soft.png") == 0 && link("in.png", "hard.png") == 0);
    cr_assert(symlink(".", "same") == 0);
    const char *const outputs[] = {"in.png", "./in.png", "soft.png", "hard.png", "same/", NULL};
    for (const char *const *output = outputs; *output; output++) {
        assert_says(run(2, "tonemap in.png -o %s", *output)->err, "overwrite the input");
    }
    assert_says(run(2, "tonemap soft.png -o in.png")->err, "overwrite the input");
    char start[3];
    read_text("in.png", start, sizeof start);
    cr_assert_str_eq(start, "PF");
}
