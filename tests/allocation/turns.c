#include "turns.h"

#include "support/scarcity.h"

static uint64_t digests[16];
static size_t checks; // in this run
static long request;  // that it refuses; 0 for none

void assert_as_unhindered(const void *bytes, size_t size) {
    uint64_t digest = size;
    for (size_t i = 0; i < size; i++) {
        digest = (digest ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3U;
    }
    cr_assert_lt(checks, COUNT_OF(digests));
    cr_assert(!request || digests[checks] == digest, "request %ld: result %zu is wrong", request,
              checks);
    digests[checks++] = digest;
}

cleave_status check_buffer(cleave_buffer *buffer) {
    void *bytes = NULL;
    const cleave_status status = cleave_buffer_acquire(buffer, CLEAVE_ALL, CLEAVE_READ, &bytes);
    if (status) {
        return status;
    }
    assert_as_unhindered(bytes, cleave_buffer_size(buffer));
    return cleave_buffer_release(buffer, CLEAVE_ALL);
}

// Returns the number of runs that failed.
static long refuse(errand_fn *errand, long first, long stride) {
    cr_assert_eq(errand(), CLEAVE_OK);
    long failures = 0;
    request = first;
    do {
        refused = false;
        checks = 0;
        countdown = request;
        const cleave_status status = errand();
        cr_assert(refused || status == CLEAVE_OK);
        cr_assert(status != CLEAVE_INVALID && status != CLEAVE_KERNEL_FAILED &&
                      status != CLEAVE_BAD_FILE,
                  "request %ld: %s", request, cleave_status_text(status));
        failures += status != CLEAVE_OK;
        request += stride;
    } while (refused);
    countdown = 0;
    return failures;
}

void refuse_each_in_turn(errand_fn *errand, bool lasting) {
    for_good = lasting;
    cr_assert_gt(refuse(errand, 1, 1), 5);
}

void refuse_some_in_turn(errand_fn *errand, long first, long stride) {
    refuse(errand, first, stride);
    cr_assert_gt(request, first + 5 * stride);
}
