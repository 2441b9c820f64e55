// Recruiting, as the rest of the protocol and its drivers see it.
#ifndef CLV_RECRUIT_H
#define CLV_RECRUIT_H

#include "protocol/core.h"
#include "recruit.pb-c.h"

typedef struct clv_team clv_team;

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

// The team of this node's own tasks, or null.
clv_team *clv_team_own(const clv_protocol *protocol);

bool clv_team_is_empty(const clv_team *team);
bool clv_team_is_forlorn(const clv_protocol *protocol, const clv_team *team); // a search found none

// Both are false for a null team.
bool clv_team_has(const clv_team *team, clv_id id);
bool clv_team_has_had(const clv_team *team, clv_id id);

bool clv_teams_have(const clv_protocol *protocol, clv_id id);

// These two have a chosen helper replaced, and do nothing for other nodes.
void clv_teams_lose(clv_protocol *protocol, clv_id id);
void clv_team_excuse(clv_protocol *protocol, clv_team *team, clv_id id, const char *why);

// A task has ended, and this helper's time per index was `ratio` of the slowest one's.
void clv_efficiency_note(clv_protocol *protocol, clv_id id, double ratio);

// For durable tasks, whose steward has a team for each, and may be in it like any other node.

// For clv__team__free_unpacked(). Null if memory runs out.
Clv__Team *clv_team_describe(clv_protocol *protocol, const clv_team *team);

// Null if the description is malformed, or memory runs out.
clv_team *clv_team_inherit(clv_protocol *protocol, const Clv__Team *described);
void clv_team_disband(clv_team *inherited); // null is ignored

#endif
