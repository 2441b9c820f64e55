// Who computed what, gathered from the runtime's events.
#ifndef CLI_TALLY_H
#define CLI_TALLY_H

#include <cleave/runtime.h>
#include <stdatomic.h>

typedef struct tally {
    const char *const *kernels; // the names that count, ending with null
    _Atomic uint64_t indices[CLEAVE_MAX_DEVICES];
    uint8_t *owners; // optional: for each index, the device that last computed it
} tally;

// For cleave_runtime_desc.observe, with a tally as `user`.
void tally_observe(void *user, const cleave_event *event);

// The colour that stands for a device in a picture of owners, as 0xRRGGBB.
uint32_t owner_color(unsigned device);

#endif
