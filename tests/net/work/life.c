// Life that loses a keeper at a chosen step.
#include "fixtures/crew.h"

#include <cleave/kernels.h>
#include <cleave/life.h>

enum { WIDTH = 1000, HEIGHT = 1024, WORDS = 32 * HEIGHT, HALO = 32 };

typedef struct mishap {
    crew *team;
    uint64_t saved, resumed; // the snapshot when the helper froze, and the step after the loss
} mishap;

// The helper freezes between two snapshots, with rows of the latest pass. The run ends with the
// next snapshot.
static cleave_status freeze_a_keeper(void *user, const cleave_life_progress *progress) {
    mishap *self = user;
    crew_traffic(self->team); // which waits until the last commits are counted
    const bool keeps = atomic_exchange(&self->team->committed, 0) > 0;
    if (!self->saved && keeps && progress->saved > 0 && progress->steps > progress->saved) {
        self->saved = progress->saved;
        crew_freeze(self->team->helpers);
    } else if (progress->losses > 0 && !self->resumed) {
        self->resumed = progress->steps;
    }
    return self->saved && progress->saved > self->saved ? CLEAVE_CANCELLED : CLEAVE_OK;
}

// Replicators keep any error for ever.
static cleave_life_grid sow(test_rig *rig, uint32_t words[WORDS]) {
    for (uint32_t i = 0; i < WORDS; i++) {
        words[i] = cleave_random(1, i, 0) >> (32 - WIDTH % 32);
    }
    cleave_life_grid grid = {NULL, WIDTH, HEIGHT, {0x0AA, 0x155}};
    assert_ok(rig, cleave_buffer_wrap(rig->runtime, words, WORDS * sizeof *words, &grid.cells));
    return grid;
}

Test(life, a_loss_goes_back_to_the_latest_snapshot, .timeout = 60) {
    static uint32_t shared[WORDS], alone[WORDS];
    mishap self = {
        .team = crew_open((crew_desc){cleave_builtin_kernels(), .helpers = 1, .setup = "host1"})};
    test_rig *rig = self.team->origin.rig;
    cleave_life_grid grid = sow(rig, shared);
    const cleave_life_desc desc = {&grid,           UINT64_MAX, HALO, 3 * (uint64_t)HALO,
                                   freeze_a_keeper, &self};
    cleave_life_progress progress;
    assert_status(rig, cleave_life_run(rig->runtime, &desc, &progress), CLEAVE_CANCELLED);
    cr_assert(progress.losses == 1 && self.resumed == self.saved);
    crew_close(self.team);

    rig = rig_open("host1", NULL);
    grid = sow(rig, alone);
    assert_ok(rig, cleave_life_run(rig->runtime,
                                   &(cleave_life_desc){&grid, .steps = progress.saved}, NULL));
    rig_close(rig);
    cr_assert_arr_eq(shared, alone, sizeof alone);
}
