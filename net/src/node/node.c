// The public calls, which run on the app's threads.
#include "link/tls.h"
#include "node/handle.h"
#include "protocol/check.h"
#include "protocol/governor.h"
#include "system/clock.h"
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static cleave_status check_shape(cleave_runtime *rt, const cleave_node_desc *desc) {
    if (desc->cell_size == 1 || desc->cell_size > CLEAVE_MAX_CELL_SIZE) {
        return cleave_fail(rt, CLEAVE_INVALID, "`cell_size` is %u, and must be from 2 to %d",
                           desc->cell_size, CLEAVE_MAX_CELL_SIZE);
    }
    const unsigned cell_size = desc->cell_size ? desc->cell_size : CLEAVE_DEFAULT_CELL_SIZE;
    if (desc->coordinators == 1 || desc->coordinators > cell_size) {
        return cleave_fail(rt, CLEAVE_INVALID,
                           "`coordinators` is %u, and must be from 2 to the cell's size, %u",
                           desc->coordinators, cell_size);
    }
    if (desc->children > CLEAVE_MAX_CHILDREN) {
        return cleave_fail(rt, CLEAVE_INVALID, "`children` is %u, and must be from 1 to %d",
                           desc->children, CLEAVE_MAX_CHILDREN);
    }
    const double loss = desc->loss_seconds;
    if (loss != 0 && !(loss >= CLV_MIN_LOSS && loss <= CLV_MAX_LOSS)) {
        return cleave_fail(rt, CLEAVE_INVALID, "`loss_seconds` is %g, and must be from %g to %g",
                           loss, CLV_MIN_LOSS, CLV_MAX_LOSS);
    }
    return CLEAVE_OK;
}

static cleave_status check_name(cleave_runtime *rt, const char *name) {
    if (strlen(name) > CLEAVE_MAX_NAME) {
        return cleave_fail(rt, CLEAVE_INVALID, "`name` has %zu bytes, and may have %d",
                           strlen(name), CLEAVE_MAX_NAME);
    }
    if (!clv_is_text(name, CLEAVE_MAX_NAME)) {
        return cleave_fail(rt, CLEAVE_INVALID, "`name` holds a control character, or is not UTF-8");
    }
    return CLEAVE_OK;
}

static cleave_status check(cleave_runtime *rt, const cleave_node_desc *desc) {
    if (desc->may_found && !desc->discover) {
        return cleave_fail(rt, CLEAVE_INVALID, "`may_found` needs `discover`");
    }
    if (desc->visitor && !desc->join && !desc->discover) {
        return cleave_fail(rt, CLEAVE_INVALID, "a `visitor` needs `join` or `discover`");
    }
    if (desc->visitor && (desc->listen || desc->may_found)) {
        return cleave_fail(rt, CLEAVE_INVALID, "a `visitor` cannot have `%s`",
                           desc->listen ? "listen" : "may_found");
    }
    if (desc->quota && (!desc->state || desc->keeps_no_files)) {
        return cleave_fail(rt, CLEAVE_INVALID,
                           "a `quota` is for a node that keeps files in `state`");
    }
    const char *fault = clv_policy_fault(&desc->power);
    if (fault) {
        return cleave_fail(rt, CLEAVE_INVALID, "power: %s", fault);
    }
    const cleave_status status = check_name(rt, desc->name);
    return status == CLEAVE_OK ? check_shape(rt, desc) : status;
}

static cleave_node *new_node(cleave_runtime *runtime, bool visitor) {
    cleave_node *node = calloc(1, sizeof *node);
    if (!node) {
        return NULL;
    }
    node->runtime = runtime;
    node->visitor = visitor;
    pthread_mutex_init(&node->board.lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&node->board.changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return node;
}

static void free_node(cleave_node *node) {
    pthread_cond_destroy(&node->board.changed);
    pthread_mutex_destroy(&node->board.lock);
    free(node->board.cells);
    free(node);
}

cleave_status cleave_node_create_on_link(cleave_runtime *runtime, const cleave_node_desc *desc,
                                         clv_link_open *open, void *how, cleave_node **node) {
    if (node) {
        *node = NULL;
    }
    if (!runtime || !desc || !node) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`%s` is null", desc ? "node" : "desc");
    }
    cleave_node_desc named = *desc;
    char host_name[CLEAVE_MAX_NAME + 1] = "";
    if (!named.name || !*named.name) {
        struct utsname system = {0}; // Android's gethostname gives nothing of a name too long
        uname(&system);
        memcpy(host_name, system.nodename, CLEAVE_MAX_NAME);
        named.name = host_name;
    }
    cleave_status status = check(runtime, &named);
    if (status != CLEAVE_OK) {
        return status;
    }
    cleave_node *made = new_node(runtime, named.visitor);
    if (!made) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    }
    status = clv_loop_start(runtime, &named, open, how, &made->board, &made->loop);
    if (status == CLEAVE_OK) {
        *node = made;
    } else {
        free_node(made);
    }
    return status;
}

