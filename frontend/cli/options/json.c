#include "options/json.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

bool wants_json;
static const char *early_key;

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

void json_print_early(const char *key) {
    printf("{\n  \"%s\": ", key);
    early_key = key;
}

void json_print(json_t *value) {
    const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(9);
    if (early_key) {
        json_object_del(value, early_key);
        putchar(',');
        json_dumpf(value, stdout, flags | JSON_EMBED);
        putchar('}');
        early_key = NULL;
    } else {
        json_dumpf(value, stdout, flags);
    }
    putchar('\n');
    json_decref(value);
}
