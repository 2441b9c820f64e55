#include "session/team.h"

#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "options/json.h"
#include "options/quantity.h"
#include "options/values.h"
#include "session/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define KEYS "speed, memory, storage, bandwidth, cores, opencl, gpus, charge and power"
#define LARGEST_AMOUNT 1e18
#define LEAST_WITHOUT_UNIT 1e5 // memory=2 is no wish for two bytes

static cleave_recruit_desc wish;
static const char *policy;
static bool has_minimum;

static bool drop_suffix(char *text, const char *suffix) {
    size_t length = strlen(text), cut = strlen(suffix);
    bool has_it = length > cut && strcasecmp(text + length - cut, suffix) == 0;
    text[length - (has_it ? cut : 0)] = '\0';
    return has_it;
}

// What is no prefix is 0.
static double decimal_prefix(const char *text) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    for (size_t power = 0; power < sizeof prefixes / sizeof *prefixes; power++) {
        if (strcasecmp(text, prefixes[power]) == 0) {
            return pow(1000, (double)power);
        }
    }
    return 0;
}

// What is no amount of the resource is 0, and `*example` says what is.
static double amount_in(char *text, cleave_resource resource, const char **example) {
    size_t digits = strspn(text, "0123456789.");
    char *unit = text + digits, *end = NULL;
    double number = strtod(text, &end);
    number = end == unit ? number : 0;
    unit += strspn(unit, " ");
    const double large = *unit || number >= LEAST_WITHOUT_UNIT ? number : 0;
    switch (resource) {
    case CLEAVE_RESOURCE_SPEED:
        *example = "a speed such as 500M or 2Gflops";
        drop_suffix(text, "flops");
        return large * decimal_prefix(unit);
    case CLEAVE_RESOURCE_MEMORY:
    case CLEAVE_RESOURCE_STORAGE:
        *example = "a size such as 500MB or 1.5G";
        return large * bytes_in(unit);
    case CLEAVE_RESOURCE_BANDWIDTH:
        *example = "a rate such as 10MB/s or 100Mbit";
        return fmax(quantity_in(RATE, text), 0);
    case CLEAVE_RESOURCE_CHARGE:
        *example = "a percentage above 0, up to 100";
        drop_suffix(text, "%");
        return *unit || number > 100 ? 0 : number;
    case CLEAVE_RESOURCE_MAINS:
        *example = "'mains'";
        return strcasecmp(text, "mains") == 0;
    default:
        *example = "a whole number above 0";
        return *unit || number != floor(number) ? 0 : number;
    }
}

static cleave_resource resource_called(const char *key) {
    cleave_resource resource = 0;
    while (resource < CLEAVE_RESOURCES &&
           strcasecmp(key, resource == CLEAVE_RESOURCE_MAINS
                               ? "power"
                               : cleave_resource_text(resource)) != 0) {
        resource++;
    }
    return resource;
}

// As strsep(), without the blanks around it.
static char *next_field(char **rest, const char *ending) {
    char *field = strsep(rest, ending);
    for (size_t length = field ? strlen(field) : 0; length > 0 && field[length - 1] == ' ';) {
        field[--length] = '\0';
    }
    return field ? field + strspn(field, " ") : NULL;
}

// Takes KEY=VALUE[:WEIGHT] apart in place.
static bool add_minimum(char *rest) {
    const char *key = next_field(&rest, "="), *value = next_field(&rest, ":");
    cleave_resource resource = resource_called(key);
    if (!value) {
        complain("--require: '%s' is not KEY=VALUE", key);
        return false;
    }
    if (resource == CLEAVE_RESOURCES) {
        complain("--require: unknown key '%s'; the keys are " KEYS, key);
        return false;
    }
    const char *example = NULL;
    char *copy = format_text("%s", value);
    double amount = amount_in(copy, resource, &example);
    free(copy);
    if (!(amount > 0 && amount <= LARGEST_AMOUNT)) {
        complain("--require %s: '%s' is not %s", key, value, example);
        return false;
    }
    wish.least[resource] = amount;
    has_minimum = true;
    const option weight = {"a weight in --require", .target = &wish.weights[resource], .min = 1e-6,
                           .max = 1e6};
    return !rest || parse_real(&weight, next_field(&rest, ""));
}

static bool parse_minimums(const option *self, const char *text) {
    (void)self;
    char *copy = format_text("%s", text);
    bool is_good = true;
    for (char *rest = copy; rest && is_good;) {
        is_good = add_minimum(strsep(&rest, ","));
    }
    free(copy);
    return is_good;
}

const option team_options[] = {
    {"--helpers", "N", "Recruit N nodes, and lend to those alone", parse_count,
     .target = &wish.helpers, .min = 1, .max = CLEAVE_MAX_HELPERS},
    {"--policy", "fit|mce|mps|random", "Least to spare, best record, or fastest (fit or mce)",
     parse_choice, .target = &policy},
    {"--require", "KEY=VALUE", "A helper's minimum, as memory=2G, gpus=1 or power=mains",
     parse_minimums, .target = &wish},
    {0},
};

const char *team_option_given(void) {
    return wish.helpers ? "--helpers" : has_minimum ? "--require" : policy ? "--policy" : NULL;
}

bool team_options_agree(void) {
    if (policy && !wish.helpers) {
        complain("--policy needs --helpers N, the number of nodes that it is to choose");
        return false;
    }
    return true;
}

bool team_recruit(cleave_runtime *runtime, cleave_node *node) {
    if (!team_option_given()) {
        return true;
    }
    while (policy && strcmp(policy, cleave_policy_text(wish.policy)) != 0) {
        wish.policy++;
    }
    interrupt_hold();
    cleave_status status = cleave_node_recruit(node, &wish);
    interrupt_release();
    return engine_check(runtime, status);
}

static json_t *describe_candidate(const cleave_candidate *node) {
    json_t *offer = json_object();
    for (cleave_resource resource = 0; resource < CLEAVE_RESOURCES; resource++) {
        json_int_t amount = (json_int_t)fmin(node->amounts[resource], LARGEST_AMOUNT);
        json_object_set_new(offer, cleave_resource_text(resource), json_integer(amount));
    }
    return json_pack("{s:o, s:o, s:b, s:b, s:o*, s:o, s:o?}", "node", json_foreign(node->name),
                     "node_id", json_id(node->id), "chosen", node->chosen, "was_chosen",
                     node->was_chosen, "reason", node->chosen ? NULL : json_foreign(node->reason),
                     "offer", offer, "efficiency",
                     node->efficiency > 0 ? json_real(node->efficiency) : NULL);
}

json_t *team_describe(cleave_node *node) {
    if (!team_option_given()) {
        return NULL;
    }
    cleave_candidate *candidates = NULL;
    size_t count = 0;
    interrupt_hold();
    cleave_status status = cleave_node_candidates(node, &candidates, &count);
    interrupt_release();
    require_memory(status == CLEAVE_OK ? candidates : NULL);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, describe_candidate(&candidates[i]));
    }
    free(candidates);
    return list;
}

const char *team_reason(const json_t *candidates, uint64_t id) {
    json_t *wanted = json_id(id);
    const char *reason =
        candidates ? "the search for helpers did not reach it, or it did not fit" : NULL;
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *each = json_array_get(candidates, i);
        if (json_equal(json_object_get(each, "node_id"), wanted)) {
            reason = json_string_value(json_object_get(each, "reason"));
        }
    }
    json_decref(wanted);
    return reason;
}
