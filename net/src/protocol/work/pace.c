#include "protocol/work/pace.h"

#include "protocol/work/stash.h"

#define SMOOTHING_SECONDS 1.0

const clv_bite *clv_first_running(const clv_borrowed *borrowed) {
    const clv_bite *bite = TAILQ_FIRST(&borrowed->bites);
    while (bite && bite->stage != CLV_BITE_RUNNING) {
        bite = TAILQ_NEXT(bite, link);
    }
    return bite;
}

// Bites run in turn, so one has had the engine only since the one before it ended.
double clv_bite_began_at(const clv_protocol *protocol, const clv_bite *bite) {
    return fmax(bite->started_at, protocol->work->freed_at);
}

// Fewer blocks than workers take no less time than as many.
double clv_bite_weight(const clv_protocol *protocol, const clv_bite *bite) {
    return fmax((double)clv_span(bite->indices),
                (double)bite->borrowed->job->block * protocol->engine.width);
}

static double seconds_per_byte(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    const clv_channel *channel = clv_table_find(&protocol->work->channels, borrowed->origin);
    return channel ? 1 / channel->bandwidth : 0;
}

double clv_input_pace(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    const double bytes =
        borrowed->source_count > 0 ? 0 : borrowed->traffic.input * clv_stash_travelled(borrowed);
    return bytes * (1 - borrowed->inputs.saving) * seconds_per_byte(protocol, borrowed);
}

double clv_transfer_pace(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    const double bytes = borrowed->traffic.output * (1 - borrowed->outputs.saving);
    return clv_input_pace(protocol, borrowed) + bytes * seconds_per_byte(protocol, borrowed);
}

double clv_sending_seconds(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    const clv_channel *channel = clv_table_find(&protocol->work->channels, borrowed->origin);
    double bytes = channel ? (double)channel->unanswered : 0;
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        const double indices = bite->stage == CLV_BITE_DONE ? (double)clv_span(bite->indices) : 0;
        bytes += indices * borrowed->traffic.output * (1 - borrowed->outputs.saving);
    }
    return bytes * seconds_per_byte(protocol, borrowed);
}

// The same kernel may cost a thousand times more, or less, a few indices on. So the more of the
// running bite has started, the more its own pace counts.
static double compute_pace(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    const clv_bite *bite = clv_first_running(borrowed);
    if (!bite) {
        return borrowed->pace;
    }
    const double spent = protocol->now - clv_bite_began_at(protocol, bite);
    const double started = (double)(clv_span(bite->indices) - bite->unstarted);
    const double round = (double)borrowed->job->block * protocol->engine.width;
    const double at_most = started > round ? spent / (started - round) : INFINITY;
    return fmax(fmin(borrowed->pace, fmax(at_most, borrowed->pace / 4)),
                spent / fmax(started + round, 2 * round));
}

double clv_bites_pace(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    return fmax(compute_pace(protocol, borrowed), clv_transfer_pace(protocol, borrowed));
}

// What is under way in the running bite is taken to be half done, unless the clock says more is
// left.
static double seconds_left(const clv_protocol *protocol, const clv_bite *bite, double pace) {
    const double round = (double)bite->borrowed->job->block * protocol->engine.width;
    const double by_clock = clv_bite_weight(protocol, bite) * pace -
                            (protocol->now - clv_bite_began_at(protocol, bite));
    const double unstarted = (double)bite->unstarted * pace;
    return by_clock > unstarted ? fmin(by_clock, unstarted + round * pace)
                                : unstarted + fmin((unstarted - by_clock) / 2, round * pace / 2);
}

double clv_bites_seconds(const clv_protocol *protocol, const clv_borrowed *borrowed,
                         double *first) {
    const clv_bite *running = clv_first_running(borrowed);
    const double pace = clv_bites_pace(protocol, borrowed);
    double seconds = 0;
    double soonest = INFINITY;
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        if (bite->stage != CLV_BITE_DONE) {
            seconds += bite == running ? seconds_left(protocol, bite, pace)
                                       : (double)clv_span(bite->indices) * pace;
            soonest = fmin(soonest, seconds);
        }
    }
    if (first) {
        *first = fmin(soonest, seconds);
    }
    return seconds;
}

// The engine knows what its devices could do, and the clock what other work has left of that.
void clv_pace_learn(clv_protocol *protocol, const clv_bite *bite, double engine_pace) {
    clv_borrowed *borrowed = bite->borrowed;
    const double elapsed = protocol->now - clv_bite_began_at(protocol, bite);
    borrowed->pace = fmax(fmax(elapsed / clv_bite_weight(protocol, bite), engine_pace), 1e-12);
    borrowed->is_measured = true;
    const double indices = (double)clv_span(bite->indices);
    const double decay = exp(-indices * borrowed->pace / SMOOTHING_SECONDS);
    clv_speed *speed = clv_speed_of(protocol, borrowed->job->signature);
    *speed = (clv_speed){.signature = speed->signature,
                         .job = borrowed->job->id,
                         .seconds = speed->seconds * decay + indices * borrowed->pace,
                         .indices = speed->indices * decay + indices,
                         .transfer = clv_transfer_pace(protocol, borrowed),
                         .noted_at = protocol->now};
    protocol->work->freed_at = protocol->now;
}

clv_speed *clv_speed_of(const clv_protocol *protocol, uint64_t signature) {
    clv_speed *speeds = protocol->work->speeds;
    clv_speed *oldest = speeds;
    for (clv_speed *speed = speeds; speed < speeds + CLV_PACES; speed++) {
        if (speed->signature == signature) {
            return speed;
        }
        oldest = speed->noted_at < oldest->noted_at ? speed : oldest;
    }
    *oldest = (clv_speed){.signature = signature, .noted_at = protocol->now};
    return oldest;
}
