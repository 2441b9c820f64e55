// Work sharing, as the rest of the protocol sees it.
#ifndef CLV_WORK_H
#define CLV_WORK_H

#include "protocol/core.h"

bool clv_work_create(clv_protocol *protocol, const clv_protocol_desc *desc);
void clv_work_destroy(clv_protocol *protocol);

void clv_work_tick(clv_protocol *protocol);

// Returns null, or what is wrong with the message.
const char *clv_work_receive(clv_protocol *protocol, clv_id from, const Clv__Work *message);

// `peer` has left, or its connection broke. What it held is lent again at once.
void clv_work_lose(clv_protocol *protocol, clv_id peer);

// Hands back what is borrowed, and calls in what is lent.
void clv_work_leave(clv_protocol *protocol);

// These are for their namesakes in protocol.h.
bool clv_work_hand_over(clv_protocol *protocol);
void clv_work_offer(clv_protocol *protocol, void *task, const Clv__Job *job);
void clv_work_restrain(clv_protocol *protocol, cleave_lending lending, const char *why);
void clv_work_stir(clv_protocol *protocol);
void clv_work_ran(clv_protocol *protocol, void *token, const clv_outcome *outcome);
void clv_work_recall(clv_protocol *protocol, const clv_recall *recall);

#endif
