// Inputs are pulled, a chunk at a time, by the helper that lacks them.
#include "protocol/work/origin.h"
#include "protocol/work/pace.h"
#include "protocol/work/resident.h"
#include "protocol/work/stash.h"
#include <stdlib.h>

#define LEAST_TO_FILL 0.25 // of a chunk, so that a crowd of helpers does not multiply the bytes

static const clv_fetcher input_fetcher, holder_fetcher;

// Who has the first of `*bytes`, which it narrows to those that one node has. Null: the origin.
static const clv_source *source_of(const clv_borrowed *borrowed, unsigned buffer,
                                   cleave_range *bytes) {
    const clv_source *found = NULL;
    for (size_t i = 0; i < borrowed->source_count && !found; i++) {
        const clv_source *source = &borrowed->sources[i];
        if (source->buffer == buffer && source->bytes.end > bytes->begin) {
            found = source->bytes.begin <= bytes->begin ? source : NULL;
            bytes->end = MIN(bytes->end, found ? source->bytes.end : source->bytes.begin);
        }
    }
    return found;
}

// What this node keeps itself needs no messages. False if it cannot be had that way.
static bool copy_kept(clv_protocol *protocol, clv_mirror *mirror, const clv_source *source,
                      cleave_range bytes) {
    const Clv__Fetch fetch = {
        .job = source->job, .buffer = mirror->buffer, .begin = bytes.begin, .end = bytes.end};
    char *data = malloc(clv_span(bytes));
    if (!data || clv_keeper_read(protocol, &fetch, data) ||
        !cleave_ranges_reserve(&mirror->requested) || !cleave_ranges_reserve(&mirror->current)) {
        free(data);
        return false;
    }
    clv_wake_by(protocol, protocol->now); // for the bite to start
    return protocol->engine.write(protocol->engine.self, mirror->handle, bytes, data) &&
           cleave_ranges_add(&mirror->requested, bytes) &&
           cleave_ranges_add(&mirror->current, bytes);
}

// Requests the first of `bytes`, for a bite's `indices` or for none. False if there is no room.
static bool request_chunk(clv_protocol *protocol, clv_borrowed *borrowed, cleave_range indices,
                          unsigned arg, cleave_range bytes) {
    const unsigned buffer = borrowed->job->args[arg]->buffer;
    clv_mirror *mirror = borrowed->mirrors[buffer];
    const clv_source *source = source_of(borrowed, buffer, &bytes);
    if (source && source->keeper == protocol->id && copy_kept(protocol, mirror, source, bytes)) {
        return true;
    }
    const clv_id holder = source ? 0 : clv_stash_holder(protocol, mirror, bytes.begin);
    const clv_id from = source ? source->keeper : holder ? holder : borrowed->origin;
    const clv_fetcher *fetcher = holder ? &holder_fetcher : &input_fetcher;
    clv_channel *channel = clv_channel_to(protocol, from);
    const size_t in_chunk =
        protocol->work->chunk - bytes.begin % protocol->work->chunk; // the stash's
    bytes.end =
        bytes.begin + MIN(MIN(clv_span(bytes), in_chunk), channel ? clv_channel_chunk(channel) : 0);
    clv_request *request =
        channel && clv_channel_has_room(channel) && cleave_ranges_reserve(&mirror->requested)
            ? clv_channel_request(protocol, channel, fetcher, clv_span(bytes), borrowed)
            : NULL;
    if (!request) {
        return false;
    }
    cleave_ranges_add(&mirror->requested, bytes);
    request->buffer = buffer;
    request->indices = indices;
    request->bytes = bytes;
    request->compressed = clv_squeeze_pays(protocol, &borrowed->inputs, channel->bandwidth);
    if (holder) {
        clv_stash_want(protocol, mirror, request);
        return true;
    }
    clv_send_fetch(protocol, from, request,
                   (Clv__Fetch){.job = source ? source->job : borrowed->job->id,
                                .arg = arg,
                                .first = indices.begin,
                                .last = indices.end,
                                .buffer = source ? mirror->buffer : 0});
    return true;
}

