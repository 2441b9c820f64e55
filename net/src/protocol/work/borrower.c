#include "protocol/work/borrower.h"

#include "protocol/work/affinity.h"
#include "protocol/work/broker.h"
#include "protocol/work/pace.h"
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BORROWED = 64, MOST_SOURCES = 4096, LONGEST_REASON = 512, TIMEOUTS_KEPT = 2 };

clv_borrowed *clv_borrower_find(const clv_protocol *protocol, clv_id origin, uint64_t job) {
    clv_borrowed *borrowed = TAILQ_FIRST(&protocol->work->borrowed);
    while (borrowed && (borrowed->origin != origin || borrowed->job->id != job)) {
        borrowed = TAILQ_NEXT(borrowed, link);
    }
    return borrowed;
}

const clv_borrowed *clv_borrower_latest(const clv_protocol *protocol) {
    const clv_borrowed *latest = NULL;
    const clv_borrowed *borrowed = NULL;
    TAILQ_FOREACH (borrowed, &protocol->work->borrowed, link) {
        latest = borrowed->origin != protocol->id ? borrowed : latest;
    }
    return latest;
}

void clv_borrowed_drop(clv_protocol *protocol, clv_borrowed *borrowed) {
    clv_channels_disown(protocol, borrowed, clv_fetch_abandon);
    while (!TAILQ_EMPTY(&borrowed->bites)) {
        clv_bite_drop(protocol, TAILQ_FIRST(&borrowed->bites));
    }
    for (size_t i = 0; i < borrowed->job->n_buffers; i++) {
        clv_mirror_release(protocol, borrowed->mirrors[i]);
    }
    TAILQ_REMOVE(&protocol->work->borrowed, borrowed, link);
    protocol->work->borrowed_count--;
    cleave_ranges_clear(&borrowed->waiting);
    cleave_ranges_clear(&borrowed->returned);
    clv__job__free_unpacked(borrowed->job, NULL);
    free(borrowed->sources);
    free(borrowed);
}

void clv_borrowed_return_with(clv_protocol *protocol, clv_borrowed *borrowed, Clv__Report *report) {
    while (!TAILQ_EMPTY(&borrowed->bites)) {
        clv_bite *bite = TAILQ_FIRST(&borrowed->bites);
        cleave_ranges_add(&borrowed->returned, bite->indices);
        clv_bite_drop(protocol, bite);
    }
    clv_set_unite(&borrowed->returned, &borrowed->waiting);
    cleave_ranges_clear(&borrowed->waiting);
    clv_report_send(protocol, borrowed, report);
    clv_borrowed_drop(protocol, borrowed);
}

void clv_borrowed_return(clv_protocol *protocol, clv_borrowed *borrowed) {
    clv_borrowed_return_with(protocol, borrowed, &(Clv__Report)CLV__REPORT__INIT);
}

// Later asks say so too, and lenders then pass this node over.
void clv_report_refusal(clv_protocol *protocol, clv_id origin, const Clv__Job *job, char *why,
                        Clv__Report *report) {
    report->declined = true;
    report->reason = why;
    clv_speed *speed = clv_speed_of(protocol, job->signature);
    if (!speed->declined) {
        clv_tell(protocol, CLEAVE_LOG_WARNING, "taking no part in a task of node %s: %s",
                 clv_peers_contact(protocol, origin)->name, why);
    }
    speed->declined = true;
    speed->noted_at = protocol->now;
}

// What a kernel returns fails the task. What this node lacks does not.
static bool is_this_nodes_fault(cleave_status status) {
    return status == CLEAVE_NO_MEMORY || status == CLEAVE_NO_DEVICE ||
           status == CLEAVE_BUILD_FAILED || status == CLEAVE_DEVICE_LOST ||
           status == CLEAVE_DEPENDENCY_FAILED || status == CLEAVE_SYSTEM;
}

