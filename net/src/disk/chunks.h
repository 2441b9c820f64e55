// The chunks that a node holds: a file each in `chunks/`, named by its digest, and encrypted with
// the folder's own `key`. Any threads may work on them at once, each with a sealer of its own.
#ifndef CLV_DISK_CHUNKS_H
#define CLV_DISK_CHUNKS_H

#include "disk/folder.h"
#include "protocol/protocol.h"
#include "system/keyfile.h"

typedef struct clv_chunks {
    const clv_folder *folder;
    int fd;
    uint64_t found; // bytes, when it was opened
    uint8_t key[CLV_KEY_SIZE];
} clv_chunks;

// These three explain a failure with cleave_fail(). Whatever happens, closing follows.

// A new key would make every chunk look damaged, so it is made only for a new store.
cleave_status clv_chunks_open(const clv_folder *folder, bool has_records, clv_chunks *chunks);

// Half of the space that they take, and that is free.
cleave_status clv_chunks_default_quota(const clv_chunks *chunks, uint64_t *quota);
cleave_status clv_chunks_restore(const clv_chunks *chunks, clv_protocol *protocol);
void clv_chunks_close(clv_chunks *chunks);

typedef struct clv_sealer clv_sealer;

// Null if memory runs out.
clv_sealer *clv_sealer_create(const clv_chunks *chunks);
void clv_sealer_destroy(clv_sealer *sealer);

// Reads, writes or removes one. For a record that is to be saved, makes their names durable.
void clv_chunks_do(const clv_chunks *chunks, clv_sealer *sealer, clv_deed *deed);

#endif
