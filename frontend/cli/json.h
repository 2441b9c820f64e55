// --json, and what the commands need beside jansson.
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "options.h"

#include <jansson.h>

extern const option json_options[];
extern bool wants_json;

// A string from outside the program. If it is not UTF-8, each byte beyond ASCII becomes '?'.
json_t *json_foreign(const char *text);

// Prints `value` on standard output and gives up the reference.
void json_print(json_t *value);

#endif
