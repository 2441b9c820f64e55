// Each allocation and each thread of the runtime's fails in turn. The linker's --wrap sends the
// static library's calls here, and leaves those of Criterion and the drivers alone.
#include "fixtures/errand.h"

#include <errno.h>
#include <stdlib.h>

static atomic_long countdown; // the request that brings this to 0 fails
static atomic_bool for_good;  // and so do all that follow
static atomic_bool refused;

static bool must_refuse(void) {
    const bool refuse = --countdown == 0 || (refused && for_good);
    if (refuse) {
        refused = true;
        errno = ENOMEM;
    }
    return refuse;
}

#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return must_refuse() ? (failure) : __real_##name arguments;                                \
    }

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(int, posix_memalign, ENOMEM, (void **memory, size_t alignment, size_t size),
     (memory, alignment, size))
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument))

static void refuse_each_in_turn(const char *setup, bool lasting) {
    test_rig *rig = rig_create(setup);
    const cleave_runtime_desc desc = {.cache_dir = TEST_CACHE_DIR "/cleave"};
    for_good = lasting;
    long request = 0;
    long failures = 0;
    do {
        refused = false;
        countdown = ++request;
        const cleave_status status = run_errand(rig, &desc);
        cr_assert(refused || status == CLEAVE_OK);
        cr_assert(status != CLEAVE_INVALID && status != CLEAVE_KERNEL_FAILED, "request %ld: %s",
                  request, cleave_status_text(status));
        failures += status != CLEAVE_OK;
    } while (refused);
    countdown = 0;
    cr_assert_gt(failures, 5);
    rig_close(rig);
}

Test(allocation, fails_once_on_the_host) {
    refuse_each_in_turn("host2", false);
}

Test(allocation, fails_for_good_on_the_host) {
    refuse_each_in_turn("host2", true);
}

Test(allocation, fails_once_on_a_device) {
    refuse_each_in_turn("oclgrind", false);
}

Test(allocation, fails_for_good_on_a_device) {
    refuse_each_in_turn("oclgrind", true);
}
