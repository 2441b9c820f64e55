#include "workloads/arguments.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LARGEST_NUMBER INT32_MAX

typedef struct scalar {
    const char *name;
    size_t size;
    enum { SIGNED, UNSIGNED, REAL } kind;
} scalar;

static const scalar scalars[] = {
    {"char", 1, SIGNED}, {"uchar", 1, UNSIGNED}, {"short", 2, SIGNED}, {"ushort", 2, UNSIGNED},
    {"int", 4, SIGNED},  {"uint", 4, UNSIGNED},  {"long", 8, SIGNED},  {"ulong", 8, UNSIGNED},
    {"half", 2, REAL},   {"float", 4, REAL},     {"double", 8, REAL},  {0},
};

// Each take_ function moves `*text` past what it has read, if it has read anything.
static bool take_word(const char **text, const char *word) {
    const bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

// 0 if there is none, or it is too large.
static uint32_t take_number(const char **text) {
    const size_t length = strspn(*text, DIGITS);
    const unsigned long long number = length ? strtoull(*text, NULL, 10) : 0;
    const bool is_good = number > 0 && number <= LARGEST_NUMBER;
    *text += is_good ? length : 0;
    return is_good ? (uint32_t)number : 0;
}

static opencl_type take_type(const char **text) {
    for (const scalar *each = scalars; each->name; each++) {
        const char *rest = *text;
        const uint32_t lanes = take_word(&rest, each->name) ? take_number(&rest) : 1;
        if (lanes == 0 || (lanes >= 2 && lanes <= 4) || lanes == 8 || lanes == 16) {
            *text = rest;
            return (opencl_type){each, lanes ? lanes : 1};
        }
    }
    return (opencl_type){0};
}

static size_t size_of(opencl_type type) {
    return type.scalar ? type.scalar->size * (type.lanes == 3 ? 4 : type.lanes) : 0;
}

// BYTES, TYPE or NxTYPE.
static bool take_size(const char **text, argument *into) {
    const uint64_t number = take_number(text);
    const bool has_type = number == 0 || take_word(text, "x");
    into->type = has_type ? take_type(text) : (opencl_type){0};
    const uint64_t size = has_type ? (number ? number : 1) * size_of(into->type) : number;
    into->size = (size_t)size;
    return size > 0 && size <= LARGEST_NUMBER;
}

// [SIZE[/INDICES]:]FILE
static void parse_file(const char *text, argument *into) {
    argument rows = *into;
    const char *rest = text;
    into->path = text;
    if (take_size(&rest, &rows) &&
        (rows.indices_per_row = take_word(&rest, "/") ? take_number(&rest) : 1) &&
        take_word(&rest, ":")) {
        *into = rows;
        into->path = rest;
    }
}

const char *argument_path(const char *word, const char *prefix) {
    argument file = {0};
    if (take_word(&word, prefix)) {
        parse_file(word, &file);
    }
    return file.path && *file.path ? file.path : NULL;
}

// Bytes are little-endian, so a narrow integer is the start of a wide one.
static bool take_integer(const char **text, const scalar *type, void *into) {
    const bool is_negative = take_word(text, "-");
    const int base = take_word(text, "0x") ? 16 : 10;
    const size_t length = strspn(*text, base == 16 ? DIGITS "abcdefABCDEF" : DIGITS);
    errno = 0;
    const uint64_t magnitude = strtoull(*text, NULL, base);
    const uint64_t largest = UINT64_MAX >> (64 - 8 * type->size + (type->kind == SIGNED));
    const uint64_t limit = !is_negative ? largest : type->kind == SIGNED ? largest + 1 : 0;
    memcpy(into, &(uint64_t){is_negative ? 0 - magnitude : magnitude}, type->size);
    *text += length;
    return length > 0 && errno == 0 && magnitude <= limit;
}

static bool take_real(const char **text, const scalar *type, void *into) {
    const char *start = *text;
    char *end = NULL;
    errno = 0;
    const double wide = strtod(start, &end);
    const float narrow = (float)wide;
    const bool is_wide = type->size == sizeof wide;
    memcpy(into, is_wide ? (const void *)&wide : &narrow, type->size);
    *text = end;
    const bool overflows = isinf(wide) ? errno == ERANGE : !is_wide && isinf(narrow);
    return end > start && !overflows;
}

static cleave_status parse_value(cleave_runtime *runtime, const char *text, argument *into) {
    const scalar *type = into->type.scalar;
    if (type->kind == REAL && type->size < sizeof(float)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "'%s': give a half as a float", into->word);
    }
    bool is_good = true;
    for (unsigned lane = 0; lane < into->type.lanes && is_good; lane++) {
        is_good = (lane == 0 || take_word(&text, ",")) &&
                  (type->kind == REAL ? take_real : take_integer)(&text, type,
                                                                  into->value + lane * type->size);
    }
    into->size = size_of(into->type);
    if (is_good && !*text) {
        return CLEAVE_OK;
    }
    return into->type.lanes == 1
               ? cleave_fail(runtime, CLEAVE_INVALID, "'%s' is not a number of the type %s",
                             into->word, type->name)
               : cleave_fail(runtime, CLEAVE_INVALID,
                             "'%s' is not %u numbers of the type %s with commas between",
                             into->word, into->type.lanes, type->name);
}

