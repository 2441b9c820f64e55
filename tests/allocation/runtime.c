#include "fixtures/errand.h"
#include "turns.h"

static test_rig *rig;

static cleave_status errand(void) {
    return run_errand(rig, &(cleave_runtime_desc){.cache_dir = TEST_CACHE_DIR "/cleave"});
}

static void refuse_on(const char *setup, bool lasting) {
    rig = rig_create(setup);
    refuse_each_in_turn(errand, lasting);
    rig_close(rig);
}

Test(runtime, fails_once_on_the_host) {
    refuse_on("host2", false);
}

Test(runtime, fails_for_good_on_the_host) {
    refuse_on("host2", true);
}

Test(runtime, fails_once_on_a_device) {
    refuse_on("oclgrind", false);
}

Test(runtime, fails_for_good_on_a_device) {
    refuse_on("oclgrind", true);
}
