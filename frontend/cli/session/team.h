// The helpers that a workload recruits.
#ifndef CLI_TEAM_H
#define CLI_TEAM_H

#include "options/options.h"

#include <cleave/recruit.h>
#include <jansson.h>

extern const option team_options[];

// The name of one of those options that was given, or null.
const char *team_option_given(void);

// Complains and returns false if they do not.
bool team_options_agree(void);

// Recruits, if the options ask for it. Complains and returns false if that fails.
bool team_recruit(cleave_runtime *runtime, cleave_node *node);

// The nodes that answered, as the report lists them. Null if nothing was recruited.
json_t *team_describe(cleave_node *node);

// Of such a list: why that node was to take no work. Null if it is chosen, or the list is null.
const char *team_reason(const json_t *candidates, uint64_t id);

#endif
