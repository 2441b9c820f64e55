// Results in resident buffers stay with the helper that computed them, their keeper. The origin
// notes who keeps what, lends later tasks by that, and tells each helper where its halos are.
#ifndef CLV_RESIDENT_H
#define CLV_RESIDENT_H

#include "protocol/work/borrower.h"
#include "protocol/work/origin.h"

// The bytes of a buffer that one job wrote on one keeper.
typedef struct clv_holding {
    SLIST_ENTRY(clv_holding) link;
    uint64_t buffer, job;
    clv_id keeper;
    cleave_ranges bytes;
    double heard_at;
    bool is_leaving; // its keeper waits for the origin to take it over
} clv_holding;

// resident.c, at the origin.

// `keeper` has the kept outputs of `indices`.
void clv_resident_note(clv_protocol *protocol, const Clv__Job *job, clv_id keeper,
                       cleave_range indices);

// Of a job that is all lent, sends each keeper its own rows and takes back the rest.
void clv_resident_place(clv_protocol *protocol, clv_own *own);

// Tells a loan where the kept inputs of `indices` are. False if they are in too many places.
bool clv_resident_list_sources(clv_protocol *protocol, const Clv__Job *job, cleave_range indices,
                               Clv__Loan *loan);
void clv_resident_free_sources(Clv__Loan *loan);

// This node has a copy of `bytes` from a keeper that is leaving. It becomes the keeper of those
// that are still `from`'s. False if memory runs out.
bool clv_resident_take_over(clv_protocol *protocol, const clv_holding *from, cleave_range bytes,
                            const char *data);

// Releases the keepers of bytes that have been overwritten.
void clv_resident_prune(clv_protocol *protocol);

const char *clv_resident_hear(clv_protocol *protocol, clv_id from, const Clv__Keeping *keeping);

// Forgets all keepers. `tell` has them released.
void clv_resident_close(clv_protocol *protocol, bool tell);

// The holding with the first of `*bytes`, which it narrows to those there. Null if there is none,
// or its keeper has been silent for the timeout.
const clv_holding *clv_resident_keeper(clv_protocol *protocol, uint64_t buffer,
                                       cleave_range *bytes);

// recall.c, at the origin: brings kept bytes home for the engine.
void clv_recalls_rescue(clv_protocol *protocol); // or for a keeper that is leaving
void clv_recalls_tick(clv_protocol *protocol);
void clv_recalls_close(clv_protocol *protocol);

// balance.c, at the origin: takes rows from keepers that hold the others up.

// Judges the keepers of a placed job that has just been completed.
void clv_balance_review(clv_protocol *protocol, const clv_own *own);

// Of `indices` that would go to `keeper`, those that still do.
cleave_range clv_balance_trim(clv_protocol *protocol, const Clv__Job *job, clv_id keeper,
                              cleave_range indices);

// Whether the asker may have more rows to keep.
bool clv_balance_admits(const clv_protocol *protocol, const Clv__Job *job, clv_id asker);

// keeper.c, at the helper.
bool clv_keeper_add(clv_protocol *protocol, clv_id origin, uint64_t job, uint64_t buffer,
                    cleave_range bytes, const char *data);
bool clv_keeper_store(clv_protocol *protocol, const clv_bite *bite);
cleave_status clv_keeper_read(const clv_protocol *protocol, const Clv__Fetch *fetch, char *into);
void clv_keeper_release(clv_protocol *protocol, clv_id origin, const Clv__Release *release);
void clv_keeper_lose(clv_protocol *protocol, clv_id origin);
void clv_keeper_tick(clv_protocol *protocol);
void clv_keeper_close(clv_protocol *protocol);

enum { CLV_MOST_KEPT_JOBS = 4096 }; // for one origin

#endif
