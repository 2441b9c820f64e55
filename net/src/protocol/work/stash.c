#include "protocol/work/stash.h"

#include "protocol/store/shelf.h"
#include "protocol/work/digests.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_ASKED = 2, MOST_COPIED = 256 << 20 };
#define SHELVING_SECONDS 1e-3 // between two chunks, each of which is hashed first

// The bytes of a chunk, from the first that is fetched until the shelf has them.
typedef struct clv_copy {
    STAILQ_ENTRY(clv_copy) link; // once it is whole
    size_t size;
    char *bytes;
    bool is_named;
    uint8_t digest[CLV_DIGEST];
} clv_copy;

// One chunk of a mirror.
typedef struct portion {
    clv_entry entry; // its position
    clv_mirror *mirror;
    cleave_range bytes;
    enum { NAMELESS, ASKED, NAMED } stage;
    uint64_t asked_of; // the job whose origin could not name it
    uint8_t digest[CLV_DIGEST];
    clv_id holder;   // another helper that seems to have it, or 0
    bool is_shelved; // here, and yet to be read
    clv_transfer *transfer;
    clv_copy *copy;
} portion;

// Copies

// Of an input that is larger than the room the start is kept, or each chunk would evict another.
static clv_copy *start_copy(clv_protocol *protocol, const portion *part) {
    clv_stash *stash = &part->mirror->stash;
    const size_t size = clv_span(part->bytes);
    const bool fits = stash->kept + size <= clv_shelf_room(protocol) &&
                      protocol->work->copied + size <= MOST_COPIED;
    clv_copy *copy = fits ? calloc(1, sizeof *copy) : NULL;
    if (!copy || !(copy->bytes = malloc(size))) {
        free(copy);
        return NULL;
    }
    copy->size = size;
    protocol->work->copied += size;
    stash->kept += size;
    return copy;
}

static void free_copy(clv_protocol *protocol, clv_copy *copy) {
    if (copy) {
        protocol->work->copied -= copy->size;
        free(copy->bytes);
        free(copy);
    }
}

// The digest is this node's own, so that nothing on the shelf has a wrong name.
void clv_stash_tick(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    clv_copy *copy = STAILQ_FIRST(&work->copies);
    if (!copy || !clv_transfers_have_room(protocol, copy->size)) {
        return;
    }
    if (!copy->is_named) {
        clv_digest_chunk(copy->bytes, copy->size, copy->digest);
        copy->is_named = true;
    }
    const clv_chunk *old = clv_shelf_find(protocol, copy->digest);
    if (old && old->state == CLV_GOING) {
        return; // the end of that deed brings a tick
    }
    clv_shelf_cache(protocol, copy->digest, copy->bytes, copy->size);
    copy->bytes = NULL;
    STAILQ_REMOVE_HEAD(&work->copies, link);
    free_copy(protocol, copy);
    if (!STAILQ_EMPTY(&work->copies)) {
        clv_wake_by(protocol, protocol->now + SHELVING_SECONDS);
    }
}

void clv_stash_clear(clv_protocol *protocol) {
    for (clv_copy *copy = STAILQ_FIRST(&protocol->work->copies), *next; copy; copy = next) {
        next = STAILQ_NEXT(copy, link);
        free_copy(protocol, copy);
    }
    STAILQ_INIT(&protocol->work->copies);
}

// Portions

// Null if memory runs out.
static portion *portion_at(const clv_protocol *protocol, clv_mirror *mirror, size_t byte) {
    const size_t position = byte / protocol->work->chunk;
    portion *part = clv_table_find(&mirror->stash.portions, position);
    if (!part && (part = clv_table_add(&mirror->stash.portions, position, sizeof *part))) {
        part->mirror = mirror;
        part->bytes = clv_chunk_at(protocol, mirror->size, position);
    }
    return part;
}

// Leaves to the fetches what it had stood for.
static void give_up(const portion *part) {
    CLV_EACH_GAP (gap, &part->mirror->current, part->bytes) {
        clv_mirror_outdate(part->mirror, gap);
    }
}

static bool reads(const Clv__Job *job, unsigned arg, cleave_range indices, cleave_range bytes) {
    cleave_range windows[2];
    bool overlaps = false;
    for (unsigned i = clv_job_windows(job, job->args[arg], indices, windows); i-- > 0;) {
        overlaps |= windows[i].begin < bytes.end && bytes.begin < windows[i].end;
    }
    return overlaps;
}

static bool is_needed(const clv_borrowed *borrowed, unsigned arg, cleave_range bytes) {
    bool needed = false;
    CLV_EACH_RUN (run, &borrowed->waiting, CLEAVE_ALL) {
        needed |= reads(borrowed->job, arg, run, bytes);
    }
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        needed |= reads(borrowed->job, arg, bite->indices, bytes);
    }
    return needed;
}

