// A small world with tasks and calls on the store under way, and the script that a fuzzer's input
// is read as.
#ifndef FUZZ_STAGE_H
#define FUZZ_STAGE_H

#include "sim/sim.h"

enum { STAGE_NODES = 4 };

enum action {
    ACT_FRAME, // `node` receives the cue's bytes from `other`
    ACT_WAIT,  // for 256 * `node` + `other` milliseconds
    ACT_BROKEN,
    ACT_UNREACHABLE,
    ACT_FOUND,
    ACT_SURVEY,
    ACT_LEAVE,
    ACT_UNPLUG,
    ACT_RESTART,
    ACT_FREEZE, // or thaw, if `other` is odd
    ACT_BAR,
    ACT_CANCEL,
    ACT_RECRUIT, // and submit a task for the team
    ACTIONS
};

// A script is any number of these, each followed by its bytes.
struct cue {
    uint8_t action, node, other;
    uint8_t size[2]; // little-endian
};

struct stage {
    clv_sim *sim;
    clv_sim_task *tasks[2];
    double closes_at;
};

// The same world every time, but for the `tap` and `user` of `desc`.
struct stage stage_open(clv_sim_desc desc);

void stage_play(struct stage *stage, const uint8_t *script, size_t size);

// Lets the world run on a little, ends it, and aborts if a rule was broken.
void stage_close(struct stage *stage);

struct cue cue_of(enum action action, unsigned node, unsigned other, size_t size);

// Reads the cue at `*at`, and moves past its bytes, of which there are `*bytes`. False at the end.
bool cue_read(const uint8_t *script, size_t size, size_t *at, struct cue *cue, size_t *bytes);

#endif
