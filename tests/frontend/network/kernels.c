// --kernels, and kernels that differ between nodes.
#include "results.h"

#include <cleave/node.h>
#include <unistd.h>

NetworkSuite(kernels);

static void assert_refused(const char *library, const char *words) {
    const outcome *done = run(1, "node " MEMBER " --kernels '%s'", library);
    assert_says(done->err, library);
    assert_says(done->err, words);
    cr_assert_str_empty(done->out);
}

Test(kernels, a_bad_library_is_named_with_its_fault) {
    write_text("letter.so", "Dear reader,");
    assert_refused("lost.so", "No such file");
    assert_refused("letter.so", "too short");
    assert_refused(LIBRARIES "libunlisted.so", "does not export");
    assert_refused(LIBRARIES "libempty.so", "empty");
    assert_refused(LIBRARIES "libunversioned.so", "version above 0");
}

Test(kernels, a_node_with_another_version_takes_no_part_and_says_so) {
    hide_drivers();
    cr_assert(symlink(LIBRARIES "librevised.so", "mine.so") == 0);
    node revised = start_node("revised", NULL, "--kernels mine.so");
    pid_t origin =
        launch("nice -19 '" EXAMPLE_PROGRAM "'", "key 127.0.0.1:0 %s 1000000000", revised.address);
    await_complaint(origin, "revised takes no part");
    assert_says(peek(origin)->err, "version");
    await_complaint(revised.process, "primes_count");
    assert_says(peek(revised.process)->err, "version");
}

static cleave_status fail(const cleave_piece *piece) {
    (void)piece;
    return CLEAVE_KERNEL_FAILED;
}

Test(kernels, the_report_says_why_a_node_declined) {
    static const cleave_kernel impostor = {
        .name = "mandelbrot_f64_count", .version = 2, .host = fail};
    cleave_runtime *runtime = NULL;
    cleave_node *old = NULL;
    cleave_group group;
    const cleave_node_desc desc = {.group = &group,
                                   .listen = "127.0.0.1:0",
                                   .name = "old",
                                   .kernels = (const cleave_kernel *[]){&impostor, NULL}};
    cr_assert(!cleave_runtime_create(&(cleave_runtime_desc){.devices = "host"}, &runtime) &&
              !cleave_group_load(runtime, "key", &group) &&
              !cleave_node_create(runtime, &desc, &old));
    cleave_node_info info;
    cleave_node_describe(old, &info);

    const outcome *done =
        run(0, PICTURE " " MEMBER " -o a.pgm --join %s --cpu-limit 20", info.address);
    assert_says(done->err, "old takes no part");
    json_t *report = json_of(done);
    assert_idle(report, "old", "version");
    assert_same_picture("a.pgm", report);
    cr_assert(indices_of(report, "old") == 0);
    cleave_node_destroy(old);
    cleave_runtime_destroy(runtime);
}