static void arrive(clv_protocol *protocol, void *owner, clv_arrival arrival) {
    portion *part = owner;
    clv_mirror *mirror = part->mirror;
    part->transfer = NULL;
    if (arrival.bytes &&
        protocol->engine.write(protocol->engine.self, mirror->handle, part->bytes, arrival.bytes) &&
        cleave_ranges_add(&mirror->current, part->bytes)) {
        mirror->stash.spared += clv_span(part->bytes);
        mirror->stash.kept += clv_span(part->bytes);
        free_copy(protocol, part->copy);
        part->copy = NULL;
    } else {
        give_up(part);
    }
    clv_wake_by(protocol, protocol->now);
}

// From this node's shelf, which is tried once. The transfer checks the digest.
static bool load(clv_protocol *protocol, portion *part) {
    const clv_sources sources = {{protocol->id}, 1};
    part->is_shelved = false;
    return cleave_ranges_reserve(&part->mirror->requested) &&
           (part->transfer = clv_transfer_start(protocol, part->digest, clv_span(part->bytes),
                                                &sources, arrive, part)) &&
           cleave_ranges_add(&part->mirror->requested, part->bytes);
}

static void end_inquiry(const clv_request *request) {
    portion *part = request->owner;
    part->mirror->stash.asked--;
    part->stage = NAMELESS;
    give_up(part);
}

static const char *take_digest(clv_protocol *protocol, const clv_request *request,
                               const Clv__Fetched *answer) {
    portion *part = request->owner;
    end_inquiry(request);
    if (answer->outcome == CLV__FETCHED__OUTCOME__NOT_YET) {
        part->asked_of = 0;
        part->mirror->stash.ask_at = protocol->now + CLV_FETCH_RETRY_SECONDS;
    }
    if (answer->outcome != CLV__FETCHED__OUTCOME__SENT) {
        return NULL;
    }
    if (!clv_payload_unpack(protocol, answer->payload, part->digest, CLV_DIGEST) ||
        (answer->holder && !clv_peers_learn(protocol, answer->holder))) {
        return "the digest of an input is malformed";
    }
    part->stage = NAMED;
    part->is_shelved = clv_shelf_has(protocol, part->digest);
    part->holder = answer->holder ? answer->holder->id : 0;
    return NULL;
}

static const clv_fetcher digest_fetcher = {take_digest, end_inquiry};

static bool is_to_be_named(const portion *part, const clv_borrowed *borrowed) {
    return part->stage == NAMELESS && part->asked_of != borrowed->job->id;
}

// False if that has to wait.
static bool inquire(clv_protocol *protocol, const clv_borrowed *borrowed, unsigned arg,
                    portion *part) {
    clv_mirror *mirror = part->mirror;
    if (mirror->stash.asked == MOST_ASKED || !clv_is_due(protocol, mirror->stash.ask_at)) {
        return false;
    }
    clv_channel *channel = clv_channel_to(protocol, borrowed->origin);
    clv_request *request =
        channel && cleave_ranges_reserve(&mirror->requested)
            ? clv_channel_request(protocol, channel, &digest_fetcher, CLV_DIGEST, part)
            : NULL;
    if (!request) {
        return false;
    }
    cleave_ranges_add(&mirror->requested, part->bytes);
    mirror->stash.asked++;
    part->stage = ASKED;
    part->asked_of = borrowed->job->id;
    request->bytes = part->bytes;
    clv_send_fetch(protocol, borrowed->origin, request,
                   (Clv__Fetch){.job = borrowed->job->id, .arg = arg, .digest = true});
    return true;
}

// So that the fetches of one chunk need not stop for the digest of the next.
static void look_ahead(clv_protocol *protocol, const clv_borrowed *borrowed, unsigned arg,
                       const portion *part) {
    clv_mirror *mirror = part->mirror;
    portion *next =
        part->bytes.end < mirror->size ? portion_at(protocol, mirror, part->bytes.end) : NULL;
    if (next && is_to_be_named(next, borrowed) &&
        !clv_set_covers(&mirror->requested, next->bytes) && is_needed(borrowed, arg, next->bytes)) {
        inquire(protocol, borrowed, arg, next);
    }
}

clv_advice clv_stash_consult(clv_protocol *protocol, const clv_borrowed *borrowed, unsigned arg,
                             cleave_range *bytes) {
    clv_mirror *mirror = borrowed->mirrors[borrowed->job->args[arg]->buffer];
    if (!mirror->stash.is_open) {
        return CLV_FETCH_THEM;
    }
    bytes->end = MIN(
        bytes->end, clv_chunk_at(protocol, mirror->size, bytes->begin / protocol->work->chunk).end);
    portion *part = portion_at(protocol, mirror, bytes->begin);
    if (!part || !mirror->stash.may_have || part->stage == ASKED || part->transfer) {
        return CLV_FETCH_THEM;
    }
    if (is_to_be_named(part, borrowed)) {
        return inquire(protocol, borrowed, arg, part) ? CLV_PASS_THEM : CLV_WAIT;
    }
    look_ahead(protocol, borrowed, arg, part);
    return part->is_shelved && load(protocol, part) ? CLV_PASS_THEM : CLV_FETCH_THEM;
}

clv_id clv_stash_holder(const clv_protocol *protocol, const clv_mirror *mirror, size_t byte) {
    const portion *part = clv_table_find(&mirror->stash.portions, byte / protocol->work->chunk);
    return part && !mirror->stash.is_let_down ? part->holder : 0;
}