// The first of the bite's input bytes that are not current, or else not requested either.
static bool find_lack(const clv_bite *bite, bool of_requests, unsigned *arg, cleave_range *lack) {
    const Clv__Job *job = bite->borrowed->job;
    for (*arg = 0; *arg < job->n_args; ++*arg) {
        const Clv__Arg *input = job->args[*arg];
        cleave_range windows[2];
        const unsigned count =
            input->input ? clv_job_windows(job, input, bite->indices, windows) : 0;
        for (unsigned i = 0; i < count; i++) {
            const clv_mirror *mirror = bite->borrowed->mirrors[input->buffer];
            if (cleave_ranges_find_gap(of_requests ? &mirror->requested : &mirror->current,
                                       windows[i], lack)) {
                return true;
            }
        }
    }
    return false;
}

bool clv_fetch_is_done(const clv_bite *bite) {
    return !find_lack(bite, false, &(unsigned){0}, &(cleave_range){0});
}

// Only whole chunks are kept, so the rest of one at an edge is brought too, if the chunk travels
// in less time than it takes to compute on what is here of it.
static void fill_chunks(clv_protocol *protocol, clv_borrowed *borrowed) {
    const Clv__Job *job = borrowed->job;
    const double least =
        fmax(clv_transfer_pace(protocol, borrowed) / borrowed->pace, LEAST_TO_FILL);
    bool has_room = borrowed->is_measured && !borrowed->is_sparing && borrowed->source_count == 0;
    for (unsigned arg = 0; arg < job->n_args; arg++) {
        for (cleave_range rest;
             has_room && job->args[arg]->input &&
             clv_stash_find_rest(borrowed->mirrors[job->args[arg]->buffer], least, &rest);) {
            has_room = request_chunk(protocol, borrowed, (cleave_range){0}, arg, rest);
        }
    }
}

void clv_fetch_tick(clv_protocol *protocol, clv_borrowed *borrowed) {
    bool has_room = clv_is_due(protocol, borrowed->fetch_at);
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        unsigned arg = 0;
        for (cleave_range lack;
             has_room && bite->stage == CLV_BITE_FETCHING && find_lack(bite, true, &arg, &lack);) {
            const clv_advice advice = borrowed->source_count > 0
                                          ? CLV_FETCH_THEM
                                          : clv_stash_consult(protocol, borrowed, arg, &lack);
            has_room = advice == CLV_FETCH_THEM
                           ? request_chunk(protocol, borrowed, bite->indices, arg, lack)
                           : advice == CLV_PASS_THEM;
        }
    }
    if (has_room) {
        fill_chunks(protocol, borrowed);
    }
}

void clv_fetch_abandon(const clv_request *request) {
    if (request->fetcher) {
        const clv_borrowed *borrowed = request->owner;
        clv_mirror_outdate(borrowed->mirrors[request->buffer], request->bytes);
    }
}

static void return_bite(clv_protocol *protocol, clv_borrowed *borrowed, cleave_range indices) {
    clv_bite *bite = TAILQ_FIRST(&borrowed->bites);
    while (bite && (bite->stage != CLV_BITE_FETCHING || bite->indices.begin != indices.begin)) {
        bite = TAILQ_NEXT(bite, link);
    }
    if (bite) {
        cleave_ranges_add(&borrowed->returned, bite->indices);
        borrowed->has_news = true;
        clv_bite_drop(protocol, bite);
    }
}

