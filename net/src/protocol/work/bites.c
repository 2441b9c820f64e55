// Borrowed ranges go to the engine a bite at a time, so that results stream and the rest can still
// be lent on.
#include "protocol/work/pace.h"
#include "protocol/work/resident.h"
#include <stdlib.h>

#define SHORTEST_BITE 0.01
#define LONGEST_BITE 0.4
#define OVERDUE 1.25 // times its predicted length
#define SHORTEST_WAIT 1e-3
enum { MOST_UNDER_WAY = 3, LARGEST_BITE = 16 << 20 };

static size_t spare_in(const clv_bite *bite) {
    const size_t beyond_first =
        clv_span(bite->indices) - MIN(clv_span(bite->indices), (size_t)bite->borrowed->job->block);
    return bite->stage == CLV_BITE_RUNNING ? MIN(bite->unstarted, beyond_first) : 0;
}

size_t clv_bites_spare(const clv_borrowed *borrowed, cleave_range *last) {
    size_t spare = 0;
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        if (spare_in(bite) > 0) {
            spare += spare_in(bite);
            *last = (cleave_range){bite->indices.end - spare_in(bite), bite->indices.end};
        }
    }
    return spare;
}

void clv_bites_look(clv_protocol *protocol) {
    const clv_borrowed *borrowed = NULL;
    TAILQ_FOREACH (borrowed, &protocol->work->borrowed, link) {
        clv_bite *bite = NULL;
        TAILQ_FOREACH (bite, &borrowed->bites, link) {
            if (bite->stage == CLV_BITE_RUNNING && bite->unstarted > 0) {
                bite->unstarted = protocol->engine.unstarted(protocol->engine.self, bite->run);
            }
        }
    }
}

// What a run has written in place is no longer the origin's input.
static void outdate_outputs(const clv_bite *bite) {
    const clv_borrowed *borrowed = bite->borrowed;
    const Clv__Job *job = borrowed->job;
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (arg->kind == CLEAVE_ARG_SLICE && (arg->mode & CLEAVE_WRITE)) {
            clv_mirror_outdate(borrowed->mirrors[arg->buffer],
                               clv_job_output(job, arg, bite->indices));
        }
    }
}

void clv_bite_drop(clv_protocol *protocol, clv_bite *bite) {
    if (bite->stage == CLV_BITE_RUNNING) {
        protocol->engine.cancel(protocol->engine.self, bite->run);
        outdate_outputs(bite);
    }
    TAILQ_REMOVE(&bite->borrowed->bites, bite, link);
    free(bite->results);
    free(bite);
}

void clv_work_ran(clv_protocol *protocol, void *token, const clv_outcome *outcome) {
    clv_bite *bite = token;
    clv_borrowed *borrowed = bite->borrowed;
    bite->stage = CLV_BITE_DONE;
    bite->results = outcome->memory;
    outdate_outputs(bite);
    if (outcome->status) {
        clv_borrowed_fail(protocol, borrowed, outcome->status, outcome->why);
    } else if (!clv_keeper_store(protocol, bite)) {
        clv_borrowed_fail(protocol, borrowed, CLEAVE_NO_MEMORY, NULL);
    } else {
        clv_pace_learn(protocol, bite, outcome->seconds_per_index);
    }
}

static bool start(clv_protocol *protocol, clv_bite *bite) {
    const clv_borrowed *borrowed = bite->borrowed;
    void *mirrors[CLEAVE_MAX_STEPS * CLEAVE_MAX_ARGS];
    for (size_t i = 0; i < borrowed->job->n_buffers; i++) {
        mirrors[i] = borrowed->mirrors[i] ? borrowed->mirrors[i]->handle : NULL;
    }
    const bool slowed =
        clv_lending_to(protocol, borrowed->origin, borrowed->job) == CLEAVE_LENDING_SLOWED;
    bite->run = protocol->engine.run(protocol->engine.self, borrowed->job, mirrors, bite->indices,
                                     slowed, bite);
    bite->stage = bite->run ? CLV_BITE_RUNNING : CLV_BITE_FETCHING;
    bite->started_at = protocol->now;
    bite->unstarted = clv_span(bite->indices);
    return bite->run;
}

static void shorten(clv_protocol *protocol, clv_bite *bite) {
    if (spare_in(bite) > 0 && cleave_ranges_reserve(&bite->borrowed->waiting)) {
        const cleave_range rest = protocol->engine.shorten(protocol->engine.self, bite->run);
        bite->indices.end -= clv_span(rest);
        bite->unstarted -= MIN(clv_span(rest), bite->unstarted);
        cleave_ranges_add(&bite->borrowed->waiting, rest);
    }
}

void clv_bites_shorten(clv_protocol *protocol, clv_borrowed *borrowed) {
    clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        shorten(protocol, bite);
    }
}

// The origin has been promised results by now.
static void shorten_if_overdue(clv_protocol *protocol, clv_bite *bite) {
    const double expected = clv_bite_weight(protocol, bite) * bite->borrowed->pace;
    if (spare_in(bite) > 0 && clv_is_due(protocol, clv_bite_began_at(protocol, bite) +
                                                       OVERDUE * expected + SHORTEST_BITE)) {
        shorten(protocol, bite);
    }
}

