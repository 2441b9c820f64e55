// A helper with a disk says in its asks which part of a large sliced input it has kept, and lenders
// start there. An input is known only by its size, since a wrong guess costs nothing.
#ifndef CLV_AFFINITY_H
#define CLV_AFFINITY_H

#include "protocol/work/borrower.h"

enum { CLV_MOST_PLACES = 8 }; // in an ask

// The helper's side. `numbers` is for the ask to point to.
void clv_affinity_note(clv_protocol *protocol, const clv_borrowed *borrowed);
void clv_affinity_tell(const clv_protocol *protocol, Clv__Ask *ask,
                       uint64_t numbers[2 * CLV_MOST_PLACES]);

// The runs of whole blocks whose input the asker is thought to have, from the last to the first.
unsigned clv_affinity_places(const Clv__Ask *ask, const Clv__Job *job,
                             cleave_range places[CLV_MOST_PLACES]);

#endif
