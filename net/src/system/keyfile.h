// A key file is one line: a word for its kind, the format's version, and the key in hexadecimal.
#ifndef CLV_KEYFILE_H
#define CLV_KEYFILE_H

#include <cleave/runtime.h>

enum { CLV_KEY_SIZE = 32 };

typedef struct clv_key_kind {
    const char *word; // of up to 31 characters
    const char *noun; // for such a file
} clv_key_kind;

#define CLV_KEY_DIGITS "0123456789abcdefABCDEF"

// A key alone, as text. Parsing is false unless that is all there is.
void clv_key_format(const uint8_t key[CLV_KEY_SIZE], char text[2 * CLV_KEY_SIZE + 1]);
bool clv_key_parse(const char *text, uint8_t key[CLV_KEY_SIZE]);

// The rest explain a failure with cleave_fail().

// Writes a key to a file that only its owner can read. Never overwrites.
cleave_status clv_key_save(cleave_runtime *runtime, const clv_key_kind *kind, const char *path,
                           const uint8_t key[CLV_KEY_SIZE]);

// The same for a new random key.
cleave_status clv_key_create(cleave_runtime *runtime, const clv_key_kind *kind, const char *path);
cleave_status clv_key_load(cleave_runtime *runtime, const clv_key_kind *kind, const char *path,
                           uint8_t key[CLV_KEY_SIZE]);

#endif