// Where transfers matter, bites shrink toward the end, so that those overlap with computing.
static size_t bite_size(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    const double pace = clv_bites_pace(protocol, borrowed);
    const double backlog = (double)clv_set_size(&borrowed->waiting) * pace;
    const double share = 20 * clv_transfer_pace(protocol, borrowed) > pace ? 0.25 : 1;
    const double seconds = fmin(fmax(borrowed->is_measured ? backlog * share : 0, SHORTEST_BITE),
                                fmax(LONGEST_BITE, borrowed->interval));
    const Clv__Job *job = borrowed->job;
    const cleave_range first = {0, (size_t)MIN(job->block, job->count)};
    const double block = (double)job->block;
    const double bytes =
        (double)clv_job_output_size(job, first, true) + borrowed->traffic.input * block;
    const double blocks = fmin(seconds / pace / block + 0.5, LARGEST_BITE / fmax(bytes, 1));
    return (size_t)fmin(fmax(floor(blocks), 1) * block, (double)job->count);
}

typedef struct load {
    unsigned bites;
    size_t blocks;
    double seconds;
} load;

// How long before the engine is free the next bite should be under way: for its inputs to arrive,
// and for the workers that end first to have something to go on with.
static double lead_for(const clv_protocol *protocol, const clv_borrowed *borrowed, size_t size) {
    const unsigned width = protocol->engine.width;
    const double tail =
        width > 1 ? (double)borrowed->job->block * width * borrowed->pace + 2e-3 : 0;
    const double fetch =
        2 * (clv_tree_round_trip(protocol) + (double)size * clv_input_pace(protocol, borrowed));
    return tail + (borrowed->traffic.input > 0 ? fetch : 0);
}

static bool wants_a_bite(clv_protocol *protocol, const clv_borrowed *borrowed, load busy,
                         size_t size) {
    size_t unsent = 0;
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        unsent += bite->stage == CLV_BITE_DONE;
    }
    const unsigned width = protocol->engine.width;
    if (borrowed->waiting.count == 0 || unsent > width + 1) {
        return false;
    }
    const double lead = lead_for(protocol, borrowed, size);
    const double wait = busy.seconds - lead; // it stands still while inputs are on their way
    return busy.blocks < width ||
           (lead > 0 && busy.bites < MOST_UNDER_WAY &&
            (wait < SHORTEST_WAIT || clv_is_due(protocol, protocol->now + wait)));
}

static void plan(clv_protocol *protocol, clv_borrowed *borrowed, load *busy) {
    for (size_t size;
         size = bite_size(protocol, borrowed), wants_a_bite(protocol, borrowed, *busy, size);) {
        clv_bite *bite = malloc(sizeof *bite);
        if (!bite) {
            return;
        }
        cleave_range indices = cleave_ranges_first(&borrowed->waiting);
        indices.end = indices.begin + MIN(size, clv_span(indices));
        cleave_ranges_remove(&borrowed->waiting, indices);
        *bite = (clv_bite){.borrowed = borrowed, .planned = indices, .indices = indices};
        TAILQ_INSERT_TAIL(&borrowed->bites, bite, link);
        busy->bites++;
        busy->blocks += clv_job_blocks(borrowed->job, indices);
        busy->seconds += (double)clv_span(indices) * clv_bites_pace(protocol, borrowed);
    }
}

static load survey(clv_protocol *protocol) {
    load busy = {0};
    const clv_borrowed *borrowed = NULL;
    TAILQ_FOREACH (borrowed, &protocol->work->borrowed, link) {
        clv_bite *bite = NULL;
        TAILQ_FOREACH (bite, &borrowed->bites, link) {
            if (bite->stage == CLV_BITE_RUNNING) {
                shorten_if_overdue(protocol, bite);
            }
            if (bite->stage != CLV_BITE_DONE) {
                busy.bites++;
                busy.blocks += clv_job_blocks(borrowed->job, bite->indices);
            }
        }
        busy.seconds += clv_bites_seconds(protocol, borrowed, NULL);
    }
    return busy;
}

static bool start_ready(clv_protocol *protocol, clv_borrowed *borrowed) {
    clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        if (bite->stage == CLV_BITE_FETCHING && clv_fetch_is_done(bite)) {
            if (!start(protocol, bite)) {
                return false;
            }
            shorten_if_overdue(protocol, bite); // for the tick at which it would be
        }
    }
    return true;
}

// What a paused or busy engine leaves lying has to go back, since no range of a job with resident
// inputs is repeated, not even one that reads none of them.
static bool is_starved(clv_protocol *protocol, const clv_borrowed *borrowed) {
    const clv_bite *bite = clv_first_running(borrowed);
    return bite && clv_is_due(protocol, clv_bite_began_at(protocol, bite) + protocol->timeout) &&
           protocol->engine.unstarted(protocol->engine.self, bite->run) > 0;
}

void clv_bites_tick(clv_protocol *protocol) {
    clv_bites_look(protocol);
    load busy = survey(protocol);
    for (clv_borrowed *borrowed = TAILQ_FIRST(&protocol->work->borrowed), *next; borrowed;
         borrowed = next) {
        next = TAILQ_NEXT(borrowed, link);
        if (borrowed->waiting.count > 0) {
            plan(protocol, borrowed, &busy);
        }
        if (!start_ready(protocol, borrowed)) {
            clv_borrowed_fail(protocol, borrowed, CLEAVE_NO_MEMORY, NULL);
        } else if (is_starved(protocol, borrowed)) {
            clv_borrowed_return(protocol, borrowed);
        }
    }
}
