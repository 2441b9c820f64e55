// cleave run, cleave key, --sign and --trust, with the Monte Carlo example.
#include "results.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

NetworkSuite(shipping);

enum { INDICES = 3000, DARTS = 500 };
#define PI "run '" EXAMPLES "monte_carlo/pi.cl' pi --count 3000 uint:7 uint:500 --json "
#define JOIN "--group key --listen 127.0.0.1:0 --wait-for 3 --join %s"
#define LENDER "--devices opencl0 "

static void read_words(const char *path, void *words, size_t size) {
    FILE *file = fopen(path, "rbe");
    cr_assert(file && fread(words, size, 1, file) == 1 && fgetc(file) == EOF, "%s", path);
    fclose(file);
}

// Philox-2x32-10, as its paper has it.
static uint64_t philox(uint32_t key, uint32_t left, uint32_t right) {
    for (int round = 0; round < 10; round++, key += 0x9E3779B9) {
        const uint64_t product = UINT64_C(0xD256D193) * left;
        left = (uint32_t)(product >> 32) ^ key ^ right;
        right = (uint32_t)product;
    }
    return (uint64_t)left << 32 | right;
}

static void assert_hits(const char *path) {
    static uint32_t hits[INDICES];
    read_words(path, hits, sizeof hits);
    double total = 0;
    for (uint32_t i = 0; i < INDICES; i++) {
        uint32_t expected = 0;
        for (uint32_t dart = 0; dart < DARTS; dart++) {
            const uint64_t point = philox(7, i, dart), x = point >> 32, y = point & UINT32_MAX;
            expected += (x * x >> 32) + (y * y >> 32) <= UINT32_MAX;
        }
        cr_assert(hits[i] == expected, "%s: index %u has %u, not %u", path, i, hits[i], expected);
        total += expected;
    }
    cr_assert(fabs(4 * total / INDICES / DARTS - M_PI) < 0.005);
}

Test(shipping, monte_carlo_is_the_same_alone_and_on_three_nodes) {
    cr_assert(philox(0, 0, 0) == UINT64_C(0xff1dae596cd10df2)); // Random123's known answer
    run(0, PI "out:uint:alone.bin");
    assert_hits("alone.bin");
    run(0, PI "out:uint:hundreds.bin --local 100 --scheduler weighted");
    assert_hits("hundreds.bin");

    char digits[65];
    cr_assert(sscanf(run(0, "key new me")->out, "%64s", digits) == 1);
    char options[128];
    snprintf(options, sizeof options, LENDER "--trust %s", digits);
    const node first = start_node("first", NULL, LENDER "--trust me.pub");
    start_node("second", &first, options);
    start_node("third", &first, LENDER "--trust me.pub");

    // The origin has no OpenCL. The others may finish without a node that is still building.
    hide_drivers();
    bool all_took_part = false;
    for (int tries = 0; tries < 50 && !all_took_part; tries++) {
        const json_t *report =
            json_of(run(0, PI "out:uint:shared.bin --sign me --repeat 2 " JOIN, first.address));
        assert_hits("shared.bin");
        cr_assert(indices_of(report, NULL) == 2LL * INDICES);
        all_took_part = indices_of(report, "first") > 0 && indices_of(report, "second") > 0 &&
                        indices_of(report, "third") > 0;
    }
    cr_assert(all_took_part);

    cr_assert(sscanf(run(0, "key new other")->out, "%64s", digits) == 1);
    assert_says(run(1, PI "out:4:none.bin --sign other " JOIN, first.address)->err, digits);
    assert_says(run(1, PI "out:4:none.bin " JOIN, first.address)->err,
                "second takes no part: the kernel pi is unsigned");
    assert_says(run(1, PI "out:uint:none.bin")->err, "no OpenCL device");
    cr_assert(!exists("none.bin"));
}

Test(shipping, a_key_is_private_never_overwritten_and_never_mistaken) {
    run(0, "key new me");
    struct stat status;
    cr_assert(stat("me", &status) == 0 && (status.st_mode & 077) == 0);
    assert_says(run(1, "key new me")->err, "already exists");
    write_text("you.pub", "mine");
    assert_says(run(1, "key new you")->err, "you.pub already exists");
    cr_assert(!exists("you"));
    assert_says(run(1, "node " MEMBER " --trust me")->err, "is a secret key");
    assert_says(run(1, "node " MEMBER " --trust key")->err, "not a public key file");
    assert_says(run(1, "node " MEMBER " --trust 12ab")->err, "has 4 digits");
    run(2, PI "out:4:me --sign me");
    assert_says(run(1, PI "out:4:a.bin --sign me.pub")->err, "not a secret key file");
}

// It builds a program in a tenth of PoCL's time.
static void use_oclgrind(void) {
    setenv("OCL_ICD_VENDORS", TEST_OCLGRIND_ICD, 1);
}