void clv_borrowed_fail(clv_protocol *protocol, clv_borrowed *borrowed, cleave_status status,
                       const char *why) {
    char reason[LONGEST_REASON];
    clv_copy_text(reason, sizeof reason, why ? why : cleave_status_text(status));
    Clv__Report report = CLV__REPORT__INIT;
    report.reason = reason;
    if (is_this_nodes_fault(status)) {
        clv_report_refusal(protocol, borrowed->origin, borrowed->job, reason, &report);
    } else if (status != CLEAVE_CANCELLED) {
        report.status = status;
    }
    clv_borrowed_return_with(protocol, borrowed, &report);
}

static void decline(clv_protocol *protocol, const Clv__Loan *loan, const char *why) {
    char reason[LONGEST_REASON];
    clv_copy_text(reason, sizeof reason, why);
    Clv__Report report = CLV__REPORT__INIT;
    clv_report_refusal(protocol, loan->origin->id, loan->job, reason, &report);
    report.job = loan->job->id;
    report.helper = clv_peers_contact(protocol, protocol->id);
    report.returned = (uint64_t[]){loan->begin, loan->end};
    report.n_returned = 2;
    CLV_SEND(protocol, loan->origin->id, REPORT, report, &report);
}

// Sizes travel in 64 bits, and those of a 64-bit origin may be too much for a 32-bit node.
static bool fits_addresses(const Clv__Job *job) {
    uint64_t largest = MAX(job->count, job->block);
    for (size_t i = 0; i < job->n_buffers; i++) {
        largest = MAX(largest, job->buffers[i]->size);
    }
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        largest = MAX(largest, MAX(arg->stride, arg->length));
        if (arg->kind == CLEAVE_ARG_REDUCTION && arg->output) {
            const uint64_t partial = job->buffers[arg->buffer]->size;
            largest = MAX(largest, howmany(job->count, job->block) * partial);
        }
    }
    for (size_t i = 0; i < job->n_steps; i++) {
        for (size_t k = 0; k < job->steps[i]->n_work; k++) {
            largest = MAX(largest, job->steps[i]->work[k]);
        }
    }
    return largest <= PTRDIFF_MAX / 2;
}

static clv_borrowed *open_job(clv_protocol *protocol, const Clv__Loan *loan) {
    clv_work *work = protocol->work;
    const size_t buffers = loan->job->n_buffers;
    clv_borrowed *borrowed = calloc(1, sizeof *borrowed + buffers * sizeof(clv_mirror *));
    if (!borrowed || !(borrowed->job = clv_message_copy(&loan->job->base))) {
        free(borrowed);
        return NULL;
    }
    const clv_speed *speed = clv_speed_of(protocol, loan->job->signature);
    borrowed->origin = loan->origin->id;
    borrowed->traffic = clv_job_traffic(loan->job);
    borrowed->is_measured = speed->indices > 0;
    borrowed->pace = borrowed->is_measured ? speed->seconds / speed->indices
                                           : fmax(clv_sane(loan->seconds_per_index), 1e-12);
    TAILQ_INIT(&borrowed->bites);
    TAILQ_INSERT_TAIL(&work->borrowed, borrowed, link);
    work->borrowed_count++;
    if (!clv_mirrors_open(protocol, borrowed->origin, borrowed->job, borrowed->mirrors)) {
        clv_borrowed_drop(protocol, borrowed);
        return NULL;
    }
    return borrowed;
}

static bool are_sound_sources(clv_protocol *protocol, const Clv__Loan *loan, const Clv__Job *job) {
    bool sound = true;
    for (size_t i = 0; i < loan->n_sources && sound; i++) {
        const Clv__Source *source = loan->sources[i];
        sound = source->buffer < job->n_buffers && source->begin < source->end &&
                source->end <= job->buffers[source->buffer]->size &&
                clv_peers_learn(protocol, source->keeper);
    }
    return sound;
}

// Without them the origin is asked, which says that the bytes are not there.
static void add_sources(clv_borrowed *borrowed, const Clv__Loan *loan) {
    const size_t count = borrowed->source_count + loan->n_sources;
    clv_source *sources = loan->n_sources > 0 && count <= MOST_SOURCES
                              ? realloc(borrowed->sources, count * sizeof *sources)
                              : NULL;
    for (size_t i = 0; sources && i < loan->n_sources; i++) {
        const Clv__Source *source = loan->sources[i];
        borrowed->sources = sources;
        sources[borrowed->source_count++] =
            (clv_source){source->buffer,
                         {(size_t)source->begin, (size_t)source->end},
                         source->keeper->id,
                         source->job};
    }
}

