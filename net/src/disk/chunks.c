// A file has a header, and then the chunk in segments, each with its tag from AES-256-GCM. So any
// part can be served without reading the rest. A segment's nonce is the header's, with its number
// XORed into the last byte, and its tag also covers the chunk's digest and size.
#include "disk/chunks.h"

#include "protocol/store/record.h"
#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define FOLDER "chunks"
#define UNFINISHED ".part"
#define MAGIC "CLVC\1\0\0" // and the format's version, in four bytes

enum { SEGMENT = 64 << 10, TAG = 16, SEALED = SEGMENT + TAG, BATCH = 4 };
enum { SPARED = 1 << 20 }; // of the disk, so that a deletion can be recorded once chunks fill it
enum { DIGITS = 2 * CLV_DIGEST, DAMAGED = -1 }; // beside the numbers of errno

typedef struct header {
    char magic[8];
    uint8_t nonce[12];
} header;

_Static_assert(CLV_STORE_CHUNK / SEGMENT <= 256, "a segment's number fits in a byte");

struct clv_sealer {
    EVP_CIPHER_CTX *context;
    const uint8_t *key;
    uint8_t scratch[sizeof(header) + (size_t)BATCH * SEALED];
};

static const clv_key_kind key_file = {"cleave-state", "state key"};

clv_sealer *clv_sealer_create(const clv_chunks *chunks) {
    clv_sealer *sealer = malloc(sizeof *sealer);
    if (!sealer) {
        return NULL;
    }
    sealer->key = chunks->key;
    if (!(sealer->context = EVP_CIPHER_CTX_new()) ||
        !EVP_CipherInit_ex(sealer->context, EVP_aes_256_gcm(), NULL, NULL, NULL, 1)) {
        clv_sealer_destroy(sealer);
        return NULL;
    }
    return sealer;
}

void clv_sealer_destroy(clv_sealer *sealer) {
    if (sealer) {
        EVP_CIPHER_CTX_free(sealer->context);
        free(sealer);
    }
}

static size_t segment_size(const clv_deed *deed, size_t number) {
    return MIN(deed->size - number * SEGMENT, SEGMENT);
}

// Seals segment `number` of the deed's chunk, or opens it. The tag follows the sealed bytes.
static bool transform(const clv_sealer *sealer, const clv_deed *deed, const header *head,
                      size_t number, uint8_t *sealed, uint8_t *plain) {
    const int seals = deed->kind == CLV_WRITE_CHUNK;
    const uint32_t whole = htole32((uint32_t)deed->size);
    const int size = (int)segment_size(deed, number);
    uint8_t nonce[sizeof head->nonce];
    memcpy(nonce, head->nonce, sizeof nonce);
    nonce[sizeof nonce - 1] ^= (uint8_t)number;
    EVP_CIPHER_CTX *context = sealer->context;
    int done = 0;
    // A provider may prepare a key for one direction only.
    return EVP_CipherInit_ex(context, NULL, NULL, sealer->key, nonce, seals) &&
           EVP_CipherUpdate(context, NULL, &done, deed->digest, CLV_DIGEST) &&
           EVP_CipherUpdate(context, NULL, &done, (const uint8_t *)&whole, sizeof whole) &&
           EVP_CipherUpdate(context, seals ? sealed : plain, &done, seals ? plain : sealed, size) &&
           (seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG, sealed + size)) &&
           EVP_CipherFinal_ex(context, sealed + size, &done) &&
           (!seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG, sealed + size));
}

// From here on, an int is 0 or what went wrong.

static int read_at(int fd, void *into, size_t size, size_t offset) {
    const ssize_t got = pread(fd, into, size, (off_t)offset);
    return got < 0 ? errno : (size_t)got < size ? DAMAGED : 0;
}

static int read_segments(int fd, clv_sealer *sealer, const clv_deed *deed) {
    if (deed->range.begin == 0) { // the rest is soon asked for
        posix_fadvise(fd, 0, 0, POSIX_FADV_WILLNEED);
    }
    header head;
    int error = read_at(fd, &head, sizeof head, 0);
    if (!error && memcmp(head.magic, MAGIC, sizeof head.magic) != 0) {
        return DAMAGED;
    }
    for (size_t at = deed->range.begin, part = 0; !error && at < deed->range.end; at += part) {
        const size_t number = at / SEGMENT;
        const size_t size = segment_size(deed, number);
        uint8_t *into = (uint8_t *)deed->bytes + (at - deed->range.begin);
        part = MIN(size - at % SEGMENT, deed->range.end - at);
        uint8_t *plain = part == size ? into : sealer->scratch + SEALED;
        error = read_at(fd, sealer->scratch, size + TAG, sizeof head + number * SEALED);
        if (!error && !transform(sealer, deed, &head, number, sealer->scratch, plain)) {
            return DAMAGED;
        }
        if (!error && plain != into) {
            memcpy(into, plain + at % SEGMENT, part);
        }
    }
    return error;
}

