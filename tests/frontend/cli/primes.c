// cleave mersenne and cleave factor
#include "files.h"
#include "program.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

ProgramSuite(primes);

Test(primes, mersenne_prints_the_exponents_alone) {
    cr_assert_str_eq(run(0, "mersenne 3000 4000")->out, "3217\n");
    int exponent = 0;
    unpack(json_of(run(0, "mersenne 2 2 --json --devices host")), "{s:{s:[i!]}}", "result",
           "exponents", &exponent);
    cr_assert_eq(exponent, 2);
}

Test(primes, mersenne_names_what_is_wrong) {
    assert_says(run(2, "mersenne 9 3")->err, "FROM, 9, is more than TO, 3");
    assert_says(run(2, "mersenne 2 136279841")->err, "from 0 to 10000000");
    write_text("libgmp.so.10", "");
    setenv("LD_LIBRARY_PATH", ".", 1);
    assert_says(run(1, "mersenne 2 100")->err, "libgmp10");
}

Test(primes, factor_names_bad_words_and_goes_on) {
    const outcome *done = run(1, "factor 0 1 +5 -5 ' 0012\r' 18446744073709551616 '' '1 000' + 7+ "
                                 "'\033[2J' 18446744073709551615 184467440737095516150");
    cr_assert_str_eq(done->out, "0:\n1:\n5: 5\n12: 2 2 3\n"
                                "18446744073709551615: 3 5 17 257 641 65537 6700417\n");
    static const char *const named[] = {
        "'-5'",       "'18446744073709551616'", "''", "'1 000'", "'+'", "'7+'",
        "'\\x1B[2J'", "'184467440737095516150'"};
    for (size_t i = 0; i < sizeof named / sizeof *named; i++) {
        assert_says(done->err, named[i]);
    }
}

static void check_text(const char *bytes, size_t size) {
    FILE *file = fopen("in", "w");
    cr_assert(file && fwrite(bytes, size, 1, file) == 1 && fclose(file) == 0);
    const outcome *done = run(1, "factor <in");
    cr_assert_str_eq(done->out, "12: 2 2 3\n7: 7\n9: 3 3\n");
    assert_says(done->err, "line 3: 'x' is not");
}
#define CHECK_TEXT(literal) check_text(literal, sizeof(literal) - 1)

Test(primes, factor_reads_text_however_it_was_saved) {
    CHECK_TEXT("\357\273\27712\t7 \r\n\r\nx\r\n\357\273\2779");
    CHECK_TEXT("\377\376"
               "1\0"
               "2\0 \0"
               "7\0\n\0\n\0x\0\r\0\n\0"
               "9\0");
    CHECK_TEXT("\376\377\0"
               "1\0"
               "2\0 \0"
               "7\0\n\0\n\0x\0\r\0\n\0"
               "9");
    cr_assert_str_empty(run(0, "factor")->out);
    assert_says(run(1, "factor <.")->err, "cannot read standard input");
    assert_says(run(1, "factor 6 >/dev/full")->err, "cannot write");
}

// Words straddle the reads, and the first is longer than one.
Test(primes, factor_prints_what_coreutils_does_over_several_batches) {
    cr_assert_eq(system("{ printf %070000d 0; seq 110000; } >in && factor <in >expected"), 0);
    run(0, "factor <in >out");
    cr_assert_eq(system("cmp expected out"), 0);
}

Test(primes, factor_answers_while_its_input_is_open) {
    cr_assert_eq(mkfifo("in", 0600), 0);
    const pid_t process = start("factor --json --devices host <in");
    const int in = open("in", O_WRONLY);
    cr_assert_eq(write(in, "6\n18446744", 10), 10);
    while (!strstr(peek(process)->out, "\"3\"")) {
        assert_running(process);
        usleep(1000);
    }
    cr_assert(write(in, "073709551557", 12) == 12 && close(in) == 0);
    const char *first = NULL, *prime = NULL;
    int count = 0, indices = 0;
    unpack(json_of(finish(process)), "{s:{s:[{s:s}, {s:[s!]}!], s:i}, s:[{s:i}]}", "result",
           "numbers", "number", &first, "factors", &prime, "count", &count, "workers", "indices",
           &indices);
    cr_assert(count == 2 && indices == 2 && strcmp(first, "6") == 0);
    cr_assert_str_eq(prime, "18446744073709551557");
}

// The signal comes while the program waits for room in the pipe, in the middle of a line.
Test(primes, factor_ends_its_line_when_interrupted) {
    cr_assert_eq(system("yes 12 | head -n 20000 >in && mkfifo out"), 0);
    const pid_t process = start("factor <in >out");
    FILE *out = fopen("out", "r");
    cr_assert(out && ungetc(fgetc(out), out) == '1' && kill(process, SIGINT) == 0);
    usleep(20000);
    for (char line[16]; fgets(line, sizeof line, out);) {
        if (strcmp(line, "12: 2 2 3\n") != 0) {
            cr_assert_fail("printed '%s'", line);
        }
    }
    fclose(out);
    finish(process);
}