const char *clv_borrower_receive(clv_protocol *protocol, const Clv__Loan *loan) {
    const char *fault = clv_job_fault(loan->job);
    if (fault || !clv_peers_learn(protocol, loan->origin)) {
        return fault ? fault : "a loan has no origin";
    }
    if (loan->onward) {
        Clv__Loan passed = *loan;
        clv_send_loan(protocol, (clv_way){.to = loan->onward}, &passed);
        return NULL;
    }
    clv_borrowed *borrowed = clv_borrower_find(protocol, loan->origin->id, loan->job->id);
    const Clv__Job *job = borrowed ? borrowed->job : loan->job;
    if (!clv_job_has_blocks(job, loan->begin, loan->end) ||
        !are_sound_sources(protocol, loan, job)) {
        return "a loan is for a range outside its task";
    }
    if (!borrowed && clv_lending_to(protocol, loan->origin->id, job) >= CLEAVE_LENDING_STOPPED) {
        decline(protocol, loan, protocol->work->restraint);
        return NULL;
    }
    const clv_engine *engine = &protocol->engine;
    char why[LONGEST_REASON] = "there is no room for the task's buffers";
    if (!borrowed && !(protocol->work->borrowed_count < MOST_BORROWED && fits_addresses(job) &&
                       engine->accepts(engine->self, job, why, sizeof why) &&
                       (borrowed = open_job(protocol, loan)))) {
        decline(protocol, loan, why);
        return NULL;
    }
    borrowed->is_for_team = loan->is_for_team;
    add_sources(borrowed, loan);
    cleave_ranges_add(&borrowed->waiting, (cleave_range){(size_t)loan->begin, (size_t)loan->end});
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        cleave_ranges_remove(&borrowed->waiting, bite->indices);
    }
    borrowed->has_news = true;
    protocol->work->hunger = (clv_hunger){0};
    clv_broker_withdraw(protocol, protocol->id);
    return NULL;
}

static bool is_computing(const clv_borrowed *borrowed) {
    const clv_bite *bite = TAILQ_FIRST(&borrowed->bites);
    while (bite && bite->stage == CLV_BITE_DONE) {
        bite = TAILQ_NEXT(bite, link);
    }
    return bite || borrowed->waiting.count > 0;
}

// A job with resident inputs stays where it was placed.
static clv_stock stock_of(const clv_protocol *protocol, const clv_borrowed *borrowed,
                          double *ahead) {
    cleave_range last = {0};
    const size_t spare = clv_bites_spare(borrowed, &last);
    const size_t waiting = clv_set_size(&borrowed->waiting);
    const double pace = clv_bites_pace(protocol, borrowed);
    const double under_way = clv_bites_seconds(protocol, borrowed, NULL);
    const clv_stock stock = {
        .job = borrowed->job,
        .size = borrowed->source_count > 0 ? 0 : waiting + spare,
        .last = waiting ? cleave_ranges_last(&borrowed->waiting) : last,
        .pace = pace,
        .ahead = *ahead + fmax(under_way - (double)spare * pace, 0),
        .is_guess = !borrowed->is_measured,
    };
    *ahead += under_way + (double)waiting * pace;
    return stock;
}

double clv_borrower_backlog(const clv_protocol *protocol) {
    double backlog = 0;
    const clv_borrowed *borrowed = NULL;
    TAILQ_FOREACH (borrowed, &protocol->work->borrowed, link) {
        stock_of(protocol, borrowed, &backlog);
        backlog += !borrowed->is_measured && is_computing(borrowed) ? INFINITY : 0;
    }
    return backlog;
}

double clv_borrowed_supply(const clv_protocol *protocol, const clv_borrowed *borrowed) {
    double ahead = 0;
    const clv_stock stock = stock_of(protocol, borrowed, &ahead);
    return clv_stock_supply(protocol, &stock, true);
}

