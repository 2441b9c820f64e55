#include "workloads/numbers.h"

#include "base/console.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t\n\v\f\r"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_NUMBER "'%s%s' is not a whole number from 0 to %" PRIu64

static void extend_word(numeral *word, unsigned char byte) {
    if (word->length < NUMERAL_SHOWN) {
        word->start[word->length] = byte;
    }
    word->length++;
    const unsigned digit = (unsigned)byte - '0';
    if (digit < 10) {
        word->is_wrong |= word->value >= UINT64_MAX / 10 && word->value > (UINT64_MAX - digit) / 10;
        word->value = word->value * 10 + digit;
        word->has_digits = true;
    } else if (word->length == 3 && memcmp(word->start, BYTE_ORDER_MARK, 3) == 0) {
        *word = (numeral){0}; // files that were joined have one each
    } else {
        word->is_wrong |= byte != '+' || word->length > 1;
    }
}

// What a terminal would hide or obey is shown by its code.
static void reject_word(const numeral *word, uint64_t line) {
    char shown[4 * NUMERAL_SHOWN + 1] = "", *end = shown;
    for (size_t i = 0; i < word->length && i < NUMERAL_SHOWN; i++) {
        const unsigned char byte = word->start[i];
        end += sprintf(end, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    const char *rest = word->length > NUMERAL_SHOWN ? "..." : "";
    if (line > 0) {
        complain("line %" PRIu64 ": " NO_NUMBER, line, shown, rest, UINT64_MAX);
    } else {
        complain(NO_NUMBER, shown, rest, UINT64_MAX);
    }
}

static void end_word(number_reader *self, uint64_t line) {
    if (self->word.has_digits && !self->word.is_wrong) {
        self->numbers[self->count++] = self->word.value;
    } else {
        reject_word(&self->word, line);
        self->rejected++;
    }
    self->word = (numeral){0};
}

void numbers_read_word(number_reader *self, const char *word) {
    word += strspn(word, BLANKS);
    size_t length = strlen(word);
    while (length > 0 && strchr(BLANKS, word[length - 1])) {
        length--;
    }
    for (size_t i = 0; i < length; i++) {
        extend_word(&self->word, (unsigned char)word[i]);
    }
    end_word(self, 0);
}

static inline void read_byte(number_reader *self, unsigned char byte) {
    if (byte != ' ' && (byte < '\t' || byte > '\r')) {
        extend_word(&self->word, byte);
        return;
    }
    if (self->word.length > 0) {
        end_word(self, self->lines + 1);
    }
    self->lines += byte == '\n';
}

static void read_utf16_byte(number_reader *self, unsigned char byte) {
    if (self->holds_byte) {
        const int unit =
            self->encoding == ENCODING_UTF16_LE ? byte << 8 | self->held : self->held << 8 | byte;
        if (unit != 0xFEFF || self->word.length > 0) {
            read_byte(self, unit < 0x80 ? (unsigned char)unit : '?');
        }
    }
    self->holds_byte = !self->holds_byte;
    self->held = byte;
}

void numbers_read_text(number_reader *self, const unsigned char *bytes, size_t size) {
    if (self->encoding == ENCODING_UNKNOWN && size > 0) { // UTF-8 has neither of these bytes
        self->encoding = bytes[0] == 0xFF   ? ENCODING_UTF16_LE
                         : bytes[0] == 0xFE ? ENCODING_UTF16_BE
                                            : ENCODING_UTF8;
    }
    for (size_t i = 0; i < size; i++) {
        if (self->encoding == ENCODING_UTF8) {
            read_byte(self, bytes[i]);
        } else {
            read_utf16_byte(self, bytes[i]);
        }
    }
}

void numbers_end_text(number_reader *self) {
    if (self->holds_byte) {
        read_byte(self, '?');
    }
    read_byte(self, '\n');
}
