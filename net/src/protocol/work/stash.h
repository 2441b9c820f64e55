// A helper with a disk keeps large inputs on its shelf, as the store's chunks, and looks there
// before it fetches them again. The origin's side of that is in digests.h.
#ifndef CLV_STASH_H
#define CLV_STASH_H

#include "protocol/work/borrower.h"

// For a new mirror.
void clv_stash_open(clv_protocol *protocol, clv_mirror *mirror);
void clv_stash_close(clv_protocol *protocol, clv_mirror *mirror);

typedef enum clv_advice {
    CLV_FETCH_THEM,
    CLV_PASS_THEM, // they count as requested now
    CLV_WAIT,
} clv_advice;

// What to do about the first of `*bytes`, which argument `arg` lacks. It narrows them to a chunk.
clv_advice clv_stash_consult(clv_protocol *protocol, const clv_borrowed *borrowed, unsigned arg,
                             cleave_range *bytes);

// Another helper to fetch this byte from, or 0; and sending a request there.
clv_id clv_stash_holder(const clv_protocol *protocol, const clv_mirror *mirror, size_t byte);
void clv_stash_want(clv_protocol *protocol, const clv_mirror *mirror, const clv_request *request);

// Fetched `bytes`, which lie in one chunk, are about to become current.
void clv_stash_note(clv_protocol *protocol, clv_mirror *mirror, cleave_range bytes,
                    const void *data);

// They have, which may have completed a chunk.
void clv_stash_settle(clv_protocol *protocol, clv_mirror *mirror, cleave_range bytes);

// Bytes that no window needs, but that would complete a chunk of which the `least` share is here.
bool clv_stash_find_rest(const clv_mirror *mirror, double least, cleave_range *rest);

// The share of the job's sliced inputs that has had to travel.
double clv_stash_travelled(const clv_borrowed *borrowed);

// Whether the shelf has anything, and telling an origin what.
bool clv_stash_has_any(const clv_protocol *protocol);
void clv_stash_tell(clv_protocol *protocol, clv_id origin);

// Hands whole chunks to the shelf, as fast as it takes them, or drops them all.
void clv_stash_tick(clv_protocol *protocol);
void clv_stash_clear(clv_protocol *protocol);

#endif
