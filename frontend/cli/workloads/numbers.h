// 64-bit numbers in decimal, from words or from text of any length.
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NUMERAL_SHOWN = 40 };

// A word, as far as it has been read.
typedef struct numeral {
    uint64_t value;
    uint64_t length;
    bool has_digits, is_wrong;
    unsigned char start[NUMERAL_SHOWN];
} numeral;

typedef enum text_encoding {
    ENCODING_UNKNOWN,
    ENCODING_UTF8,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
} text_encoding;

// Starts as zeros but for `numbers`. Each word that is no such number is named in a complaint.
typedef struct number_reader {
    uint64_t *numbers; // the caller makes room, and may empty them at any time
    size_t count;
    uint64_t rejected;

    numeral word;
    uint64_t lines; // that have ended
    text_encoding encoding;
    bool holds_byte; // the first of a pair
    unsigned char held;
} number_reader;

// Adds one number at most.
void numbers_read_word(number_reader *self, const char *word);

// Goes on with a text, and adds at most `size` / 2 + 1 numbers.
void numbers_read_text(number_reader *self, const unsigned char *bytes, size_t size);

// Adds one number at most.
void numbers_end_text(number_reader *self);

#endif
