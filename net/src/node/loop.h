// The node's thread, which drives the protocol, and the board on which it meets other threads.
#ifndef CLV_LOOP_H
#define CLV_LOOP_H

#include "link/link.h"
#include "node/desk.h"
#include "node/muster.h"
#include <pthread.h>

typedef struct clv_loop clv_loop;

// The loop answers when it has taken a whole turn since the question.
typedef struct clv_board {
    pthread_mutex_t lock;
    pthread_cond_t changed; // on CLOCK_MONOTONIC

    clv_desk desk;
    clv_musters musters;
    LIST_HEAD(, clv_farewell) farewells;

    // Others write these, and then call clv_loop_wake().
    uint64_t asked;
    bool wants_survey; // the loop clears it
    bool has_report;   // and this
    cleave_power report;
    bool stop;

    // The loop writes these.
    uint64_t answered;
    cleave_node_info info;
    bool arrived;         // it has been a member or, as a visitor, has found one
    cleave_status missed; // how its latest attempt ended, until it has arrived
    char why[1024];
    bool surveyed; // whoever takes the cells clears it
    cleave_cell *cells;
    size_t cell_count;
} clv_board;

// `desc` is valid and has a name. `board` must outlive the loop.
cleave_status clv_loop_start(cleave_runtime *runtime, const cleave_node_desc *desc,
                             clv_link_open *open, void *how, clv_board *board, clv_loop **started);

// durable.c: as clv_desk_serve(), for the calls that forget durable tasks.
bool clv_farewells_serve(clv_board *board, clv_protocol *protocol);

void clv_loop_wake(clv_loop *loop);

// Leaves the tree, joins the thread and frees the loop.
void clv_loop_stop(clv_loop *loop);

#endif
