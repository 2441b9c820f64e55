// cleave mersenne
#include "base/console.h"
#include "harness/workload.h"
#include "options/command.h"
#include "options/values.h"

#include <cleave/buffer.h>
#include <cleave/primes.h>
#include <inttypes.h>

static cleave_status submit(cleave_runtime *runtime, const void *desc, cleave_task **task) {
    return cleave_mersenne(runtime, desc, task);
}

static bool tell(workload *work, json_t *result, const cleave_mersenne_desc *desc) {
    void *verdicts = NULL;
    if (!engine_check(work->runtime,
                      cleave_buffer_acquire(desc->verdicts, CLEAVE_ALL, CLEAVE_READ, &verdicts))) {
        return false;
    }
    json_t *exponents = json_array();
    for (uint32_t p = desc->from; p <= desc->to; p++) {
        if (((const uint8_t *)verdicts)[desc->to - p]) {
            json_array_append_new(exponents, json_integer(p));
            if (!wants_json) {
                say("%" PRIu32, p);
            }
        }
    }
    json_object_update_new(result, json_pack("{s:i, s:i, s:o}", "from", (int)desc->from, "to",
                                             (int)desc->to, "exponents", exponents));
    return engine_check(work->runtime, cleave_buffer_release(desc->verdicts, CLEAVE_ALL));
}

static bool search(workload *work, json_t *result, void *user) {
    cleave_mersenne_desc *desc = user;
    desc->durable = durable_id();
    const size_t count = desc->to - desc->from + 1;
    const bool succeeded =
        engine_check(work->runtime, cleave_buffer_create(work->runtime, count, &desc->verdicts)) &&
        engine_check(work->runtime, workload_compute(work, submit, desc)) &&
        tell(work, result, desc);
    cleave_buffer_destroy(desc->verdicts);
    return succeeded;
}

static bool parse_exponent(const char *name, const char *text, unsigned *exponent) {
    return parse_count(&(option){name, .target = exponent, .max = CLEAVE_MERSENNE_MAX_EXPONENT},
                       text);
}

static int run(const char *const *operands, size_t count) {
    (void)count;
    unsigned from = 0, to = 0;
    if (!parse_exponent("FROM", operands[0], &from) || !parse_exponent("TO", operands[1], &to)) {
        return EXIT_USAGE;
    }
    if (from > to) {
        complain("FROM, %u, is more than TO, %u", from, to);
        return EXIT_USAGE;
    }
    return workload_run(&(workload_desc){
        .name = "mersenne",
        .kernels = (const char *[]){"mersenne", NULL},
        .computations = 1,
        .prints_data = true,
        .run = search,
        .user = &(cleave_mersenne_desc){.from = from, .to = to},
    });
}

const command mersenne_command = {
    .name = "mersenne",
    .synopsis = "FROM TO [OPTION...]",
    .summary = "Search for Mersenne primes",
    .details = "Prints each exponent p from FROM to TO for which 2^p - 1 is prime, once all are\n"
               "tested. Doubling TO takes about ten times as long.\n",
    .examples = "mersenne 3000 4000\n"
                "mersenne 2 25000 --group home.key --discover\n",
    .options = {WORKLOAD_OPTIONS},
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
