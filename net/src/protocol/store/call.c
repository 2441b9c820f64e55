#include "protocol/check.h"
#include "protocol/store/caller.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STALLED_TIMEOUTS = 8, QUICK_HOPS = 3, MOST_SILENCES = 6, MOST_DOUBLINGS = 6 };
#define FIRST_WAIT 1e-3

void clv_call_fail(clv_call *call, cleave_status status, const char *format, ...) {
    if (call->state.is_over) {
        return;
    }
    va_list args;
    va_start(args, format);
    vsnprintf(call->state.why, sizeof call->state.why, format, args);
    va_end(args);
    call->state.status = status;
    call->state.is_over = true;
}

bool clv_call_has_file(clv_call *call, const Clv__Reply *reply) {
    if (reply->n_files == 0) {
        clv_call_fail(call, CLEAVE_NOT_FOUND, "the store has no such file");
    }
    return reply->n_files > 0;
}

static void drop_files(clv_call_state *state) {
    while (state->count > 0) {
        clv__listing__free_unpacked(state->files[--state->count], NULL);
    }
}

bool clv_call_take_files(clv_call *call, const Clv__Reply *reply, bool more) {
    clv_call_state *state = &call->state;
    if (!more) {
        drop_files(state);
    }
    if (state->count + reply->n_files > call->capacity) {
        const size_t capacity = 2 * state->count + reply->n_files;
        Clv__Listing **files = realloc(state->files, capacity * sizeof(Clv__Listing *));
        call->capacity = files ? capacity : call->capacity;
        state->files = files ? files : state->files;
    }
    for (size_t i = 0; i < reply->n_files; i++, state->count++) {
        if (state->count == call->capacity ||
            !(state->files[state->count] = clv_message_copy(&reply->files[i]->base))) {
            clv_call_fail(call, CLEAVE_NO_MEMORY, "out of memory");
            return false;
        }
    }
    return true;
}

// A query's id is its call's, but for a count of questions in the low bits.
enum { QUESTION_BITS = 0xFFFF };

void clv_call_ask(clv_protocol *protocol, clv_call *call, Clv__Query__Kind kind) {
    call->query.kind = kind;
    call->query.id = call->entry.key | ((call->query.id + 1) & QUESTION_BITS);
    call->is_asking = true;
    call->ask_at = protocol->now;
    call->asked = 0;
    call->hops = call->waits = 0;
}

static void take_found(clv_protocol *protocol, clv_call *call, const Clv__Reply *reply) {
    (void)protocol;
    if (clv_call_has_file(call, reply) && clv_call_take_files(call, reply, false)) {
        call->state.is_over = true;
    }
}

static int by_name(const void *one, const void *other) {
    return strcmp((*(Clv__Listing *const *)one)->record->name,
                  (*(Clv__Listing *const *)other)->record->name);
}

static void take_page(clv_protocol *protocol, clv_call *call, const Clv__Reply *reply) {
    clv_call_state *state = &call->state;
    if (!clv_call_take_files(call, reply, call->query.cursor)) {
        return;
    }
    call->moved_at = protocol->now;
    call->query.cursor = reply->cursor;
    if (reply->cursor || reply->kind == CLV__REPLY__KIND__START_OVER) {
        clv_call_ask(protocol, call, CLV__QUERY__KIND__LIST);
        return;
    }
    if (state->count > 0) {
        qsort(state->files, state->count, sizeof(Clv__Listing *), by_name);
    }
    state->is_over = true;
}

static const clv_caller finder = {sizeof(clv_call), .answer = take_found};
static const clv_caller lister = {sizeof(clv_call), .answer = take_page};

clv_call *clv_call_start(clv_protocol *protocol, const clv_call_desc *desc) {
    static const clv_caller *const callers[] = {[CLV_PUT] = &clv_putter,
                                                [CLV_GET] = &clv_getter,
                                                [CLV_FIND] = &finder,
                                                [CLV_LIST] = &lister,
                                                [CLV_DELETE] = &clv_putter};
    const clv_caller *caller = callers[desc->kind];
    const size_t name_size = strlen(desc->name) + 1;
    clv_call *call = clv_table_add(&protocol->store->calls, (clv_random(protocol) | 1) << 16,
                                   caller->size + name_size);
    if (!call) {
        return NULL;
    }
    call->caller = caller;
    call->started_at = call->moved_at = protocol->now;
    clv__query__init(&call->query);
    clv__record__init(&call->subject);
    call->query.record = &call->subject;
    call->desc = *desc;
    call->desc.name = call->subject.name =
        memcpy((char *)call + caller->size, desc->name, name_size);
    call->desc.chunk = desc->chunk ? desc->chunk : CLV_STORE_CHUNK;
    if (desc->kind != CLV_PUT) {
        clv_call_ask(protocol, call,
                     desc->kind == CLV_LIST ? CLV__QUERY__KIND__LIST : CLV__QUERY__KIND__FIND);
    }
    clv_wake_by(protocol, protocol->now);
    return call;
}

