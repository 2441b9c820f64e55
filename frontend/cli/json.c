#include "json.h"

#include "memory.h"

#include <inttypes.h>
#include <stdlib.h>

bool wants_json;

const option json_options[] = {
    {"--json", NULL, "Print a report in place of the text result", .target = &wants_json},
    {0},
};

json_t *json_foreign(const char *text) {
    json_t *string = json_string(text);
    if (string) {
        return string;
    }
    char *ascii = format_text("%s", text);
    for (char *at = ascii; *at; at++) {
        if ((unsigned char)*at > 127) {
            *at = '?';
        }
    }
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *json_id(uint64_t id) {
    return json_sprintf("%016" PRIx64, id);
}

void json_print(json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(value);
}
