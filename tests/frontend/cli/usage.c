// The command line itself: help, the ways to write options, and mistakes.
#include "files.h"
#include "program.h"

ProgramSuite(usage);

Test(usage, version_goes_to_standard_output) {
    const outcome *done = run(0, "--version");
    assert_says(done->out, "cleave 0.");
    cr_assert_str_empty(done->err);
}

Test(usage, every_command_has_help_with_examples) {
    const char *const names[] = {"devices", "tonemap", "mandelbrot", "group", "node",
                                 "resume",  "status",  "store",      "plan",  NULL};
    for (const char *const *name = names; *name; name++) {
        assert_says(run(0, "--help")->out, *name);
        assert_says(run(0, "help %s", *name)->out, "Usage: cleave ");
        assert_says(run(0, "%s -h", *name)->out, "Examples:\n  cleave ");
    }
}

Test(usage, no_command_gives_the_overview_as_an_error) {
    const outcome *done = run(2, " ");
    assert_says(done->err, "Commands:");
    cr_assert_str_empty(done->out);
}

Test(usage, options_may_come_anywhere_and_in_any_form) {
    write_scene("in.pfm", 5, 3);
    write_scene("-dash.pfm", 5, 3);
    run(0, "--threads 1 -o a.ppm tonemap in.pfm");
    run(0, "tonemap --output=b.ppm in.pfm --key=0.3");
    run(0, "tonemap -oc.ppm -- -dash.pfm");
    run(0, "-o d.ppm mandelbrot --center -0.74,0.13 --size=3x2");
    cr_assert(exists("a.ppm") && exists("b.ppm") && exists("c.ppm") && exists("d.ppm"));
}

static const struct mistake {
    const char *line, *message;
} mistakes[] = {
    {"paint", "unknown command 'paint'"},
    {"--frob", "unknown option '--frob'"},
    {"devices extra", "unexpected operand 'extra'"},
    {"devices --json=yes", "--json takes no value"},
    {"mandelbrot", "needs -o"},
    {"mandelbrot -o", "needs a value"},
    {"mandelbrot -o a.gif", "'a.gif' does not end in"},
    {"mandelbrot -o a.png --key 1", "unknown option '--key'"},
    {"mandelbrot -o a.png --helpers 2", "--helpers needs --group"},
    {"mandelbrot -o a.png --policy mps", "--policy needs --helpers"},
    {"mandelbrot -o a.png --require colour=red", "unknown key 'colour'"},
    {"mandelbrot -o a.png --require memory", "'memory' is not KEY=VALUE"},
    {"mandelbrot -o a.png --require cores=2,memory=2X", "'2X' is not a size"},
    {"mandelbrot -o a.png --require memory=2", "'2' is not a size"},
    {"mandelbrot -o a.png --threads 0", "--threads: '0' is not a whole number from 1 to 1024"},
    {"mandelbrot -o a.png --threads 2x", "--threads: '2x'"},
    {"mandelbrot -o a.png --threads ' 2'", "--threads: ' 2'"},
    {"mandelbrot -o a.png --threads=", "--threads needs a value"},
    {"mandelbrot -o a.png --repeat -1", "--repeat: '-1'"},
    {"mandelbrot -o a.png --repeat 18446744073709551617", "--repeat: '18446744073709551617'"},
    {"mandelbrot -o a.png --iterations 1.5", "--iterations: '1.5'"},
    {"mandelbrot -o a.pgm --iterations 65536", "65535"},
    {"mandelbrot -o a.jpg --size 70000x1", "JPEG"},
    {"mandelbrot -o a.png --cpu-limit 101", "--cpu-limit: '101' is not a number from 0.1 to 100"},
    {"mandelbrot -o a.png --span nan", "--span: 'nan'"},
    {"mandelbrot -o a.png --span 1e999", "--span: '1e999'"},
    {"mandelbrot -o a.png --span 0", "--span: '0'"},
    {"mandelbrot -o a.png --size 64", "--size: '64'"},
    {"mandelbrot -o a.png --size 0x10", "--size: '0x10'"},
    {"mandelbrot -o a.png --size 65536x65536", "1073741824"},
    {"mandelbrot -o a.png --center 1", "--center: '1'"},
    {"mandelbrot -o a.png --center 1,2,3", "--center: '1,2,3'"},
    {"mandelbrot -o a.png --precision half", "'half' is not one of double|float"},
    {"mandelbrot -o a.png --scheduler best", "'best' is not one of adaptive|"},
    {"mandelbrot -o a.png --devices toaster", "toaster"},
    {"mandelbrot -o a.png --owners b.pgm", "--owners: 'b.pgm'"},
    {"mandelbrot -o a.png --owners ./a.png", "clash"},
    {"tonemap -o a.png", "usage: cleave tonemap IN..."},
    {"tonemap in.hdr", "needs -o"},
    {"tonemap in.hdr -o a.pgm", "'a.pgm' does not end in"},
    {"tonemap in.hdr more.hdr -o a.png", "several inputs"},
    {"tonemap in.hdr -o a.png --format jpg", "--format"},
    {"tonemap in.hdr -o a.png --gamma 0", "--gamma: '0' is not a number from 0.1 to 10"},
    {"group new", "usage: cleave group new FILE"},
    {"group old key", "unknown action 'old'"},
    {"node", "needs --group"},
    {"node --group key --wait-for 1", "unknown option '--wait-for'"},
    {"node --group key --cell-size 65", "--cell-size: '65'"},
    {"node --group key --quota 1G", "--quota needs --state"},
    {"node --group key --state s --quota 0", "--quota: '0' is not a size"},
    {"node --group key --state s --quota 5X", "--quota: '5X'"},
    {"store cp a b", "unknown action 'cp'"},
    {"store put a", "usage: cleave store put LOCAL NAME"},
    {"store ls --copies 2", "--copies is for put and rm"},
    {"store get a - --json", "cannot both go to standard output"},
    {"store ls --group key", "--join ADDR:PORT or --discover"},
    {"mandelbrot -o a.png --state s", "--state needs --group"},
    {"status --group key", "--join ADDR:PORT or --discover"},
    {"status --join 127.0.0.1:1", "needs --group"},
    {"mandelbrot -o a.png --join 127.0.0.1:1", "--join needs --group"},
    {"mandelbrot -o a.png --wait-for 2", "--wait-for needs --group"},
    {"mandelbrot -o a.png --name desk", "--name needs --group"},
    {"tonemap in.hdr -o a.png --eager", "--eager needs --group"},
    {"tonemap in.hdr -o a.png --group key", "--group needs --join"},
};

Test(usage, a_mistake_is_named_and_nothing_is_done) {
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const outcome *done = run(2, "%s", mistakes[i].line);
        assert_says(done->err, mistakes[i].message);
        cr_assert_str_empty(done->out);
    }
    cr_assert(count_files(".") == 0);
}

Test(usage, a_failed_write_to_standard_output_is_an_error) {
    assert_says(run(1, "--version >/dev/full")->err, "standard output");
    assert_says(run(1, "mandelbrot --size 4x4 -o a.png --json >/dev/full")->err, "No space");
}
