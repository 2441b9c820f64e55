#include "rule.h"

#include <string.h>

enum { LONGEST_RULE = 127, LONGEST_QUOTE = 60 };

#define MULTI_STATE "it is a multi-state rule, and only two states are supported"
#define UNKNOWN "it is neither a known name nor written like B3/S23 or 23/3"

// Names are compared by their letters and digits alone.
static const struct {
    const char *name, *rule;
} named_rules[] = {
    {"life", "b3/s23"},
    {"conway", "b3/s23"},
    {"conways", "b3/s23"},
    {"conwayslife", "b3/s23"},
    {"gameoflife", "b3/s23"},
    {"conwaysgameoflife", "b3/s23"},
    {"highlife", "b36/s23"},
    {"seeds", "b2/s"},
    {"daynight", "b3678/s34678"},
    {"dayandnight", "b3678/s34678"},
    {"replicator", "b1357/s1357"},
    {"lifewithoutdeath", "b3/s012345678"},
    {"34life", "b34/s34"},
    {"2x2", "b36/s125"},
    {"diamoeba", "b35678/s5678"},
    {"morley", "b368/s245"},
    {"move", "b368/s245"},
    {"anneal", "b4678/s35678"},
    {"maze", "b3/s12345"},
    {"mazectric", "b3/s1234"},
    {"coral", "b3/s45678"},
    {"drylife", "b37/s23"},
    {"pedestrianlife", "b38/s23"},
    {"briansbrain", "/2/3"},
    {"starwars", "345/2/4"},
    {"wireworld", "//4"},
    {"lifehistory", "//7"},
    {"lifesuper", "//26"},
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *resolve_name(const char *rule) {
    char name[LONGEST_RULE + 1];
    size_t length = 0;
    for (const char *c = rule; *c; c++) {
        name[length] = *c;
        length += is_digit(*c) || (*c >= 'a' && *c <= 'z');
    }
    name[length] = '\0';
    for (size_t i = 0; i < sizeof named_rules / sizeof *named_rules; i++) {
        if (strcmp(name, named_rules[i].name) == 0) {
            return named_rules[i].rule;
        }
    }
    return rule;
}

// The functions that parse return null, or what is wrong.

static const char *take_counts(const char **text, uint16_t *counts) {
    const char *start = *text;
    for (*counts = 0; is_digit(**text); ++*text) {
        if (**text == '9') {
            return "a cell has only 8 neighbours";
        }
        *counts |= (uint16_t)(1U << (**text - '0'));
    }
    const bool has_letters = *text > start && **text && strchr("-cekainyqjrtwz", **text);
    return has_letters ? "it is non-totalistic, and only the number of neighbours can count" : NULL;
}

// What may follow the two lists: a number of states, or another neighbourhood.
static const char *parse_ending(const char *text) {
    if (text[0] == '/') {
        text += text[1] == 'c' || text[1] == 'g' ? 2 : 1;
        const size_t states = clv_life_take_number(&text);
        if (states != 2) {
            return states > 2 ? MULTI_STATE : UNKNOWN;
        }
    }
    return strcmp(text, "h") == 0   ? "it is for a hexagonal grid, which is not supported"
           : strcmp(text, "v") == 0 ? "it is for von Neumann's four neighbours, not Moore's eight"
           : *text                  ? UNKNOWN
                                    : NULL;
}

// With no letters, survival comes first.
static const char *parse_counts(const char *text, cleave_life_rule *rule) {
    if (strncmp(text, "map", 3) == 0) {
        return "it is a non-totalistic table, and only the number of neighbours can count";
    }
    if (text[0] == 'r' && is_digit(text[1])) {
        return "it is a Larger than Life rule, and only the nearest neighbours can count";
    }
    if (text[0] == 'g' && is_digit(text[1])) {
        return MULTI_STATE;
    }
    const bool births_first = *text == 'b';
    const bool is_lettered = births_first || *text == 's';
    text += is_lettered;
    const char *fault = take_counts(&text, births_first ? &rule->born : &rule->survives);
    const bool is_parted = *text == '/' || *text == '_';
    text += is_parted;
    const bool has_letter = *text == (births_first ? 's' : 'b');
    text += has_letter;
    if (fault || !(is_parted || (is_lettered && has_letter))) {
        return fault ? fault : UNKNOWN;
    }
    fault = take_counts(&text, births_first ? &rule->survives : &rule->born);
    return fault ? fault : parse_ending(text);
}

static const char *parse_torus(const char *text, cleave_life_grid *grid) {
    if (*text++ != 't') {
        return "only a torus is supported, as in B3/S23:T64,48";
    }
    grid->width = grid->height = clv_life_take_number(&text);
    if (*text == ',' || *text == 'x') {
        text++;
        grid->height = clv_life_take_number(&text);
    }
    return *text == '+' || *text == '-'    ? "a torus with shifted edges is not supported"
           : *text                         ? "its torus is not written like :T64,48"
           : !grid->width || !grid->height ? "a torus with an endless side is not supported"
                                           : NULL;
}

cleave_status clv_life_parse_rule(cleave_runtime *runtime, const char *text, size_t length,
                                  cleave_life_grid *grid) {
    char plain[LONGEST_RULE + 1] = "";
    size_t kept = 0;
    for (size_t i = 0; i < length && kept < LONGEST_RULE; i++) {
        if (text[i] != ' ' && text[i] != '"') {
            plain[kept++] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] | ' ' : text[i]);
        }
    }
    char *torus = strchr(plain, ':');
    if (torus) {
        *torus++ = '\0';
    }
    const char *fault = parse_counts(resolve_name(plain), &grid->rule);
    fault = fault || !torus ? fault : parse_torus(torus, grid);
    fault = fault || kept < LONGEST_RULE ? fault : UNKNOWN;
    return fault ? cleave_fail(runtime, CLEAVE_BAD_FILE, "cannot run the rule '%.*s': %s",
                               (int)(length < LONGEST_QUOTE ? length : LONGEST_QUOTE), text, fault)
                 : CLEAVE_OK;
}

static char *put_counts(char *text, char letter, unsigned counts) {
    *text++ = letter;
    for (int count = 0; count <= 8; count++) {
        *text = (char)('0' + count);
        text += counts >> count & 1;
    }
    return text;
}

void cleave_life_rule_text(cleave_life_rule rule, char text[CLEAVE_LIFE_RULE_SIZE]) {
    text = put_counts(text, 'B', rule.born);
    *text++ = '/';
    *put_counts(text, 'S', rule.survives) = '\0';
}