double clv_borrower_supply(const clv_protocol *protocol) {
    double supply = 0;
    double ahead = 0;
    const clv_borrowed *borrowed = NULL;
    TAILQ_FOREACH (borrowed, &protocol->work->borrowed, link) {
        const clv_stock stock = stock_of(protocol, borrowed, &ahead);
        supply = fmax(supply, borrowed->is_for_team ? 0 : clv_stock_supply(protocol, &stock, true));
    }
    return supply;
}

// What the origin asks for goes back to its ledger, where it needs no copies.
static void lend_on(clv_protocol *protocol, clv_borrowed *borrowed, clv_way way,
                    cleave_range indices, double pace) {
    borrowed->has_news = true;
    if (way.to == borrowed->origin) {
        cleave_ranges_add(&borrowed->returned, indices);
        return;
    }
    Clv__Loan loan = CLV__LOAN__INIT;
    loan.origin = clv_peers_contact(protocol, borrowed->origin);
    loan.job = borrowed->job;
    loan.begin = indices.begin;
    loan.end = indices.end;
    loan.seconds_per_index = (float)pace;
    loan.is_for_team = borrowed->is_for_team;
    clv_send_loan(protocol, way, &loan);
}

// Also moves the stock's `last` to waiting indices whose input the asker has, if there are any.
static size_t share_of_waiting(clv_protocol *protocol, const clv_borrowed *borrowed,
                               clv_stock *stock, const Clv__Ask *ask) {
    cleave_range places[CLV_MOST_PLACES];
    for (unsigned i = clv_affinity_places(ask, borrowed->job, places); i-- > 0;) {
        const cleave_range run = clv_set_last_in(&borrowed->waiting, places[i]);
        stock->last = clv_span(run) > 0 ? run : stock->last;
    }
    return clv_share(protocol, stock, ask);
}

// A running bite is cut short only for a loan that the waiting indices are too few for.
static bool lend_from(clv_protocol *protocol, clv_borrowed *borrowed, const Clv__Ask *ask,
                      clv_way way, double *ahead) {
    double before = *ahead;
    clv_stock stock = stock_of(protocol, borrowed, ahead);
    const bool is_admitted = !borrowed->is_for_team || ask->approved_for == borrowed->job->id ||
                             way.to == borrowed->origin;
    size_t share = is_admitted ? share_of_waiting(protocol, borrowed, &stock, ask) : 0;
    if (share > 0 && 2 * clv_set_size(&borrowed->waiting) < stock.size) {
        clv_bites_shorten(protocol, borrowed);
        stock = stock_of(protocol, borrowed, &before);
        share = share_of_waiting(protocol, borrowed, &stock, ask);
    }
    const cleave_range indices = {stock.last.end - share, stock.last.end};
    if (share == 0 || !clv_set_covers(&borrowed->waiting, indices) ||
        !cleave_ranges_remove(&borrowed->waiting, indices)) {
        return false;
    }
    lend_on(protocol, borrowed, way, indices, stock.pace);
    return true;
}

bool clv_borrower_lend(clv_protocol *protocol, const Clv__Ask *ask, clv_way way) {
    double ahead = 0;
    clv_borrowed *borrowed = TAILQ_FIRST(&protocol->work->borrowed);
    while (borrowed && !lend_from(protocol, borrowed, ask, way, &ahead)) {
        borrowed = TAILQ_NEXT(borrowed, link);
    }
    return borrowed;
}

// A job that has run dry here is kept a while for its inputs, and for its origin to be asked.
void clv_borrower_tick(clv_protocol *protocol) {
    for (clv_borrowed *borrowed = TAILQ_FIRST(&protocol->work->borrowed), *next; borrowed;
         borrowed = next) {
        next = TAILQ_NEXT(borrowed, link);
        clv_report_tick(protocol, borrowed); // results have the first call on the channel
        clv_fetch_tick(protocol, borrowed);
        clv_affinity_note(protocol, borrowed);
        if (TAILQ_EMPTY(&borrowed->bites) && borrowed->waiting.count == 0 &&
            clv_is_due(protocol, borrowed->reported_at + TIMEOUTS_KEPT * protocol->timeout)) {
            clv_borrowed_drop(protocol, borrowed);
        }
    }
}
