#include "fixtures/sweep.h"

#include "twins.cl.h"

// Random123's known answers for Threefry-2x32 with 20 rounds.
Test(random, threefry_gives_the_known_answers) {
    static const struct {
        uint32_t counter[2], key[2], answer[2];
    } known[] = {
        {{0, 0}, {0, 0}, {0x6B200159, 0x99BA4EFE}},
        {{0xFFFFFFFF, 0xFFFFFFFF}, {0xFFFFFFFF, 0xFFFFFFFF}, {0x1CB996FC, 0xBB002BE7}},
        {{0x243F6A88, 0x85A308D3}, {0x13198A2E, 0x03707344}, {0xC4923A9C, 0x483DF7A0}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        uint32_t x = known[i].counter[0];
        uint32_t y = known[i].counter[1];
        CLEAVE_THREEFRY(x, y, known[i].key[0], known[i].key[1]);
        cr_assert_eq(x, known[i].answer[0]);
        cr_assert_eq(y, known[i].answer[1]);
#if SIZE_MAX > UINT32_MAX
        const size_t index = (size_t)known[i].key[1] << 32 | known[i].counter[0];
        cr_assert_eq(cleave_random(known[i].key[0], index, known[i].counter[1]), x);
#endif
    }
}

TestOn(ALL_SETUPS, random, every_device_draws_the_same_numbers) {
    const uint32_t seed = 0xC0FFEE;
    const uint32_t draw = 3;
    const size_t count = rig->slow ? 131 : 10007;
    words by_lanes = words_make(rig, WRAPPED, count);
    words one_by_one = words_make(rig, CREATED, count);
    const cleave_task_desc task = {
        .kernel = &twins_draw,
        .count = count,
        .args = {cleave_out_slice(by_lanes.buffer, WORD), cleave_out_slice(one_by_one.buffer, WORD),
                 cleave_value(seed), cleave_value(draw)},
    };
    twins_run(rig, task);
    for (size_t i = 0; i < count; i++) {
        by_lanes.expected[i] = one_by_one.expected[i] = cleave_random(seed, i, draw);
    }
    words_done(&by_lanes);
    words_done(&one_by_one);
}
