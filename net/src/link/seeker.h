// Looks for a first member to talk to: at the addresses to join, and by discovery.
#ifndef CLV_SEEKER_H
#define CLV_SEEKER_H

#include "link/tls.h"

typedef struct clv_seeker clv_seeker;

// `*seeker` is to be destroyed even after a failure.
cleave_status clv_seeker_create(clv_tls *tls, cleave_runtime *runtime, const cleave_node_desc *desc,
                                clv_seeker **seeker);

// Null is ignored.
void clv_seeker_destroy(clv_seeker *seeker);

// Tries every way that is not being tried already. The host's `found` or `missed` follows.
void clv_seeker_seek(clv_seeker *seeker);

// Where it has reached that node, if anywhere. Behind a forwarded port, no other address works.
clv_endpoints clv_seeker_recall(const clv_seeker *seeker, clv_id id);

#endif
