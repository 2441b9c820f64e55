#include "options/options.h"

#include "base/console.h"

#include <string.h>

static bool is_long(const char *word) {
    return word[1] == '-';
}

static size_t name_length(const char *word) {
    return is_long(word) ? strcspn(word, "=") : 2;
}

// The value within `word` itself, or null.
static const char *attached_value(const char *word) {
    const char *rest = word + name_length(word);
    return *rest ? rest + (*rest == '=') : NULL;
}

bool is_option(const char *word) {
    return word[0] == '-' && !strchr("0123456789.", word[1]); // nor is "-" or a negative number
}

bool takes_next_word(const option *row, const char *word) {
    return row->argument && !attached_value(word);
}

const option *options_find(const option *const *tables, const char *word) {
    size_t length = name_length(word);
    for (; *tables; tables++) {
        for (const option *row = *tables; row->name; row++) {
            const char *name = is_long(word) ? row->name : row->alias;
            if (name && strlen(name) == length && strncmp(name, word, length) == 0) {
                return row;
            }
        }
    }
    return NULL;
}

static bool store(const option *row, const char *value) {
    if (row->argument) {
        if (!value || !*value) {
            complain("%s needs a value: %s", row->name, row->argument);
            return false;
        }
        return row->parse(row, value);
    }
    if (value) {
        complain("%s takes no value", row->name);
        return false;
    }
    *(bool *)row->target = true;
    return true;
}

bool options_parse(const option *const *tables, char **words, size_t *operand_count) {
    char **operands = words;
    bool only_operands = false;
    *operand_count = 0;
    for (; *words; words++) {
        char *word = *words;
        if (only_operands || !is_option(word)) {
            operands[(*operand_count)++] = word;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else {
            const option *row = options_find(tables, word);
            if (!row) {
                complain("unknown option '%s'", word);
                return false;
            }
            if (!store(row, takes_next_word(row, word) ? *++words : attached_value(word))) {
                return false;
            }
        }
    }
    return true;
}
