// cleave tonemap, into a folder.
#include "files.h"
#include "program.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

ProgramSuite(batch);

Test(batch, each_picture_gets_its_own_name_in_a_new_folder) {
    enum { COUNT = 20 };
    char path[32];
    for (size_t i = 1; i <= COUNT; i++) {
        snprintf(path, sizeof path, "in.%zu.pfm", i);
        write_scene(path, i, 7);
    }
    run(0, "tonemap *.pfm -o out/ --format ppm");
    cr_assert(count_files("out") == COUNT);
    for (size_t i = 1; i <= COUNT; i++) {
        snprintf(path, sizeof path, "out/in.%zu.ppm", i);
        cr_assert(read_netpbm(path).width == i);
    }
}

Test(batch, a_folder_that_exists_needs_no_slash) {
    write_scene("photo", 4, 4);
    cr_assert(mkdir("out", 0700) == 0);
    assert_says(run(0, "tonemap photo -o out")->out, "out/photo.png: 4x4\n");
    cr_assert(exists("out/photo.png"));
}

Test(batch, a_bad_file_is_reported_and_skipped) {
    write_scene("a.pfm", 4, 4);
    write_text("b.pfm", "PF\n4 4\n-1\n");
    write_scene("c.pfm", 4, 4);
    const outcome *done = run(1, "tonemap a.pfm b.pfm c.pfm -o out/ --json");
    assert_says(done->err, "b.pfm");
    cr_assert(exists("out/a.png") && exists("out/c.png") && count_files("out") == 2);

    const char *error = NULL, *last = NULL;
    unpack(json_of(done), "{s:{s:[{}, {s:s}, {s:s}!]}}", "result", "pictures", "error", &error,
           "output", &last);
    assert_says(error, "b.pfm");
    cr_assert_str_eq(last, "out/c.png");
}

Test(batch, clashing_names_are_refused_before_any_work) {
    cr_assert(mkdir("other", 0700) == 0);
    write_scene("a.pfm", 4, 4);
    write_scene("b.pfm", 4, 4);
    write_scene("other/a.hdr", 4, 4);
    assert_says(run(2, "tonemap a.pfm b.pfm other/a.hdr -o out/")->err, "out/a.png");
    cr_assert(!exists("out"));
}

Test(batch, one_output_may_not_fall_on_another_input) {
    cr_assert(mkdir("out", 0700) == 0 && symlink("../b.pfm", "out/a.png") == 0);
    write_scene("a.pfm", 4, 4);
    write_scene("b.pfm", 4, 4);
    assert_says(run(2, "tonemap a.pfm b.pfm -o out/")->err, "overwrite the input b.pfm");
}

Test(batch, a_folder_that_cannot_be_made_is_named) {
    write_scene("a.pfm", 4, 4);
    assert_says(run(1, "tonemap a.pfm -o a.pfm/out/")->err, "a.pfm/out/");
}

// Worked on one after another, the second picture would never appear.
Test(batch, a_slow_input_does_not_hold_up_the_next) {
    cr_assert(mkfifo("slow", 0600) == 0);
    write_scene("quick", 4, 4);
    pid_t process = start("tonemap slow quick -o out/ --threads 1");
    await_file(process, "out/quick.png");
    write_scene("slow", 4, 4);
    cr_assert(finish(process)->status == 0);
    cr_assert(exists("out/slow.png"));
}