static int read_chunk(const clv_chunks *chunks, clv_sealer *sealer, const char *name,
                      const clv_deed *deed) {
    const int fd = openat(chunks->fd, name, O_RDONLY | O_CLOEXEC);
    const int error = fd < 0 ? errno : read_segments(fd, sealer, deed);
    if (fd >= 0) {
        close(fd);
    }
    return error;
}

static int write_all(int fd, const uint8_t *bytes, size_t size) {
    for (ssize_t written = 0; size > 0; bytes += written, size -= (size_t)written) {
        if ((written = write(fd, bytes, size)) < 0) {
            return errno;
        }
    }
    return 0;
}

static int check_room(int fd) {
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_blocks > 0 &&
                   (uint64_t)system.f_bavail * (uint64_t)system.f_bsize < SPARED
               ? ENOSPC
               : 0;
}

static int write_segments(int fd, clv_sealer *sealer, const clv_deed *deed) {
    header head = {.magic = MAGIC};
    int error = RAND_bytes(head.nonce, sizeof head.nonce) == 1 ? 0 : EAGAIN;
    memcpy(sealer->scratch, &head, sizeof head);
    const size_t count = howmany(deed->size, SEGMENT);
    if (count > BATCH) { // only a hint, which spares the file system a reservation for each block
        (void)!fallocate(fd, 0, 0, (off_t)(sizeof head + deed->size + count * TAG));
    }
    for (size_t number = 0, filled = sizeof head; !error && number < count; number++) {
        if (!transform(sealer, deed, &head, number, sealer->scratch + filled,
                       (uint8_t *)deed->bytes + number * SEGMENT)) {
            return ENOMEM;
        }
        filled += segment_size(deed, number) + TAG;
        if (number % BATCH == BATCH - 1 || number == count - 1) {
            error = write_all(fd, sealer->scratch, filled);
            filled = 0;
        }
    }
    error = error ? error : check_room(fd);
    return error || fdatasync(fd) == 0 ? error : errno;
}

static int write_chunk(const clv_chunks *chunks, clv_sealer *sealer, const char *name,
                       const clv_deed *deed) {
    char unfinished[DIGITS + sizeof UNFINISHED];
    snprintf(unfinished, sizeof unfinished, "%s" UNFINISHED, name);
    const int fd = openat(chunks->fd, unfinished, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0) {
        return errno;
    }
    int error = write_segments(fd, sealer, deed);
    // The next chunk then gets these pages, and a large file drives nothing else from the cache.
    if (deed->size == CLV_STORE_CHUNK) {
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    }
    close(fd);
    if (!error && renameat(chunks->fd, unfinished, chunks->fd, name) != 0) {
        error = errno;
    }
    if (error) {
        unlinkat(chunks->fd, unfinished, 0);
    }
    return error;
}

static int perform(const clv_chunks *chunks, clv_sealer *sealer, const char *name,
                   const clv_deed *deed) {
    switch (deed->kind) {
    case CLV_READ_CHUNK:
        return sealer ? read_chunk(chunks, sealer, name, deed) : ENOMEM;
    case CLV_WRITE_CHUNK:
        return sealer ? write_chunk(chunks, sealer, name, deed) : ENOMEM;
    case CLV_REMOVE_CHUNK:
        return unlinkat(chunks->fd, name, 0) == 0 ? 0 : errno;
    case CLV_SAVE_RECORD:
        return deed->record->size == 0 || fsync(chunks->fd) == 0 ? 0 : errno;
    default:
        return 0;
    }
}

