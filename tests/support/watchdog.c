// Ends a test that hangs. Criterion's own --timeout applies only to tests that declare one.
#include <stdlib.h>
#include <unistd.h>

enum { WATCHDOG_SECONDS = 120 };

__attribute__((constructor)) static void arm_watchdog(void) {
    if (getenv("BXFI_MAP")) { // set by Criterion's sandbox, in the process of a single test
        alarm(WATCHDOG_SECONDS);
    }
}