void clv_stash_want(clv_protocol *protocol, const clv_mirror *mirror, const clv_request *request) {
    portion *part =
        clv_table_find(&mirror->stash.portions, request->bytes.begin / protocol->work->chunk);
    Clv__Want want = CLV__WANT__INIT;
    want.serial = request->serial;
    want.digest = (ProtobufCBinaryData){CLV_DIGEST, part->digest};
    want.begin = (uint32_t)(request->bytes.begin - part->bytes.begin);
    want.end = (uint32_t)(request->bytes.end - part->bytes.begin);
    want.compress = request->compressed;
    CLV_SEND_STORE(protocol, part->holder, WANT, want, &want);
}

void clv_stash_note(clv_protocol *protocol, clv_mirror *mirror, cleave_range bytes,
                    const void *data) {
    mirror->stash.fetched += clv_span(bytes);
    portion *part = clv_table_find(&mirror->stash.portions, bytes.begin / protocol->work->chunk);
    if (part && !part->copy && cleave_ranges_measure(&mirror->current, part->bytes) == 0) {
        part->copy = start_copy(protocol, part);
    }
    if (part && part->copy) {
        memcpy(part->copy->bytes + (bytes.begin - part->bytes.begin), data, clv_span(bytes));
    }
}

void clv_stash_settle(clv_protocol *protocol, clv_mirror *mirror, cleave_range bytes) {
    portion *part = clv_table_find(&mirror->stash.portions, bytes.begin / protocol->work->chunk);
    if (part && part->copy && clv_set_covers(&mirror->current, part->bytes)) {
        STAILQ_INSERT_TAIL(&protocol->work->copies, part->copy, link);
        part->copy = NULL;
    }
}

bool clv_stash_find_rest(const clv_mirror *mirror, double least, cleave_range *rest) {
    for (size_t i = 0; i < mirror->stash.portions.count; i++) {
        const portion *part = clv_table_at(&mirror->stash.portions, i);
        if (part->copy &&
            (double)cleave_ranges_measure(&mirror->current, part->bytes) >=
                least * (double)clv_span(part->bytes) &&
            cleave_ranges_find_gap(&mirror->requested, part->bytes, rest)) {
            return true;
        }
    }
    return false;
}

double clv_stash_travelled(const clv_borrowed *borrowed) {
    uint64_t fetched = 0;
    uint64_t spared = 0;
    for (size_t i = 0; i < borrowed->job->n_args; i++) {
        const Clv__Arg *arg = borrowed->job->args[i];
        if (arg->input && arg->kind == CLEAVE_ARG_SLICE) {
            fetched += borrowed->mirrors[arg->buffer]->stash.fetched;
            spared += borrowed->mirrors[arg->buffer]->stash.spared;
        }
    }
    return spared ? (double)fetched / (double)(fetched + spared) : 1;
}

// The inputs that were used last, and then the chunks of files.
void clv_stash_tell(clv_protocol *protocol, clv_id origin) {
    const clv_shelf *shelf = &protocol->store->shelf;
    uint32_t marks[CLV_MOST_MARKS];
    size_t count = 0;
    const clv_chunk *chunk = NULL;
    TAILQ_FOREACH (chunk, &shelf->loose, link) {
        marks[count++ % CLV_MOST_MARKS] = clv_mark_of(chunk->digest);
    }
    for (size_t i = 0; i < shelf->chunks.count && count < CLV_MOST_MARKS; i++) {
        chunk = clv_table_at(&shelf->chunks, i);
        if (chunk->state == CLV_PRESENT && !chunk->is_loose) {
            marks[count++] = clv_mark_of(chunk->digest);
        }
    }
    Clv__Shelved shelved = CLV__SHELVED__INIT;
    shelved.marks = marks;
    shelved.n_marks = MIN(count, CLV_MOST_MARKS);
    CLV_SEND(protocol, origin, SHELVED, shelved, &shelved);
}

bool clv_stash_has_any(const clv_protocol *protocol) {
    return protocol->store->shelf.stored > 0;
}

void clv_stash_open(clv_protocol *protocol, clv_mirror *mirror) {
    clv_stash *stash = &mirror->stash;
    stash->is_open = protocol->store->disk.start && !mirror->is_private && !mirror->has_changed &&
                     mirror->origin != protocol->id && mirror->size >= protocol->work->chunk;
    stash->may_have = stash->is_open && clv_stash_has_any(protocol);
    if (stash->may_have) {
        clv_stash_tell(protocol, mirror->origin);
    }
}

void clv_stash_close(clv_protocol *protocol, clv_mirror *mirror) {
    clv_table *portions = &mirror->stash.portions;
    for (size_t i = 0; i < portions->count; i++) {
        portion *part = clv_table_at(portions, i);
        if (part->stage == ASKED) {
            clv_channels_disown(protocol, part, NULL);
        }
        if (protocol->store) { // which takes its transfers with it
            clv_transfer_cancel(protocol, part->transfer);
        }
        free_copy(protocol, part->copy);
    }
    clv_table_clear(portions);
}