void clv_chunks_do(const clv_chunks *chunks, clv_sealer *sealer, clv_deed *deed) {
    char name[DIGITS + 1] = "";
    for (size_t i = 0; deed->digest && i < DIGITS; i++) {
        name[i] = "0123456789abcdef"[deed->digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
    }
    const int error = perform(chunks, sealer, name, deed);
    const bool reads = deed->kind == CLV_READ_CHUNK;
    if (error) {
        deed->status = reads && (error == DAMAGED || error == ENOENT || error == EIO)
                           ? CLEAVE_BAD_FILE
                           : clv_status_of_error(error);
        snprintf(deed->why, sizeof deed->why, "cannot %s %.80s/" FOLDER "/%s: %s",
                 reads ? "read" : "write to", chunks->folder->path, reads ? name : "",
                 error == DAMAGED ? "it is damaged" : strerror(error));
    }
}

// Calls `visit` with the digest and size of each chunk until it returns false, and removes what a
// crash has left unfinished. Other files are not Cleave's.
static cleave_status walk(const clv_chunks *chunks,
                          bool (*visit)(void *user, const uint8_t *digest, size_t size),
                          void *user) {
    char path[PATH_MAX];
    clv_folder_path(chunks->folder, FOLDER, path);
    DIR *listing = opendir(path);
    if (!listing) {
        return clv_folder_fail(chunks->folder, "list", FOLDER);
    }
    bool goes_on = true;
    for (const struct dirent *entry; goes_on && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        uint8_t digest[CLV_DIGEST];
        struct stat file;
        if (strspn(name, "0123456789abcdef") != DIGITS) {
            continue;
        }
        if (strcmp(name + DIGITS, UNFINISHED) == 0) {
            unlinkat(chunks->fd, name, 0);
        } else if (!name[DIGITS] && fstatat(chunks->fd, name, &file, 0) == 0 &&
                   OPENSSL_hexstr2buf_ex(digest, sizeof digest, NULL, name, '\0')) {
            const size_t sealed = (size_t)MAX(file.st_size - (off_t)sizeof(header), 0);
            goes_on = visit(user, digest, sealed - MIN(howmany(sealed, SEALED) * TAG, sealed));
        }
    }
    closedir(listing);
    return goes_on ? CLEAVE_OK
                   : cleave_fail(chunks->folder->runtime, CLEAVE_NO_MEMORY,
                                 "out of memory for the store's chunks");
}

static bool add_size(void *total, const uint8_t *digest, size_t size) {
    (void)digest;
    *(uint64_t *)total += size;
    return true;
}

static bool restore(void *protocol, const uint8_t *digest, size_t size) {
    return clv_protocol_restore_chunk(protocol, digest, size);
}

cleave_status clv_chunks_restore(const clv_chunks *chunks, clv_protocol *protocol) {
    return walk(chunks, restore, protocol);
}

cleave_status clv_chunks_default_quota(const clv_chunks *chunks, uint64_t *quota) {
    struct statfs system;
    if (fstatfs(chunks->fd, &system) != 0) {
        return clv_folder_fail(chunks->folder, "measure", FOLDER);
    }
    *quota = (chunks->found + (uint64_t)system.f_bavail * (uint64_t)system.f_bsize) / 2;
    return CLEAVE_OK;
}

static cleave_status load_key(clv_chunks *chunks, bool is_new) {
    const clv_folder *folder = chunks->folder;
    char path[PATH_MAX];
    clv_folder_path(folder, "key", path);
    cleave_status status = CLEAVE_OK;
    if (access(path, F_OK) != 0) {
        status = is_new ? clv_key_create(folder->runtime, &key_file, path)
                        : clv_folder_refuse(folder, "key", "is missing");
    }
    if (status || (status = clv_key_load(folder->runtime, &key_file, path, chunks->key))) {
        return status;
    }
    return fsync(folder->fd) == 0 ? CLEAVE_OK : clv_folder_fail(folder, "sync", "");
}

cleave_status clv_chunks_open(const clv_folder *folder, bool has_records, clv_chunks *chunks) {
    *chunks = (clv_chunks){.folder = folder, .fd = -1};
    if ((mkdirat(folder->fd, FOLDER, 0700) != 0 && errno != EEXIST) ||
        (chunks->fd = openat(folder->fd, FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        return clv_folder_fail(folder, "open", FOLDER);
    }
    const cleave_status status = walk(chunks, add_size, &chunks->found);
    return status ? status : load_key(chunks, !has_records && chunks->found == 0);
}

void clv_chunks_close(clv_chunks *chunks) {
    if (chunks->fd >= 0) {
        close(chunks->fd);
    }
    OPENSSL_cleanse(chunks->key, sizeof chunks->key);
}