void clv_call_end(clv_protocol *protocol, clv_call *call) {
    if (!call) {
        return;
    }
    if (call->caller->end) {
        call->caller->end(protocol, call);
    }
    drop_files(&call->state);
    free(call->state.files);
    clv_table_remove(&protocol->store->calls, &call->entry);
}

const clv_call_state *clv_call_look(const clv_call *call) {
    return &call->state;
}

static bool is_reply(clv_protocol *protocol, const Clv__Reply *reply) {
    bool good = (unsigned)reply->kind <= CLV__REPLY__KIND__PARKED &&
                reply->n_nodes <= CLEAVE_MAX_COPIES &&
                (reply->kind != CLV__REPLY__KIND__ELSEWHERE || reply->n_nodes == 1);
    for (size_t i = 0; good && i < reply->n_nodes; i++) {
        good = clv_peers_learn(protocol, reply->nodes[i]);
    }
    for (size_t i = 0; good && i < reply->n_files; i++) {
        const Clv__Listing *file = reply->files[i];
        good = clv_is_record(file->record) && file->n_holders <= CLEAVE_MAX_COPIES &&
               file->whole <= file->n_holders;
        for (size_t k = 0; good && k < file->n_holders; k++) {
            good = clv_is_contact(file->holders[k]);
        }
    }
    return good;
}

const char *clv_calls_reply(clv_protocol *protocol, clv_id from, const Clv__Reply *reply) {
    if (!is_reply(protocol, reply)) {
        return "a reply from the store is malformed";
    }
    clv_store *store = protocol->store;
    clv_call *call = clv_table_find(&store->calls, reply->query & ~(uint64_t)QUESTION_BITS);
    if (!call || call->state.is_over || !call->is_asking || call->query.id != reply->query) {
        return NULL;
    }
    const double wait = FIRST_WAIT * (1 << MIN(call->waits, MOST_DOUBLINGS));
    call->asked = 0;
    call->silences = 0;
    store->root = reply->kind == CLV__REPLY__KIND__ELSEWHERE ? reply->nodes[0]->id : from;
    if (reply->kind == CLV__REPLY__KIND__ELSEWHERE && call->hops++ < QUICK_HOPS) {
        call->ask_at = protocol->now;
    } else if (reply->kind == CLV__REPLY__KIND__ELSEWHERE ||
               reply->kind == CLV__REPLY__KIND__NOT_YET) {
        call->ask_at = protocol->now + wait;
        call->waits++;
    } else if (reply->kind != CLV__REPLY__KIND__PARKED) {
        call->is_asking = false;
        call->caller->answer(protocol, call, reply);
    }
    return NULL;
}

void clv_calls_kept(clv_protocol *protocol, clv_id from, const Clv__Kept *kept) {
    clv_call *call = clv_table_find(&protocol->store->calls, kept->call);
    if (call && !call->state.is_over && call->caller->kept) {
        call->caller->kept(protocol, call, from, kept);
    }
}

static void ask(clv_protocol *protocol, clv_call *call) {
    clv_store *store = protocol->store;
    if (call->asked) {
        store->root = 0;
        if (++call->silences % MOST_SILENCES == 0) {
            clv_tree_doubt_way_up(protocol);
        }
    }
    call->asked = store->root ? store->root : clv_tree_way_up(protocol);
    call->ask_at = protocol->now + (call->asked ? CLV_RETRY_SECONDS : CLV_RETRY_SECONDS / 10);
    if (call->asked) {
        CLV_SEND_STORE(protocol, call->asked, QUERY, query, &call->query);
    }
}

static void advance(clv_protocol *protocol, clv_call *call) {
    if (call->caller->tick) {
        call->caller->tick(protocol, call);
    }
    const double patience = STALLED_TIMEOUTS * fmax(protocol->timeout, 2 * CLV_RETRY_SECONDS);
    if (clv_is_due(protocol, call->moved_at + patience)) {
        clv_call_fail(call, CLEAVE_TIMEOUT, "nothing moved for %.0f s: %s", patience,
                      call->obstacle ? call->obstacle : "the tree's root does not answer");
    }
    if (!call->state.is_over && call->is_asking && clv_is_due(protocol, call->ask_at)) {
        ask(protocol, call);
        clv_wake_by(protocol, call->ask_at);
    }
}

void clv_calls_tick(clv_protocol *protocol) {
    const clv_table *calls = &protocol->store->calls;
    for (size_t i = 0; i < calls->count; i++) {
        clv_call *call = clv_table_at(calls, i);
        if (!call->state.is_over) {
            advance(protocol, call);
        }
    }
}

void clv_calls_clear(clv_protocol *protocol) {
    clv_table *calls = &protocol->store->calls;
    while (calls->count > 0) {
        clv_call_end(protocol, clv_table_at(calls, 0));
    }
    clv_table_clear(calls);
}
