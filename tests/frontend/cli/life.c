#include "files.h"
#include "program.h"

ProgramSuite(life);

#define GLIDER "x = 3, y = 3, rule = B3/S23:T8,6\nbo$2bo$3o!\n"

Test(life, a_glider_moves_as_far_however_often_that_is_computed) {
    char text[128];
    write_text("in.rle", GLIDER);
    json_int_t population = 0;
    unpack(json_of(run(0, "life in.rle --steps 4 --repeat 3 -o out.RLE --json")), "{s:{s:I}}",
           "result", "population", &population);
    cr_assert_eq(population, 5);
    read_text("out.RLE", text, sizeof text);
    cr_assert_str_eq(text, "x = 8, y = 6, rule = B3/S23:T8,6\n3$5bo$6bo$4b3o!\n");
    assert_says(run(0, "life in.rle --steps 1 --rule Seeds --size 9x9 -o out.png")->out,
                "population 5 after 1 step of B2/S on 9x9");
    cr_assert(exists("out.png"));
}

Test(life, mistakes_are_named_and_write_nothing) {
    write_text("in.rle", GLIDER);
    assert_says(run(2, "life in.rle")->err, "--steps");
    assert_says(run(2, "life in.rle --steps 1 -o out.txt")->err, ".rle or .png");
    assert_says(run(2, "life in.rle --steps 1 -o in.rle")->err, "in.rle");
    assert_says(run(2, "life in.rle --steps 1 --durable")->err, "cannot go with life");
    assert_says(run(1, "life in.rle --steps 1 --size 2x9 -o out.rle")->err,
                "in.rle: the pattern is 3x3, which is larger than the 2x9 grid");
    cr_assert(!exists("out.rle"));
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) // they multiply the memory
Test(life, an_endless_pattern_is_refused) {
    assert_says(run(1, "life /dev/zero --steps 1")->err, "File too large");
}
#endif
