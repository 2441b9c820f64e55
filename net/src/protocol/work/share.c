#include "protocol/work/share.h"

#include "protocol/work/channel.h"
#include "protocol/work/costs.h"
#include "protocol/work/digests.h"

#define LARGEST_SHARE 0.9 // a speed measured on cheap indices may be wrong by any factor

void clv_send_loan(clv_protocol *protocol, clv_way way, Clv__Loan *loan) {
    loan->onward = way.by ? way.to : 0;
    CLV_SEND(protocol, way.by ? way.by : way.to, LOAN, loan, loan);
}

clv_bid clv_bid_of(const clv_protocol *protocol, const Clv__Ask *ask, const Clv__Job *job,
                   double pace) {
    const bool is_self = ask->asker->id == protocol->id;
    const double trip =
        is_self ? 0 : fmax(clv_sane(ask->round_trip), clv_tree_round_trip(protocol));
    const double measured = is_self ? 0 : clv_sane(ask->bandwidth);
    const double bandwidth = measured > 0 ? measured : cleave_assumed_bandwidth(trip);
    const clv_traffic traffic = clv_digests_traffic(protocol, job, ask->asker->id);
    clv_bid bid = {.pace = clv_pace_over_link(pace, traffic.input + traffic.output, bandwidth),
                   .width = MIN(MAX(ask->width, 1), CLEAVE_MAX_THREADS)};
    double setup = traffic.whole / bandwidth;
    for (size_t i = 0; i < ask->n_paces; i++) {
        const Clv__Pace *known = ask->paces[i];
        if (known->signature == job->signature && !bid.is_known) {
            bid.declines |= known->seconds_per_index < 0;
            bid.is_known = clv_sane(known->seconds_per_index) > 0;
            bid.pace = bid.is_known ? known->seconds_per_index : bid.pace;
            setup = known->job == job->id ? 0 : setup;
        }
    }
    setup += is_self ? 0 : traffic.source / bandwidth;
    // The loan's way there, and the fetch, overlap what the asker still has to do.
    const double trips = !bid.is_known ? CLV_TRIPS_FOR_A_PROBE : traffic.input > 0 ? 1.5 : 0.5;
    bid.delay = fmax(clv_sane(ask->backlog), trips * trip + setup) + trip / 2;
    return bid;
}

// Fewer blocks than there are workers take as long as one block on one worker.
static double seconds_for(const Clv__Job *job, size_t indices, unsigned width, double pace) {
    return indices ? fmax((double)indices, (double)job->block * width) * pace : 0;
}

double clv_bid_seconds(const clv_bid *bid, const Clv__Job *job, size_t indices) {
    return bid->delay + seconds_for(job, indices, bid->width, bid->pace);
}

static double toll_of(const clv_protocol *protocol) {
    return protocol->engine.slowdown / protocol->engine.width;
}

// What lending an index saves the lender.
static double saving_of(const clv_protocol *protocol, const clv_stock *stock) {
    const clv_traffic traffic = clv_job_traffic(stock->job);
    const double bytes = stock->is_own ? traffic.input + traffic.output : 0;
    return clv_saved_by_lending(stock->pace, bytes, toll_of(protocol));
}

static double end_with(const clv_protocol *protocol, const clv_stock *stock, const clv_bid *bid,
                       size_t lent) {
    const double here = stock->ahead + seconds_for(stock->job, stock->size - lent,
                                                   protocol->engine.width, stock->pace);
    return lent ? fmax(here, clv_bid_seconds(bid, stock->job, lent)) : here;
}

// The share with which both would end together, to the block. 0 if that is no sooner.
static size_t level_share(const clv_protocol *protocol, const clv_stock *stock,
                          const clv_bid *bid) {
    const size_t block = (size_t)stock->job->block;
    const double alone = end_with(protocol, stock, bid, 0);
    const double size = (double)stock->size;
    const double level = clv_level(alone, stock->pace, bid->delay, bid->pace);
    const double most = stock->ahead > size * stock->pace ? size : LARGEST_SHARE * size;
    const size_t fewer = (size_t)fmin(fmax(level, 0), most) / block * block;
    const size_t more = MIN(fewer + block, stock->size);
    const size_t share =
        end_with(protocol, stock, bid, more) < end_with(protocol, stock, bid, fewer) ? more : fewer;
    const double overhead = toll_of(protocol) * CLV_SECONDS_PER_LOAN;
    const bool pays = end_with(protocol, stock, bid, share) + overhead < alone &&
                      (double)share * saving_of(protocol, stock) > overhead;
    return pays ? share : 0;
}

// Rounds to whole blocks at the end of `last`, of which there is at least one.
static size_t whole_blocks(const clv_stock *stock, size_t share) {
    const size_t block = (size_t)stock->job->block;
    const size_t kept = clv_span(stock->last) - MIN(MAX(share, 1), clv_span(stock->last));
    return clv_span(stock->last) - kept / block * block;
}

size_t clv_share(clv_protocol *protocol, const clv_stock *stock, const Clv__Ask *ask) {
    const clv_bid bid = clv_bid_of(protocol, ask, stock->job, stock->pace);
    if (bid.declines || stock->size == 0) {
        return 0;
    }
    if (stock->is_eager) {
        return whole_blocks(stock, stock->size / 2);
    }
    size_t share = level_share(protocol, stock, &bid);
    if (share == 0) {
        return 0;
    }
    if (!bid.is_known || stock->is_guess) {
        const double probe =
            fmax(fmax(CLV_PROBE_SECONDS, CLV_TRIPS_TO_BE_FOUND * clv_tree_round_trip(protocol)) /
                     bid.pace,
                 (double)stock->job->block * bid.width);
        return whole_blocks(stock, (size_t)fmin(probe, (double)share));
    }
    if (share < clv_span(stock->last)) {
        const clv_engine *engine = &protocol->engine;
        const size_t cut = engine->cut(engine->self, stock->job, stock->last,
                                       (double)share / (double)clv_span(stock->last));
        share = stock->last.end - MIN(cut, stock->last.end);
    }
    return whole_blocks(stock, share);
}

double clv_stock_supply(const clv_protocol *protocol, const clv_stock *stock, bool is_shared) {
    if (stock->size == 0) {
        return 0;
    }
    const double backlog = stock->ahead + (double)stock->size * stock->pace;
    if (stock->is_eager) {
        return fmax(backlog, 1);
    }
    const bool is_worth_it =
        clv_is_worth_offering(backlog, stock->pace, saving_of(protocol, stock),
                              clv_tree_round_trip(protocol), toll_of(protocol), is_shared);
    return is_worth_it ? backlog : 0;
}
