// Options are rows of tables, from which both the parser and --help work.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct option option;

// Stores `text` in the option's target, or complains and returns false.
typedef bool option_parser(const option *self, const char *text);

// A table ends with a row that has no name.
struct option {
    const char *name;     // with its dashes
    const char *argument; // what --help calls the value; null for a flag
    const char *help;
    option_parser *parse; // null for a flag, whose target is a bool
    void *target;
    double min, max;
    const char *alias; // a short name
};

// The row that `word` ("--name", "--name=value", "-o" or "-ovalue") refers to, or null. `tables`
// ends with null.
const option *options_find(const option *const *tables, const char *word);

bool is_option(const char *word);

// Whether the value of `row`, written as `word`, is the word after it.
bool takes_next_word(const option *row, const char *word);

// Stores the options among `words`, which end with null, and moves the operands to the front.
// Complains and returns false at the first mistake.
bool options_parse(const option *const *tables, char **words, size_t *operand_count);

#endif
