// How much to lend: the one rule for origins and for helpers that lend on.
#ifndef CLV_SHARE_H
#define CLV_SHARE_H

#include "protocol/work/state.h"

// The indices of a job that a node has yet to start.
typedef struct clv_stock {
    const Clv__Job *job;
    size_t size;
    cleave_range last; // the run that a loan would come from
    double pace;       // seconds per index here
    double ahead;      // seconds of other work that come first
    bool is_guess;     // `pace` is only a lower bound
    bool is_own;
    bool is_eager; // it is lent whether or not that pays
} clv_stock;

// What an asker would take for the indices of a job.
typedef struct clv_bid {
    double delay; // from now until its first result is in, less the computing
    double pace;
    unsigned width;
    bool is_known; // it has measured `pace`
    bool declines;
} clv_bid;

// Where a loan goes. Connecting takes several round trips, so one for a stranger goes back by the
// node between the two, if there is just one.
typedef struct clv_way {
    clv_id to;
    clv_id by; // or 0
} clv_way;

void clv_send_loan(clv_protocol *protocol, clv_way way, Clv__Loan *loan);

// `pace` is assumed if the asker has not measured its own.
clv_bid clv_bid_of(const clv_protocol *protocol, const Clv__Ask *ask, const Clv__Job *job,
                   double pace);

// Seconds until the bidder's results for so many indices would be in.
double clv_bid_seconds(const clv_bid *bid, const Clv__Job *job, size_t indices);

// The indices to lend, from the end of `last`; 0 unless that is predicted to end the job sooner.
size_t clv_share(clv_protocol *protocol, const clv_stock *stock, const Clv__Ask *ask);

// The backlog to tell others of; 0 if nobody could be of help.
double clv_stock_supply(const clv_protocol *protocol, const clv_stock *stock, bool is_shared);

#endif
