#include "commands.h"
#include "sim/dice.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void report_failure(const struct options *options, uint64_t seed, const char *failure,
                           json_t *failures) {
    char replay[96];
    snprintf(replay, sizeof replay, "cleave-sim %s --seed %" PRIu64 "%s --verbose",
             options->command, seed, options->no_tasks ? " --no-tasks" : "");
    json_array_append_new(failures, json_pack("{sI ss ss}", "seed", (json_int_t)seed, "invariant",
                                              failure, "replay", replay));
    if (!options->json) {
        printf("seed %" PRIu64 " breaks %s\n  replay: %s\n", seed, failure, replay);
        fflush(stdout);
    }
}

int run_faults(const struct options *options) {
    clv_sim_desc desc = {.trace = options->verbose ? print_line : NULL,
                         .user = options->json ? stderr : stdout};
    json_t *failures = json_array();
    clv_sim_totals all = {0};
    double seconds = 0;
    for (uint64_t i = 0; i < options->seeds; i++) {
        desc.seed = options->first_seed + i;
        clv_sim *sim = options->play(&desc, options);
        if (clv_sim_failure(sim)) {
            report_failure(options, desc.seed, clv_sim_failure(sim), failures);
        }
        const clv_sim_totals totals = clv_sim_total(sim);
        all.frames += totals.frames;
        all.bytes += totals.bytes;
        all.handovers += totals.handovers;
        all.digest = clv_dice_mix(all.digest ^ totals.digest);
        seconds += clv_sim_now(sim);
        clv_sim_destroy(sim);
    }

    const uint64_t failed = json_array_size(failures);
    char digest[17];
    snprintf(digest, sizeof digest, "%016" PRIx64, all.digest);
    if (options->json) {
        print_json(json_pack("{sI sI sI sf sI sI sI ss sO}", "seeds", (json_int_t)options->seeds,
                             "passed", (json_int_t)(options->seeds - failed), "failed",
                             (json_int_t)failed, "seconds", seconds, "frames",
                             (json_int_t)all.frames, "bytes", (json_int_t)all.bytes, "handovers",
                             (json_int_t)all.handovers, "digest", digest, "failures", failures));
    } else {
        printf("%" PRIu64 " of %" PRIu64 " seeds passed: %.0f virtual seconds, %" PRIu64
               " frames, %.1f MB, %" PRIu64 " handovers, digest %s\n",
               options->seeds - failed, options->seeds, seconds, all.frames,
               (double)all.bytes / 1e6, all.handovers, digest);
    }
    json_decref(failures);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
