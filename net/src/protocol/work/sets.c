#include "protocol/work/sets.h"

void clv_set_unite(cleave_ranges *set, const cleave_ranges *other) {
    CLV_EACH_RUN (run, other, CLEAVE_ALL) {
        cleave_ranges_add(set, run);
    }
}

void clv_set_subtract(cleave_ranges *set, const cleave_ranges *other) {
    CLV_EACH_RUN (run, other, CLEAVE_ALL) {
        cleave_ranges_remove(set, run);
    }
}

void clv_set_intersect(cleave_ranges *set, const cleave_ranges *other) {
    cleave_ranges both = {0};
    CLV_EACH_RUN (run, set, CLEAVE_ALL) {
        CLV_EACH_RUN (common, other, run) {
            cleave_ranges_add(&both, common);
        }
    }
    cleave_ranges_clear(set);
    *set = both;
}

size_t clv_set_pack(const cleave_ranges *set, uint64_t numbers[2 * CLV_MOST_RANGES]) {
    size_t count = 0;
    CLV_EACH_RUN (run, set, CLEAVE_ALL) {
        if (count / 2 < CLV_MOST_RANGES) {
            numbers[count++] = run.begin;
            numbers[count++] = run.end;
        }
    }
    return count;
}

bool clv_set_unpack(cleave_ranges *set, const Clv__Job *job, const uint64_t *numbers,
                    size_t count) {
    bool sound = count % 2 == 0 && count / 2 <= CLV_MOST_RANGES;
    for (size_t i = 0; i < count && sound; i += 2) {
        if ((sound = clv_job_has_blocks(job, numbers[i], numbers[i + 1]))) {
            cleave_ranges_add(set, (cleave_range){(size_t)numbers[i], (size_t)numbers[i + 1]});
        }
    }
    return sound;
}
