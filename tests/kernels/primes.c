#include "primes/kernels.h"
#include "primes/limbs.h"
#include "support/rig.h"

#include <cleave/primes.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static uint64_t draw(uint32_t index) {
    return (uint64_t)cleave_random(8, index, 0) << 32 | cleave_random(8, index, 1);
}

static uint64_t plain_sum(uint64_t a, uint64_t b, uint64_t n) {
    return a >= n - b ? a - (n - b) : a + b;
}

static uint64_t plain_product(uint64_t a, uint64_t b, uint64_t n) {
    if (n <= UINT32_MAX) {
        return a * b % n;
    }
    uint64_t product = 0;
    for (; b > 0; b /= 2, a = plain_sum(a, a, n)) {
        product = b % 2 ? plain_sum(product, a, n) : product;
    }
    return product;
}

static bool is_witness(uint64_t base, uint64_t n) {
    uint64_t power = 1;
    for (int bit = 63 - __builtin_clzll(n); bit > 0; bit--) {
        const uint64_t root = power;
        power = plain_product(root, root, n);
        if (power == 1 && root != 1 && root != n - 1) {
            return true;
        }
        power = n >> bit & 1 ? plain_product(power, base, n) : power;
    }
    return power != 1 && power != n - 1;
}

// Miller and Rabin's test, which these bases make exact for 64 bits.
static bool is_prime(uint64_t n) {
    static const uint64_t bases[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    for (size_t i = 0; i < COUNT_OF(bases) && bases[i] < n; i++) {
        if (n % bases[i] == 0 || is_witness(bases[i], n)) {
            return false;
        }
    }
    return n > 1;
}

static uint64_t prime_below(uint64_t n) {
    while (!is_prime(--n)) {
    }
    return n;
}

static void check_factors(uint64_t n, cleave_factors factors) {
    uint64_t rest = n ? n : 1, last = 0;
    for (uint64_t prime; (prime = cleave_factors_take(&factors)); last = prime) {
        if (prime < last || rest % prime || (prime != last && !is_prime(prime))) {
            cr_assert_fail("%" PRIu64 " is given the factor %" PRIu64, n, prime);
        }
        rest /= prime;
    }
    if (rest != 1) {
        cr_assert_fail("%" PRIu64 " lacks the factor %" PRIu64, n, rest);
    }
}

static void check_numbers(uint64_t *numbers, size_t count) {
    test_rig *rig = rig_open("host2", NULL);
    cleave_factor_desc desc = {.count = count};
    assert_ok(rig,
              cleave_buffer_wrap(rig->runtime, numbers, count * sizeof *numbers, &desc.numbers));
    assert_ok(rig,
              cleave_buffer_create(rig->runtime, count * sizeof(cleave_factors), &desc.factors));
    assert_ok(rig, cleave_factor(rig->runtime, &desc, NULL));
    void *factors = NULL;
    assert_ok(rig, cleave_buffer_acquire(desc.factors, CLEAVE_ALL, CLEAVE_READ, &factors));
    for (size_t i = 0; i < count; i++) {
        check_factors(numbers[i], ((cleave_factors *)factors)[i]);
    }
    assert_ok(rig, cleave_buffer_release(desc.factors, CLEAVE_ALL));
    rig_close(rig);
}

Test(factor, the_least_numbers_the_greatest_and_some_of_each_length) {
    enum { LEAST = 2100, GREATEST = 64, DRAWN = 256 };
    uint64_t numbers[LEAST + GREATEST + DRAWN], *end = numbers;
    for (uint64_t n = -(uint64_t)GREATEST; n != LEAST; n++) {
        *end++ = n;
    }
    for (uint32_t i = 0; i < DRAWN; i++) {
        *end++ = draw(i) >> i % 48;
    }
    check_numbers(numbers, COUNT_OF(numbers));
}

// A square that trial division let through would be taken for a prime.
Test(factor, prime_powers) {
    uint64_t numbers[4096], *end = numbers;
    for (uint64_t p = prime_below(1ULL << 32); p > 2; p = prime_below(p > 2200 ? p - p / 8 : p)) {
        for (uint64_t power = p; power <= UINT64_MAX / p;) {
            *end++ = power *= p;
        }
    }
    *end++ = 1ULL << 63;
    *end++ = 3ULL << 62;
    check_numbers(numbers, (size_t)(end - numbers));
}

Test(factor, products_of_two_to_five_primes_of_one_length) {
    uint64_t numbers[160];
    for (uint32_t i = 0; i < COUNT_OF(numbers); i++) {
        const unsigned parts = i % 2 ? 2 : 2 + i / 2 % 4, bits = i % 2 ? 32 : 12 + i % 5;
        const unsigned length = bits * parts > 64 ? 64 / parts : bits;
        numbers[i] = 1;
        for (unsigned k = 0; k < parts; k++) {
            numbers[i] *= prime_below(draw(5 * i + k) >> (64 - length) | 1ULL << (length - 1));
        }
    }
    numbers[0] = 4294967291ULL * 4294967279;
    check_numbers(numbers, COUNT_OF(numbers));
}

Test(factor, strong_pseudoprimes) {
    uint64_t numbers[64] = {
        3511ULL * 3511,        2251ULL * 11251,  2152302898747, 3474749660383,
        341550071728321,       4759123141,       1122004669633, 3825123056546413051,
        18446744066047760377U, (1ULL << 59) - 1,
    };
    size_t count = 10;
    for (uint64_t p = 3000000019; count < 24; p += 2) {
        const uint64_t n = p * (2 * p - 1);
        if (p % 4 == 1 && is_prime(p) && !is_witness(2, n)) {
            numbers[count++] = n;
        }
    }
    check_numbers(numbers, count);
}

#ifndef TEST_WITHOUT_GMP
static cleave_task *start_search(test_rig *rig, cleave_mersenne_desc *desc) {
    cleave_task *task = NULL;
    assert_ok(rig, cleave_buffer_create(rig->runtime, desc->to - desc->from + 1, &desc->verdicts));
    assert_ok(rig, cleave_mersenne(rig->runtime, desc, &task));
    return task;
}

Test(mersenne, finds_the_known_exponents_one_at_a_time) {
    static const uint32_t known[] = {2,  3,   5,   7,   13,  17,   19,   31,   61,
                                     89, 107, 127, 521, 607, 1279, 2203, 2281, 0};
    test_rig *rig = rig_open("host2", NULL);
    cleave_mersenne_desc desc = {.from = 0, .to = 2281};
    assert_ok(rig, cleave_wait(start_search(rig, &desc)));
    void *verdicts = NULL;
    assert_ok(rig, cleave_buffer_acquire(desc.verdicts, CLEAVE_ALL, CLEAVE_READ, &verdicts));
    const uint32_t *next = known;
    for (uint32_t p = 0; p <= desc.to; p++) {
        cr_assert_eq(((uint8_t *)verdicts)[desc.to - p], p == *next, "2^%u - 1", p);
        next += p == *next;
    }
    assert_ok(rig, cleave_buffer_release(desc.verdicts, CLEAVE_ALL));
    cr_assert_eq(rig->tally[CLEAVE_HOST].pieces, desc.to + 1);
    rig_close(rig);
}

// The sieve alone would take minutes, and the test weeks.
Test(mersenne, is_cancelled_in_mid_test) {
    test_rig *rig = rig_open("host1", NULL);
    cleave_task *task = start_search(rig, &(cleave_mersenne_desc){.from = 6972593, .to = 6972593});
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 100;) {
        usleep(5000);
    }
    cleave_cancel(task);
    assert_status(rig, cleave_wait_for(task, 60), CLEAVE_CANCELLED);
    rig_close(rig);
}

