// What the protocol needs of whatever computes: a runtime, or the simulator's model of one. No call
// waits. Ranges of indices are whole blocks.
#ifndef CLV_ENGINE_H
#define CLV_ENGINE_H

#include "work.pb-c.h"
#include <cleave/ledger.h>
#include <cleave/monitor.h>
#include <cleave/recruit.h>

// The end of a run.
typedef struct clv_outcome {
    cleave_status status;
    const char *why;          // it failed
    double seconds_per_index; // of compute, on all devices together; 0 if unknown

    // From malloc: the windows of the job's outputs in turn, for all the indices that `run` was
    // given, and then a byte for each of their blocks with the device that computed it.
    void *memory;
} clv_outcome;

typedef struct clv_recall {
    uint64_t buffer;
    cleave_range bytes;
    void *into;
    void *token;
} clv_recall;

typedef struct clv_engine {
    void *self;
    unsigned width;  // how many blocks it computes at once
    double slowdown; // seconds that a second of CPU time costs it; 1 without a limit

    // The ledgers of its own tasks. These mean what their namesakes in <cleave/ledger.h> do, and
    // `results` is laid out as in clv_outcome, without the outputs that are kept.
    void (*describe)(void *self, void *task, cleave_ledger_info *info);
    cleave_status (*claim)(void *self, void *task, cleave_range within, size_t wanted,
                           cleave_range *indices);
    cleave_status (*read)(void *self, void *task, unsigned arg, cleave_range indices,
                          cleave_range bytes, void *into);
    cleave_status (*peek)(void *self, void *task, unsigned arg, cleave_range bytes, void *into);
    cleave_status (*commit)(void *self, void *task, cleave_range indices, const void *results,
                            cleave_ranges *taken);
    void (*give_back)(void *self, void *task, cleave_range indices);
    void (*fail)(void *self, void *task, cleave_status status, const char *why);
    void (*release)(void *self, void *task);

    // The first run of `within` that other nodes keep of a resident buffer. False if there is none.
    bool (*find_kept)(void *self, uint64_t buffer, cleave_range within, cleave_range *found);
    void (*recalled)(void *self, void *token, cleave_status status);

    // Whether it has the job's kernels. If not, it says why.
    bool (*accepts)(void *self, const Clv__Job *job, char *why, size_t why_size);

    // Where to cut `indices` so that the part from there on has `share` of their cost.
    size_t (*cut)(void *self, const Clv__Job *job, cleave_range indices, double share);

    // Copies of other nodes' buffers. `write` takes ownership of `data`, which is from malloc, and
    // is ordered after earlier runs and before later ones.
    void *(*mirror)(void *self, size_t size);
    bool (*write)(void *self, void *mirror, cleave_range bytes, void *data);
    void (*discard)(void *self, void *mirror);

    // Starts `indices` on one mirror for each of the job's buffers (null for a reduction's), and
    // returns a handle. clv_protocol_ran() follows with `token`, unless the handle is null, or is
    // cancelled first. Either of those ends the handle. `job` lasts only for the call. A `slowed`
    // run takes twice as long.
    void *(*run)(void *self, const Clv__Job *job, void *const *mirrors, cleave_range indices,
                 bool slowed, void *token);
    void (*cancel)(void *self, void *run);

    // How many of a run's indices have not started. `shorten` takes those at its end out of it, but
    // never its first block, and returns them. It takes none while the run waits for a write.
    size_t (*unstarted)(void *self, void *run);
    cleave_range (*shorten)(void *self, void *run);

    // Sets the amounts of free memory and of OpenCL devices. Only one that `finds_devices` may
    // wait.
    void (*appraise)(void *self, bool finds_devices, double amounts[CLEAVE_RESOURCES]);

    // Measures its speed, before `slowdown`, in a few milliseconds.
    double (*time_speed)(void *self);

    // As cleave_devices_in_use().
    unsigned (*list_devices)(void *self, cleave_device_brief *devices);
} clv_engine;

#endif