cleave_status cleave_node_create(cleave_runtime *runtime, const cleave_node_desc *desc,
                                 cleave_node **node) {
    clv_tls_limits limits = clv_tls_default_limits(desc ? desc->loss_seconds : 0);
    return cleave_node_create_on_link(runtime, desc, clv_tls_open, &limits, node);
}

void cleave_node_destroy(cleave_node *node) {
    if (node) {
        clv_loop_stop(node->loop);
        free_node(node);
    }
}

// Waits until the node's tree has `others` besides it, or a visitor has found one.
static cleave_status await(cleave_node *node, unsigned others, double seconds) {
    const struct timespec deadline = clv_timespec(clv_read_clock(CLOCK_MONOTONIC) + seconds);
    clv_board *board = &node->board;
    cleave_status status = CLEAVE_OK;
    bool late = false;
    pthread_mutex_lock(&board->lock);
    while (status == CLEAVE_OK &&
           !(node->visitor ? board->arrived : board->info.member && board->info.nodes > others)) {
        if (!board->arrived && board->missed != CLEAVE_OK) {
            status = cleave_fail(node->runtime, board->missed, "%s", board->why);
        } else if (!late) {
            late = pthread_cond_timedwait(&board->changed, &board->lock, &deadline) != 0;
        } else if (board->info.member) {
            status = cleave_fail(node->runtime, CLEAVE_TIMEOUT,
                                 "the tree has %u of the %u other nodes that were waited for",
                                 board->info.nodes - 1, others);
        } else {
            status = cleave_fail(node->runtime, CLEAVE_TIMEOUT, "the node is not in a tree yet");
        }
    }
    pthread_mutex_unlock(&board->lock);
    return status;
}

cleave_status clv_node_await_arrival(cleave_node *node, double seconds) {
    return await(node, 0, seconds);
}

cleave_status cleave_node_wait(cleave_node *node, unsigned others, double seconds) {
    if (!node) {
        return CLEAVE_INVALID;
    }
    if (node->visitor) {
        return cleave_fail(node->runtime, CLEAVE_INVALID, "a `visitor` never becomes a member");
    }
    if (!(seconds >= 0)) {
        return cleave_fail(node->runtime, CLEAVE_INVALID, "`seconds` is %g", seconds);
    }
    return await(node, others, seconds);
}

void cleave_node_describe(cleave_node *node, cleave_node_info *info) {
    clv_board *board = &node->board;
    pthread_mutex_lock(&board->lock);
    const uint64_t question = ++board->asked;
    clv_loop_wake(node->loop);
    while (board->answered < question) {
        pthread_cond_wait(&board->changed, &board->lock);
    }
    *info = board->info;
    pthread_mutex_unlock(&board->lock);
}

cleave_status cleave_node_report_power(cleave_node *node, const cleave_power *power) {
    if (!node) {
        return CLEAVE_INVALID;
    }
    const char *fault = power ? clv_power_fault(power) : "the pointer is null";
    if (fault) {
        return cleave_fail(node->runtime, CLEAVE_INVALID, "power: %s", fault);
    }
    pthread_mutex_lock(&node->board.lock);
    node->board.report = *power;
    node->board.has_report = true;
    pthread_mutex_unlock(&node->board.lock);
    clv_loop_wake(node->loop);
    return CLEAVE_OK;
}

// False if it is not over. Of several callers one takes the survey, and the others start another.
static bool take_survey(cleave_node *node, bool waits, cleave_cell **cells, size_t *count) {
    clv_board *board = &node->board;
    pthread_mutex_lock(&board->lock);
    while (!board->surveyed) {
        if (!node->is_surveying) {
            node->is_surveying = board->wants_survey = true;
            clv_loop_wake(node->loop);
        }
        if (!waits) {
            break;
        }
        pthread_cond_wait(&board->changed, &board->lock);
    }
    const bool is_over = board->surveyed;
    if (is_over) {
        node->is_surveying = board->surveyed = false;
        *cells = board->cells;
        *count = board->cell_count;
        board->cells = NULL;
    }
    pthread_mutex_unlock(&board->lock);
    return is_over;
}

static cleave_status survey(cleave_node *node, bool waits, cleave_cell **cells, size_t *count) {
    if (!node || !cells || !count) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID, "`%s` is null",
                           cells ? "count" : "cells");
    }
    *cells = NULL;
    *count = 0;
    const cleave_status status = clv_node_await_arrival(node, waits ? CLV_ARRIVAL_SECONDS : 0);
    if (status != CLEAVE_OK) {
        return status;
    }
    if (!take_survey(node, waits, cells, count)) {
        return cleave_fail(node->runtime, CLEAVE_TIMEOUT, "the survey is not over yet");
    }
    if (*count == 0) {
        free(*cells);
        *cells = NULL;
        return cleave_fail(node->runtime, CLEAVE_UNREACHABLE,
                           "a node was reached, but no tree answered the survey");
    }
    return CLEAVE_OK;
}

cleave_status cleave_node_survey(cleave_node *node, cleave_cell **cells, size_t *count) {
    return survey(node, true, cells, count);
}

cleave_status cleave_node_poll_survey(cleave_node *node, cleave_cell **cells, size_t *count) {
    return survey(node, false, cells, count);
}
