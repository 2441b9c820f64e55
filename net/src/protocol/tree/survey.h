// A walk down the tree that asks each cell for its roster.
#ifndef CLV_SURVEY_H
#define CLV_SURVEY_H

#include "protocol/tree/tree.h"

void clv_survey_start(clv_protocol *protocol);
void clv_survey_destroy(clv_protocol *protocol);
void clv_survey_tick(clv_protocol *protocol);

void clv_survey_on_question(clv_protocol *protocol, clv_id from, const Clv__Question *asked);
void clv_survey_on_answer(clv_protocol *protocol, uint64_t id, const Clv__Roster *roster);

#endif
