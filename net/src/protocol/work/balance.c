// Rows pass from the origin to a keeper by the rule that lends any work. This is the way back: a
// keeper that ends after the origin, job upon job, is left out of some of its rows, which the
// origin then computes or lends to another.
#include "protocol/work/resident.h"

// The first job on new rows is late for their transfer, and any one may be by chance.
enum { LATE_JOBS = 3, JOBS_BARRED = 16, MOST_DOUBLINGS = 10 };
#define LEAST_SAVING 0.1 // of a job's time

typedef struct laggard {
    clv_entry entry;
    unsigned late_jobs; // in a row
    double excess;      // the fewest indices that any of those found too many
    size_t to_shed;     // indices, at the next placing
    unsigned sheddings;
    double barred_until; // from new rows, lest they go to and fro
} laggard;

typedef struct race {
    double rows, seconds;           // of the keeper
    double home_seconds, home_pace; // of the origin
} race;

static double end_after(const race *job, double moved) {
    return fmax(job->seconds * (1 - moved / job->rows), job->home_seconds + moved * job->home_pace);
}

// The whole blocks without which the keeper would end with the origin. 0 if that saves little.
static double excess_of(const race *job, double block) {
    const double level =
        (job->seconds - job->home_seconds) / (job->seconds / job->rows + job->home_pace);
    const double fewer = floor(fmax(level, 0) / block) * block;
    const double more = fmin(fewer + block, job->rows);
    const double moved = end_after(job, more) < end_after(job, fewer) ? more : fewer;
    return end_after(job, moved) < (1 - LEAST_SAVING) * job->seconds ? moved : 0;
}

static void note_excess(clv_protocol *protocol, clv_id keeper, const race *job, double excess) {
    clv_table *laggards = &protocol->work->laggards;
    laggard *known = clv_table_find(laggards, keeper);
    if (!known && !(excess > 0 && (known = clv_table_add(laggards, keeper, sizeof *known)))) {
        return;
    }
    known->excess = known->late_jobs > 0 ? fmin(known->excess, excess) : excess;
    known->late_jobs = excess > 0 ? known->late_jobs + 1 : 0;
    if (known->late_jobs == LATE_JOBS) {
        known->late_jobs = 0;
        known->to_shed = (size_t)known->excess;
        known->barred_until =
            protocol->now + ldexp(JOBS_BARRED * job->seconds, (int)known->sheddings);
        known->sheddings = MIN(known->sheddings + 1, MOST_DOUBLINGS);
    }
}

// Those that have no rows here, and have served their time, start afresh after a while.
static void pardon(clv_protocol *protocol, const clv_own *own) {
    clv_table *laggards = &protocol->work->laggards;
    for (size_t i = laggards->count; i-- > 0;) {
        laggard *known = clv_table_at(laggards, i);
        if (!clv_table_find(&own->helpers, known->entry.key) &&
            protocol->now > known->barred_until + JOBS_BARRED * protocol->timeout) {
            clv_table_remove(laggards, &known->entry);
        }
    }
}

void clv_balance_review(clv_protocol *protocol, const clv_own *own) {
    const cleave_ledger_info *ledger = &own->ledger;
    if (!own->is_placed || protocol->node.eager || ledger->lend_only ||
        ledger->committed < ledger->count || ledger->seconds_per_index == 0) {
        return;
    }
    size_t at_home = ledger->count;
    for (size_t i = 0; i < own->helpers.count; i++) {
        const clv_helper *helper = clv_table_at(&own->helpers, i);
        at_home -= MIN(helper->delivered, at_home);
    }
    race job = {.home_pace = ledger->seconds_per_index};
    job.home_seconds = (double)at_home * job.home_pace;
    for (size_t i = 0; i < own->helpers.count; i++) {
        const clv_helper *helper = clv_table_at(&own->helpers, i);
        job.rows = (double)helper->delivered;
        job.seconds = helper->busy_seconds;
        const double excess = job.rows > 0 ? excess_of(&job, (double)ledger->block) : 0;
        note_excess(protocol, helper->entry.key, &job, excess);
        job.home_seconds += excess * job.home_pace;
    }
    pardon(protocol, own);
}

// Loans come from the end, so the origin's own rows lie before a keeper's first.
cleave_range clv_balance_trim(clv_protocol *protocol, const Clv__Job *job, clv_id keeper,
                              cleave_range indices) {
    laggard *known = clv_table_find(&protocol->work->laggards, keeper);
    if (known) {
        const size_t shed = MIN(roundup(known->to_shed, (size_t)job->block), clv_span(indices));
        known->to_shed -= MIN(shed, known->to_shed);
        indices.begin += shed;
    }
    return indices;
}

bool clv_balance_admits(const clv_protocol *protocol, const Clv__Job *job, clv_id asker) {
    const laggard *known = clv_table_find(&protocol->work->laggards, asker);
    return !known || protocol->now >= known->barred_until || !clv_job_keeps(job);
}
