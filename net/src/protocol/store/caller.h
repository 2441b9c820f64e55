// What the kinds of call have in common: they ask the root until it answers, and give up when
// nothing has moved for a while.
#ifndef CLV_CALLER_H
#define CLV_CALLER_H

#include "protocol/store/call.h"
#include "protocol/store/state.h"

typedef struct clv_caller {
    size_t size; // of a struct that starts with a clv_call

    // These two are not called once it is over.
    void (*answer)(clv_protocol *protocol, clv_call *call, const Clv__Reply *reply);
    void (*tick)(clv_protocol *protocol, clv_call *call); // optional, like the rest
    void (*kept)(clv_protocol *protocol, clv_call *call, clv_id from, const Clv__Kept *kept);
    void (*end)(clv_protocol *protocol, clv_call *call);
} clv_caller;

extern const clv_caller clv_putter, clv_getter;

struct clv_call {
    clv_entry entry;
    const clv_caller *caller;
    clv_call_desc desc; // with a name of its own
    clv_call_state state;
    size_t capacity; // of its files
    double started_at, moved_at;
    const char *obstacle; // what to say if it gives up

    Clv__Query query;
    Clv__Record subject; // the query's
    bool is_asking;
    clv_id asked; // and silent since
    double ask_at;
    unsigned hops, silences, waits;
};

// Starts to ask `query`, as it then is. Any earlier question is dropped.
void clv_call_ask(clv_protocol *protocol, clv_call *call, Clv__Query__Kind kind);

// Puts the reply's files in place of the call's own or, with `more`, after them. False if that ends
// the call, for want of memory.
bool clv_call_take_files(clv_call *call, const Clv__Reply *reply, bool more);

__attribute__((format(printf, 3, 4))) void clv_call_fail(clv_call *call, cleave_status status,
                                                         const char *format, ...);

// Fails the call if the reply has no file.
bool clv_call_has_file(clv_call *call, const Clv__Reply *reply);

#endif