static const char *take_input(clv_protocol *protocol, const clv_request *request,
                              const Clv__Fetched *answer) {
    clv_borrowed *borrowed = request->owner;
    clv_mirror *mirror = borrowed->mirrors[request->buffer];
    const size_t size = clv_span(request->bytes);
    const bool was_sent = answer->outcome == CLV__FETCHED__OUTCOME__SENT;
    void *data = was_sent ? malloc(size) : NULL;
    const bool is_wrong = data && !clv_payload_unpack(protocol, answer->payload, data, size);
    if (is_wrong) {
        free(data);
        data = NULL;
    } else if (data) {
        clv_stash_note(protocol, mirror, request->bytes, data);
    }
    if (data &&
        protocol->engine.write(protocol->engine.self, mirror->handle, request->bytes, data) &&
        cleave_ranges_add(&mirror->current, request->bytes)) {
        clv_stash_settle(protocol, mirror, request->bytes);
        if (request->compressed) {
            clv_squeeze_learn(&borrowed->inputs, answer->payload);
        }
        return NULL;
    }
    clv_fetch_abandon(request);
    if (request->fetcher == &holder_fetcher) {
        mirror->stash.is_let_down = true;
    } else if (answer->outcome == CLV__FETCHED__OUTCOME__NOT_YET) {
        borrowed->fetch_at = protocol->now + CLV_FETCH_RETRY_SECONDS;
    } else if (clv_span(request->indices) == 0) {
        borrowed->is_sparing = true;
    } else {
        return_bite(protocol, borrowed, request->indices);
    }
    return is_wrong ? "an input is of the wrong size" : NULL;
}

// A job whose keeper is lost goes back to its origin, which knows what that means for the task.
static void cut_off(const clv_request *request) {
    clv_fetch_abandon(request);
    ((clv_borrowed *)request->owner)->is_cut_off = true;
}

static void lose_holder(const clv_request *request) {
    clv_fetch_abandon(request);
    ((clv_borrowed *)request->owner)->mirrors[request->buffer]->stash.is_let_down = true;
}

static const clv_fetcher input_fetcher = {take_input, cut_off};
static const clv_fetcher holder_fetcher = {take_input, lose_holder};

static cleave_status read_input(clv_protocol *protocol, const Clv__Fetch *fetch, void *into) {
    const clv_own *own = clv_own_find(protocol, fetch->job);
    if (!own) {
        return CLEAVE_STALE;
    }
    const Clv__Job *job = own->job;
    if (fetch->arg >= job->n_args || !job->args[fetch->arg]->input ||
        fetch->end > job->buffers[job->args[fetch->arg]->buffer]->size) {
        return CLEAVE_OUT_OF_BOUNDS;
    }
    const cleave_range bytes = {(size_t)fetch->begin, (size_t)fetch->end};
    if (fetch->first == 0 && fetch->last == 0) {
        return clv_own_peek(own, fetch->arg, bytes, into);
    }
    if (!clv_job_has_blocks(job, fetch->first, fetch->last)) {
        return CLEAVE_OUT_OF_BOUNDS;
    }
    const cleave_range indices = {(size_t)fetch->first, (size_t)fetch->last};
    cleave_range windows[2];
    for (unsigned i = clv_job_windows(job, job->args[fetch->arg], indices, windows); i-- > 0;) {
        if (windows[i].begin <= fetch->begin && fetch->end <= windows[i].end) {
            return own->engine->read(own->engine->self, own->task, fetch->arg, indices, bytes,
                                     into);
        }
    }
    return CLEAVE_OUT_OF_BOUNDS;
}

const char *clv_fetch_serve(clv_protocol *protocol, clv_id from, const Clv__Fetch *fetch) {
    if (fetch->begin >= fetch->end || fetch->end - fetch->begin > CLV_CHUNK) {
        return "a fetch is for no bytes, or too many";
    }
    const size_t size = (size_t)(fetch->end - fetch->begin);
    char *data = malloc(2 * size);
    const cleave_status status = !data           ? CLEAVE_NO_MEMORY
                                 : fetch->buffer ? clv_keeper_read(protocol, fetch, data)
                                                 : read_input(protocol, fetch, data);
    Clv__Fetched answer = clv_fetched(fetch->serial, status);
    Clv__Payload payload;
    if (!status) {
        payload = clv_payload_pack(protocol, data, size, data + size, fetch->compress);
        answer.payload = &payload;
    }
    if (status != CLEAVE_OUT_OF_BOUNDS) {
        CLV_SEND(protocol, from, FETCHED, fetched, &answer);
    }
    free(data);
    return status == CLEAVE_OUT_OF_BOUNDS ? "a fetch is for a range outside its task" : NULL;
}
