// Makes every sanitizer report fail its test, however the test is started. Criterion ignores the
// exit status of a test's process once the test has passed, but it does notice an abort.
#include <stdlib.h>

#define HOOK __attribute__((visibility("default"))) const char *

// LLVM swaps the signal stack of the thread that compiles, and ASan would try to unmap it. The
// leak check crashes on its guess at the thread-local storage of a library opened at run time.
HOOK __asan_default_options(void) {
    return "abort_on_error=1:allocator_may_return_null=1:use_sigaltstack=0:intercept_tls_get_addr="
           "0";
}

HOOK __ubsan_default_options(void) {
    return "abort_on_error=1:print_stacktrace=1";
}

HOOK __lsan_default_options(void) {
    return "print_suppressions=0";
}

// The drivers never free their compilers and device lists. This hides a leaked OpenCL object of
// ours too, which is why every rig counts those through the spy.
HOOK __lsan_default_suppressions(void) {
    return "leak:libpocl\n"
           "leak:liboclgrind\n"
           "leak:libLLVM\n"
           "leak:libclang-cpp\n";
}

HOOK __tsan_default_options(void) {
    return "halt_on_error=1:abort_on_error=1:allocator_may_return_null=1:atexit_sleep_ms=0";
}

#if defined(__SANITIZE_THREAD__) && defined(__x86_64__)
// Criterion's sandbox maps its arena at 0x200000000000 + (rand_r() << 24), and gives up when TSan
// has reserved every address it tries. This steers it to 0x550000000000, which TSan leaves to apps.
__attribute__((visibility("default"))) int rand_r(unsigned *seed) {
    return 0x350000 + (int)(++*seed % 0x4000);
}
#endif