cleave_status argument_parse(cleave_runtime *runtime, const char *word, argument *parsed) {
    *parsed = (argument){.word = word};
    const char *rest = word;
    const char *form = "a number, TYPE:NUMBER, in:[SIZE:]FILE, out:SIZE:FILE or local:SIZE";
    bool is_good = false;
    if (take_word(&rest, "in:")) {
        parsed->role = ROLE_INPUT;
        parse_file(rest, parsed);
        is_good = *parsed->path;
        form = "in:FILE or in:SIZE:FILE";
    } else if (take_word(&rest, "out:")) {
        parsed->role = ROLE_OUTPUT;
        parse_file(rest, parsed);
        is_good = *parsed->path && parsed->size > 0;
        form = "out:SIZE:FILE, with what each index writes as SIZE: 12, float or 3xfloat";
    } else if (take_word(&rest, "local:")) {
        parsed->role = ROLE_LOCAL;
        is_good = take_size(&rest, parsed) && !*rest;
        form = "local:SIZE, such as local:256 or local:64xfloat";
    } else if ((parsed->type = take_type(&rest)).scalar && take_word(&rest, ":")) {
        return parse_value(runtime, rest, parsed);
    } else {
        is_good = *word && strchr(DIGITS "-.", *word) && !strchr(word, ':');
    }
    return is_good ? CLEAVE_OK : cleave_fail(runtime, CLEAVE_INVALID, "'%s' is not %s", word, form);
}

// What `param` needs in place of `given`, or null.
static const char *misfit(const argument *given, const cleave_opencl_param *param,
                          opencl_type type) {
    const bool is_file = given->role == ROLE_INPUT || given->role == ROLE_OUTPUT;
    if (param->kind == CLEAVE_ARG_WHOLE && !is_file) {
        return "a file: in:FILE, in:SIZE:FILE or out:SIZE:FILE";
    }
    if (param->kind == CLEAVE_ARG_VALUE && given->role != ROLE_VALUE) {
        return "a value";
    }
    if (param->kind == CLEAVE_ARG_LOCAL && given->role != ROLE_LOCAL) {
        return "local:SIZE";
    }
    if (param->read_only && given->role == ROLE_OUTPUT) {
        return "an input, since it is const";
    }
    if (type.scalar && given->type.scalar &&
        (type.scalar != given->type.scalar ||
         (given->role == ROLE_VALUE && type.lanes != given->type.lanes))) {
        return "the type that it declares";
    }
    return type.scalar && given->size % size_of(type) ? "a whole number of those" : NULL;
}

cleave_status argument_match(cleave_runtime *runtime, argument *given,
                             const cleave_opencl_param *param) {
    const char *rest = param->type;
    opencl_type type = take_type(&rest);
    if (*rest && strcmp(rest, "*") != 0) {
        type = (opencl_type){0}; // a name of the user's own
    }
    const char *wanted = misfit(given, param, type);
    if (wanted) {
        return cleave_fail(runtime, CLEAVE_INVALID, "'%s' does not fit '%s %s', which takes %s",
                           given->word, param->type, param->name, wanted);
    }
    given->element_size = size_of(type);
    if (given->role != ROLE_VALUE || given->size > 0) {
        return CLEAVE_OK;
    }
    given->type = type;
    return type.scalar ? parse_value(runtime, given->word, given)
                       : cleave_fail(runtime, CLEAVE_INVALID,
                                     "'%s' needs a type, as in int:7 or float:2.5, since OpenCL "
                                     "here does not tell its parameter's",
                                     given->word);
}
