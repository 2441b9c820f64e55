#include "system/keyfile.h"

#include "system/crypto.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define UTF8_MARK "\xEF\xBB\xBF"

enum { FORMAT_VERSION = 1, KEY_DIGITS = 2 * CLV_KEY_SIZE, LONGEST_FILE = 4096, LONGEST_FLAW = 128 };

void clv_key_format(const uint8_t key[CLV_KEY_SIZE], char text[2 * CLV_KEY_SIZE + 1]) {
    for (size_t i = 0; i < CLV_KEY_SIZE; i++) {
        sprintf(text + 2 * i, "%02x", key[i]);
    }
}

static bool write_key(int fd, const clv_key_kind *kind, const uint8_t *key) {
    char line[KEY_DIGITS + 48];
    size_t size = (size_t)sprintf(line, "%.31s %d ", kind->word, FORMAT_VERSION);
    clv_key_format(key, line + size);
    size += KEY_DIGITS;
    line[size++] = '\n';
    errno = ENOSPC; // what a short write means
    const bool written = write(fd, line, size) == (ssize_t)size && fsync(fd) == 0;
    OPENSSL_cleanse(line, sizeof line);
    return written;
}

static int create_private(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

// FAT and Android have no links, so there an empty file holds the name until the rename.
static bool name_without_replacing(const char *temporary, const char *path) {
    if (link(temporary, path) == 0) {
        return true;
    }
    const int fd = create_private(path);
    if (fd < 0) {
        return false;
    }
    close(fd);
    if (rename(temporary, path) == 0) {
        return true;
    }
    const int error = errno;
    unlink(path);
    errno = error;
    return false;
}

// Returns 0 or an error number.
static int save(const char *path, const clv_key_kind *kind, const uint8_t *key, uint32_t tag) {
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%s.%08" PRIx32, path, tag) >= PATH_MAX) {
        return ENAMETOOLONG;
    }
    const int fd = create_private(temporary);
    if (fd < 0) {
        return errno;
    }
    const int error =
        write_key(fd, kind, key) && name_without_replacing(temporary, path) ? 0 : errno;
    close(fd);
    unlink(temporary);
    return error;
}

cleave_status clv_key_save(cleave_runtime *runtime, const clv_key_kind *kind, const char *path,
                           const uint8_t key[CLV_KEY_SIZE]) {
    uint32_t tag = 0;
    if (RAND_bytes((unsigned char *)&tag, sizeof tag) != 1) {
        return cleave_fail(runtime, CLEAVE_SYSTEM, "OpenSSL has no random bytes for a key");
    }
    const int error = save(path, kind, key, tag);
    if (error == EEXIST) {
        return cleave_fail(runtime, CLEAVE_SYSTEM,
                           "%s already exists, and a %s never overwrites anything", path,
                           kind->noun);
    }
    return error ? cleave_fail(runtime, CLEAVE_SYSTEM, "cannot write %s: %s", path, strerror(error))
                 : CLEAVE_OK;
}

cleave_status clv_key_create(cleave_runtime *runtime, const clv_key_kind *kind, const char *path) {
    if (!path || !*path) {
        return cleave_fail(runtime, CLEAVE_INVALID, "the %s's `path` is empty", kind->noun);
    }
    clv_crypto_start();
    uint8_t key[CLV_KEY_SIZE];
    const cleave_status status =
        RAND_priv_bytes(key, sizeof key) == 1
            ? clv_key_save(runtime, kind, path, key)
            : cleave_fail(runtime, CLEAVE_SYSTEM, "OpenSSL has no random bytes for a key");
    OPENSSL_cleanse(key, sizeof key);
    return status;
}

// Reads without stdio, whose buffer would keep the key. Returns 0 or an error number.
static int read_start(const char *path, char text[LONGEST_FILE], size_t *size) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return errno;
    }
    ssize_t got = 0;
    while ((got = TEMP_FAILURE_RETRY(read(fd, text + *size, LONGEST_FILE - *size))) > 0) {
        *size += (size_t)got;
    }
    const int error = got < 0 ? errno : 0;
    close(fd);
    return error;
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, BLANKS);
}

// These two return null, or what is wrong with the file. The second may write that to `flaw`.
static const char *parse_key(const char *at, const char *end, uint8_t *key) {
    const size_t digits = strspn(at, CLV_KEY_DIGITS);
    const bool ends = skip_blanks(at + digits) == end;
    if (digits < KEY_DIGITS && ends) {
        return "is cut short: a key has 64 hexadecimal digits";
    }
    if (digits != KEY_DIGITS) {
        return "is damaged: a key has 64 hexadecimal digits";
    }
    if (!ends) {
        return "is damaged: something follows the key";
    }
    for (size_t i = 0; i < CLV_KEY_SIZE; i++, at += 2) {
        key[i] = (uint8_t)(16 * OPENSSL_hexchar2int((unsigned char)at[0]) +
                           OPENSSL_hexchar2int((unsigned char)at[1]));
    }
    return NULL;
}

bool clv_key_parse(const char *text, uint8_t key[CLV_KEY_SIZE]) {
    return !parse_key(text, text + strlen(text), key);
}

static const char *parse(const char *text, const char *end, const clv_key_kind *kind, uint8_t *key,
                         char *flaw) {
    if (!strncmp(text, "\xFF\xFE", 2) || !strncmp(text, "\xFE\xFF", 2)) {
        snprintf(flaw, LONGEST_FLAW, "is in UTF-16, and a %s is plain ASCII", kind->noun);
        return flaw;
    }
    const char *at = skip_blanks(strncmp(text, UTF8_MARK, 3) ? text : text + 3);
    if (at == end) {
        return "is empty";
    }
    if (strncasecmp(at, kind->word, strlen(kind->word)) != 0) {
        snprintf(flaw, LONGEST_FLAW, "is not a %s: it does not start with \"%s\"", kind->noun,
                 kind->word);
        return flaw;
    }
    at = skip_blanks(at + strlen(kind->word));
    char *after = NULL;
    const long version = strtol(at, &after, 10);
    if (at != end && (version < 1 || !strchr(BLANKS, *after))) {
        return "is damaged: it states no version";
    }
    if (version > FORMAT_VERSION) {
        snprintf(flaw, LONGEST_FLAW, "is a %s of a newer version than this Cleave reads",
                 kind->noun);
        return flaw;
    }
    return parse_key(skip_blanks(after), end, key);
}

cleave_status clv_key_load(cleave_runtime *runtime, const clv_key_kind *kind, const char *path,
                           uint8_t key[CLV_KEY_SIZE]) {
    char text[LONGEST_FILE + 1] = "";
    size_t size = 0;
    const int error = read_start(path, text, &size);
    const char *flaw = error ? NULL : parse(text, text + size, kind, key, (char[LONGEST_FLAW]){0});
    OPENSSL_cleanse(text, sizeof text);
    if (error) {
        return cleave_fail(runtime, CLEAVE_SYSTEM, "cannot read the %s %s: %s", kind->noun, path,
                           error == EISDIR ? "it is a folder" : strerror(error));
    }
    return flaw ? cleave_fail(runtime, CLEAVE_BAD_FILE, "%s %s", path, flaw) : CLEAVE_OK;
}
