// The ranges of other nodes' tasks that this one answers for.
#ifndef CLV_BORROWER_H
#define CLV_BORROWER_H

#include "protocol/work/channel.h"
#include "protocol/work/mirrors.h"
#include "protocol/work/payload.h"
#include "protocol/work/share.h"

typedef enum clv_bite_stage { CLV_BITE_FETCHING, CLV_BITE_RUNNING, CLV_BITE_DONE } clv_bite_stage;

// Borrowed indices that are under way.
typedef struct clv_bite {
    TAILQ_ENTRY(clv_bite) link;
    struct clv_borrowed *borrowed;
    clv_bite_stage stage;
    cleave_range planned; // what the run was given, and `results` is laid out for
    cleave_range indices; // what of that it computes, and has yet to send
    double started_at;
    void *run;
    size_t unstarted; // of a running one, at the last look
    char *results;
    size_t sent;  // bytes of the batch that `indices` start with
    size_t chunk; // the size that this batch was cut for
} clv_bite;

// Resident input that is to be had from a keeper, and not from the origin.
typedef struct clv_source {
    unsigned buffer;
    cleave_range bytes;
    clv_id keeper;
    uint64_t job;
} clv_source;

typedef struct clv_borrowed {
    TAILQ_ENTRY(clv_borrowed) link;
    clv_id origin;
    Clv__Job *job;
    clv_traffic traffic;
    cleave_ranges waiting;  // not started
    cleave_ranges returned; // for the next report
    TAILQ_HEAD(, clv_bite) bites;
    clv_source *sources;
    size_t source_count;

    double pace;     // seconds per index lately; at first the lender's
    double interval; // that the origin would like between results
    double reported_at, fetch_at;
    clv_squeeze inputs, outputs;
    bool is_measured, is_introduced, has_news;
    bool is_for_team;      // so the tree is not told of it
    bool is_cut_off;       // from a keeper of its inputs
    bool is_sparing;       // its origin has refused bytes beyond a window
    clv_mirror *mirrors[]; // for each of the job's buffers
} clv_borrowed;

const char *clv_borrower_receive(clv_protocol *protocol, const Clv__Loan *loan);
clv_borrowed *clv_borrower_find(const clv_protocol *protocol, clv_id origin, uint64_t job);

// The newest job of another node, or null.
const clv_borrowed *clv_borrower_latest(const clv_protocol *protocol);

// Seconds of borrowed work left; infinite while a probe is under way.
double clv_borrower_backlog(const clv_protocol *protocol);

double clv_borrower_supply(const clv_protocol *protocol);
double clv_borrowed_supply(const clv_protocol *protocol, const clv_borrowed *borrowed);
bool clv_borrower_lend(clv_protocol *protocol, const Clv__Ask *ask, clv_way way);

void clv_borrower_tick(clv_protocol *protocol);

// Forgets the job, without a word.
void clv_borrowed_drop(clv_protocol *protocol, clv_borrowed *borrowed);

// Hands it all back first.
void clv_borrowed_return(clv_protocol *protocol, clv_borrowed *borrowed);
void clv_borrowed_return_with(clv_protocol *protocol, clv_borrowed *borrowed, Clv__Report *report);

// The same for a job that failed here, or that this node cannot run.
void clv_borrowed_fail(clv_protocol *protocol, clv_borrowed *borrowed, cleave_status status,
                       const char *why);

// Has `report` say that this node declines the job.
void clv_report_refusal(clv_protocol *protocol, clv_id origin, const Clv__Job *job, char *why,
                        Clv__Report *report);

// restraint.c: what heat and charge allow for a job, and the handing back.
cleave_lending clv_lending_to(const clv_protocol *protocol, clv_id origin, const Clv__Job *job);
void clv_restraint_tick(clv_protocol *protocol);

// bites.c
void clv_bites_tick(clv_protocol *protocol);
void clv_bite_drop(clv_protocol *protocol, clv_bite *bite);

// Asks the engine how far the running bites are.
void clv_bites_look(clv_protocol *protocol);

// How many of the indices of running bites could still be lent on; `last` gets the last run of
// them.
size_t clv_bites_spare(const clv_borrowed *borrowed, cleave_range *last);

// Puts those back among the waiting.
void clv_bites_shorten(clv_protocol *protocol, clv_borrowed *borrowed);

// fetch.c: requests what the bites lack, as far as there is room.
void clv_fetch_tick(clv_protocol *protocol, clv_borrowed *borrowed);
bool clv_fetch_is_done(const clv_bite *bite);
void clv_fetch_abandon(const clv_request *request);
const char *clv_fetch_serve(clv_protocol *protocol, clv_id from, const Clv__Fetch *fetch);

// report.c: sends results as far as there is room, and any news.
void clv_report_tick(clv_protocol *protocol, clv_borrowed *borrowed);
void clv_report_send(clv_protocol *protocol, clv_borrowed *borrowed, Clv__Report *report);
const char *clv_report_receipt(clv_protocol *protocol, clv_id from, const Clv__Receipt *receipt);

#endif
