// What replaces SHA256_Init() allocates, and so can fail.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "protocol/store/record.h"

#include "protocol/check.h"
#include "protocol/core.h"
#include <openssl/sha.h>
#include <string.h>
#include <sys/param.h>

#define HIGHEST_COUNTER (UINT64_C(1) << 62)

bool clv_is_prefix(const char *name) {
    return clv_is_text(name + (*name == CLV_RESERVED), CLEAVE_MAX_FILE_NAME);
}

bool clv_is_record(const Clv__Record *record) {
    return record && *record->name && clv_is_prefix(record->name) &&
           record->counter <= HIGHEST_COUNTER && record->copies >= 1 &&
           record->copies <= CLEAVE_MAX_COPIES && record->chunk >= 1 &&
           record->chunk <= CLV_STORE_CHUNK &&
           record->size <= (record->deleted ? 0 : (uint64_t)record->chunk * CLV_MOST_CHUNKS) &&
           record->content.len == (record->size ? CLV_DIGEST : 0);
}

int clv_record_compare(const Clv__Record *one, const Clv__Record *other) {
    return one->counter != other->counter
               ? (one->counter > other->counter) - (one->counter < other->counter)
               : (one->writer > other->writer) - (one->writer < other->writer);
}

size_t clv_record_chunks(const Clv__Record *record) {
    return (size_t)howmany(record->size, record->chunk);
}

size_t clv_record_chunk_size(const Clv__Record *record, size_t position) {
    return (size_t)MIN(record->size - (uint64_t)position * record->chunk, record->chunk);
}

size_t clv_manifest_size(const Clv__Record *record) {
    return clv_record_chunks(record) * CLV_DIGEST;
}

void clv_digest_chunk(const void *bytes, size_t size, uint8_t digest[CLV_DIGEST]) {
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, bytes, size);
    SHA256_Final(digest, &context);
}

bool clv_has_digest(const void *bytes, size_t size, const uint8_t *digest) {
    uint8_t found[CLV_DIGEST];
    clv_digest_chunk(bytes, size, found);
    return memcmp(found, digest, CLV_DIGEST) == 0;
}

uint64_t clv_hash(uint64_t seed, const void *bytes, size_t size) {
    uint64_t hash = clv_digest(seed, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MIN(size - at, sizeof word));
        hash = clv_digest(clv_digest(hash, word), seed);
    }
    return hash;
}