Test(mersenne, refuses_a_wrong_range) {
    test_rig *rig = rig_open("host1", NULL);
    cleave_mersenne_desc desc = {.from = 8, .to = 7};
    assert_fails(rig, cleave_mersenne(rig->runtime, &desc, NULL), CLEAVE_INVALID, "from: 8");
    desc.to = CLEAVE_MERSENNE_MAX_EXPONENT + 1;
    assert_fails(rig, cleave_mersenne(rig->runtime, &desc, NULL), CLEAVE_INVALID, "to: 10000001");
    rig_close(rig);
}

Test(mersenne, half_the_cost_is_in_the_greatest_exponents) {
    uint32_t greatest = 9999;
    const cleave_launch all = {.end = 10000, .count = 10000, .block = 1, .values[1] = &greatest};
    const size_t half = clv_mersenne_kernel.cut(&all, 0.5);
    cr_assert(half > 1500 && half < 2100, "%zu", half);
    cr_assert(clv_mersenne_kernel.cut(&all, 0) == all.end && clv_mersenne_kernel.cut(&all, 1) == 0);
}

static void *refuse_memory(size_t size) {
    cr_assert_fail("GMP asks the heap for %zu bytes", size);
    return NULL;
}

Test(mersenne, large_squares_are_right_and_take_nothing_from_the_heap) {
    static const long sizes[] = {1024, 1025, 2046, 2047, 5001};
    static clv_limb number[5001], square[2 * 5001], expected[2 * 5001];
    clv_gmp gmp;
    cr_assert_null(clv_gmp_open(&gmp));
    void (*use_memory)(void *(*allocate)(size_t), void *reallocate, void *release);
    *(void **)&use_memory = dlsym(dlopen("libgmp.so.10", RTLD_LAZY), "__gmp_set_memory_functions");
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const long size = sizes[i / 2];
        for (uint32_t k = 0; k < size; k++) {
            number[k] = i % 2 ? (clv_limb)draw(k) : ULONG_MAX;
        }
        use_memory(NULL, NULL, NULL);
        gmp.sqr(expected, number, size);
        use_memory(refuse_memory, NULL, NULL);
        clv_limb *scratch = malloc(clv_limbs_scratch(size) * sizeof *scratch + 1);
        clv_limbs_square(&gmp, square, number, size, scratch);
        free(scratch);
        cr_assert_arr_eq(square, expected, 2 * (size_t)size * sizeof *square, "%ld limbs", size);
    }
}
#endif