#define AXPY "run a.cl axpy -n 4 "
static const struct {
    int status;
    const char *line, *words;
} mistakes[] = {
    {2, "run a.cl axpy 2", "needs --count"},
    {1, "run lost.cl axpy -n 4", "lost.cl: cannot read: No such file"},
    {1, "run a.cl other -n 4", "no __kernel named other"},
    {2, AXPY "2", "takes 4 arguments, but is given 1; they are int a, char2 b"},
    {2, AXPY "float:2 1,2 in:x out:int:z", "'float:2' does not fit 'int a'"},
    {2, AXPY "2.5 1,2 in:x out:int:z", "'2.5' is not a number of the type int"},
    {2, AXPY "2 char2:1,128 in:x out:int:z", "not 2 numbers of the type char"},
    {2, AXPY "2 1,2 3 out:int:z", "takes a file"},
    {2, AXPY "2 1,2 out:1:w out:int:z", "it is const"},
    {2, AXPY "2 1,2 in:x out:6:z", "whole number"},
    {2, AXPY "2 1,2 in:x out:z", "out:SIZE:FILE"},
    {2, AXPY "2 1,2 in:x out:int:x", "x"},
    {2, AXPY "2 1,2 in:x out:int:lib/inner.h", "would overwrite the input lib/inner.h"},
    {1, AXPY "2 1,2 in:2:x out:int:z", "x has 4 bytes, but 'in:2:x' needs 8"},
    {1, AXPY "2 1,2 in:lost out:int:z", "lost: cannot read"},
    {1, AXPY "2 1,2 in:x out:int:z --build-options -DMORE", "cannot include lost.h"},
};

Test(shipping, arguments_and_includes_work_and_each_mistake_is_named) {
    cr_assert(mkdir("lib", 0700) == 0);
    write_text("lib/outer.h", "#pragma once\n#include \"inner.h\"\n#include \"outer.h\"");
    write_text("lib/inner.h", "int times(int a, int x) { return a * x; } // not get_group_id");
    write_text("a.cl",
               "\xEF\xBB\xBF#include \"lib/outer.h\" /* twice:\r\n"
               "#include \"in a comment\" */\r\n"
               "#include \"lib/outer.h\"\r\n"
               "#ifdef MORE\r\n#include \"lost.h\"\r\n#endif\r\n"
               "#ifdef WRONG\r\nwrong;\r\n#endif\r\n"
               "kernel void axpy(int a, char2 b, global const uchar *x, global int *z) {\r\n"
               "    size_t i = get_global_id(0);\r\n"
               "    if (i != 2) z[i] += times(a, x[i]) + b.x * b.y;\r\n}");
    write_text("x", "\1\2\3\4");
    assert_says(run(1, AXPY "--build-options -DWRONG")->err, "a.cl:8:");
    use_oclgrind(); // which heeds no #line
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        assert_says(run(mistakes[i].status, "%s", mistakes[i].line)->err, mistakes[i].words);
    }
    cr_assert(!exists("z"));
    assert_says(run(0, AXPY "-10 char2:-128,2 in:uchar:x out:int:z --repeat 2")->out,
                "z: 16 bytes");
    int32_t z[4];
    read_words("z", z, sizeof z);
    cr_assert(z[0] == -266 && z[1] == -276 && z[2] == 0 && z[3] == -296);
}

Test(shipping, a_use_of_the_range_is_seen_in_options_and_in_a_header_after_a_comment) {
    use_oclgrind();
    write_text("h.h", "#define N get_global_size(0)\n");
    write_text("n.cl", "#ifndef N\n/* a\n */ /* b */ #include \"h.h\"\n#endif\n"
                       "kernel void n(global uint *o) { o[get_global_id(0)] = N; }");
    write_text("o.cl", "kernel void n(global uint *o) { o[get_global_id(0)] = N; }");
    assert_says(run(0, "run n.cl n -n 500 out:uint:a")->err, "runs uncut");
    assert_says(
        run(0, "run o.cl n -n 500 out:uint:b --build-options '-D N=get_global_size(0)'")->err,
        "runs uncut");
    uint32_t a[500], b[500];
    read_words("a", a, sizeof a);
    read_words("b", b, sizeof b);
    for (size_t i = 0; i < 500; i++) {
        cr_assert(a[i] == 500 && b[i] == 500);
    }
}

Test(shipping, a_kernel_that_uses_its_range_is_cut_only_on_request_and_then_sees_all_of_it) {
    use_oclgrind();
    write_text("g.cl", "kernel void g(local uint *shared, global uint *sums) {\n"
                       "    shared[get_local_id(0)] = get_global_size(0) + get_num_groups(0);\n"
                       "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                       "    if (get_local_id(0) == 0)\n"
                       "        sums[get_group_id(0)] = shared[3] + get_group_id(0);\n}");
#define GROUPS "run g.cl g -n 256 local:4xuint "
    assert_says(run(2, GROUPS "out:uint/4:a")->err, "--local N");
    assert_says(run(0, GROUPS "out:uint/4:a --local 4")->err, "runs uncut");
    run(0, "key new me");
    const node helper = start_node("helper", NULL, LENDER "--trust me.pub");
    run(0, GROUPS "out:uint/4:b --local 4 --cut --sign me " MEMBER " --join %s", helper.address);
    uint32_t uncut[64], cut[64];
    read_words("a", uncut, sizeof uncut);
    read_words("b", cut, sizeof cut);
    for (uint32_t i = 0; i < 64; i++) {
        cr_assert(uncut[i] == 256 + 64 + i && cut[i] == uncut[i], "group %u has %u", i, cut[i]);
    }
}
