// Recruiting, as the rest of the protocol and its drivers see it.
#ifndef CLV_RECRUIT_H
#define CLV_RECRUIT_H

#include "protocol/core.h"
#include "recruit.pb-c.h"

bool clv_recruit_create(clv_protocol *protocol, const clv_protocol_desc *desc);
void clv_recruit_destroy(clv_protocol *protocol);
void clv_recruit_tick(clv_protocol *protocol);

// Returns null, or what is wrong with the message.
const char *clv_recruit_receive(clv_protocol *protocol, clv_id from, const Clv__Recruit *message);

// For the driver. None of these reads the clock.

// Null, or what is wrong with it.
const char *clv_recruit_fault(const cleave_recruit_desc *desc);

// As cleave_node_recruit(), without the wait. One that `floods` asks every node at once, which is
// what the simulator compares with.
void clv_team_form(clv_protocol *protocol, const cleave_recruit_desc *desc, bool floods);

// Whether the first search is over, or there is no team.
bool clv_team_is_formed(const clv_protocol *protocol);

// As cleave_node_candidates(). False if memory runs out.
bool clv_team_list(clv_protocol *protocol, cleave_candidate **list, size_t *count);

// As cleave_node_profiles().
void clv_profiles_get(clv_protocol *protocol, cleave_profile *profiles, size_t count);

void clv_recruit_note_power(clv_protocol *protocol, const cleave_power *power);

// What was remembered, oldest first. One that makes no sense is passed over.
void clv_efficiency_restore(clv_protocol *protocol, const char *name, clv_rating rating);

// For work sharing.

bool clv_team_exists(const clv_protocol *protocol);
bool clv_team_is_forlorn(const clv_protocol *protocol); // a search has just left it with nobody
bool clv_team_has(const clv_protocol *protocol, clv_id id);
bool clv_team_has_had(const clv_protocol *protocol, clv_id id);

// These two have a chosen helper replaced, and do nothing for other nodes.
void clv_team_lose(clv_protocol *protocol, clv_id id);
void clv_team_excuse(clv_protocol *protocol, clv_id id, const char *why); // it has declined

// A task has ended, and this helper's time per index was `ratio` of the slowest one's.
void clv_efficiency_note(clv_protocol *protocol, clv_id id, double ratio);

#endif
