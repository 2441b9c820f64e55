// Factoring from file to file, by whole programs.
#include "rows/primes.h"

#include "driver/row.h"
#include "job/child.h"
#include <cleave/kernel.h>
#include <inttypes.h>

static void write_numbers(uint64_t *numbers, size_t count) {
    FILE *file = fopen("numbers", "we");
    for (size_t i = 0; file && i < count; i++) {
        fprintf(file, "%" PRIu64 "\n", numbers[i]);
    }
    if (!file || ferror(file) || fclose(file)) {
        job_fail("cleave-bench: cannot write the numbers");
    }
    free(numbers);
}

static uint32_t prime_from(uint32_t odd) {
    for (uint32_t divisor = 3; divisor <= UINT16_MAX; divisor += 2) {
        if (odd % divisor == 0) {
            odd -= 2;
            divisor = 1;
        }
    }
    return odd;
}

void write_semiprimes(size_t count, uint32_t seed) {
    uint32_t primes[2048];
    for (uint32_t i = 0; i < LENGTH(primes); i++) {
        primes[i] = prime_from(cleave_random(seed, i, 0) | 0x80001001U);
    }
    uint64_t *numbers = job_allocate(count * sizeof *numbers);
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = (uint64_t)primes[cleave_random(seed, i, 1) % LENGTH(primes)] *
                     primes[cleave_random(seed, i, 2) % LENGTH(primes)];
    }
    write_numbers(numbers, count);
}

static void run_program(void *unused) {
    (void)unused;
    struct child program = child_start(
        "%s <numbers >output", job_is("FACTOR", "cleave") ? "cleave factor --threads 1" : "factor");
    if (!child_finish(&program)) {
        job_fail("factor failed; --verbose shows why");
    }
}

static void factor_job(void) {
    job_time(&(struct trial){.run = run_program});
}

static void prepare_random(struct stage *stage) {
    enum { COUNT = 10000 };
    const uint32_t seed = stage->options->seed;
    uint64_t *numbers = job_allocate(COUNT * sizeof *numbers);
    for (uint32_t i = 0; i < COUNT; i++) {
        numbers[i] = (uint64_t)cleave_random(seed, i, 0) << 32 | cleave_random(seed, i, 1);
    }
    write_numbers(numbers, COUNT);
    struct child reference = child_start("factor <numbers >expected");
    if (!child_finish(&reference)) {
        stage->skipped = "coreutils' factor is not installed";
    }
}

const struct row factor = {
    .id = "factor",
    .title = "10,000 random 64-bit numbers on one thread, whole process",
    .settings = "FACTOR=cleave",
    .prepare = prepare_random,
    .job = factor_job,
    .peers = {{"coreutils factor", .settings = "FACTOR=coreutils"}},
    .goal = 2,
};
