// What follows from a record alone.
#ifndef CLV_RECORD_H
#define CLV_RECORD_H

#include "protocol/disk.h"
#include <cleave/store.h>

enum {
    CLV_STORE_CHUNK = 2 << 20,
    CLV_MOST_CHUNKS = CLV_STORE_CHUNK / CLV_DIGEST, // of a file, so that its manifest is a chunk
    CLV_RESERVED = '\1', // starts the names that are Cleave's own, which no list of files shows
};

_Static_assert(CLEAVE_MAX_FILE == (uint64_t)CLV_STORE_CHUNK * CLV_MOST_CHUNKS, "as documented");

// A name, or the start of one.
bool clv_is_prefix(const char *name);

// False for null. The rest expect a sound one.
bool clv_is_record(const Clv__Record *record);

// Below, at or above 0, as `one` is older than `other`, the same, or newer.
int clv_record_compare(const Clv__Record *one, const Clv__Record *other);

size_t clv_record_chunks(const Clv__Record *record);
size_t clv_record_chunk_size(const Clv__Record *record, size_t position);

// The size of its chunks' digests in turn. If that is above one digest, they are a chunk
// themselves.
size_t clv_manifest_size(const Clv__Record *record);

void clv_digest_chunk(const void *bytes, size_t size, uint8_t digest[CLV_DIGEST]);
bool clv_has_digest(const void *bytes, size_t size, const uint8_t *digest);

// A quick hash, for tables and for spreading files over disks.
uint64_t clv_hash(uint64_t seed, const void *bytes, size_t size);

#endif
