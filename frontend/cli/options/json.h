// --json, and what the commands need beside jansson.
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "options/options.h"

#include <jansson.h>
#include <stdint.h>

extern const option json_options[];
extern bool wants_json;

// A string from outside the program. If it is not UTF-8, each byte beyond ASCII becomes '?'.
json_t *json_foreign(const char *text);

// The id of a node or a cell, in hexadecimal. JSON's numbers lose some of 64 bits.
json_t *json_id(uint64_t id);

// Prints `value` on standard output and gives up the reference.
void json_print(json_t *value);

// For a member too large to hold: begins an object with `key`, whose value the caller prints. The
// next json_print() adds the other members of its object, and ends it.
void json_print_early(const char *key);

#endif
