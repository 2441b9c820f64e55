// The chunks of puts that are under way. They are pinned from the moment that they are named until
// the writer, who has seen its record published, lets go.
#include "protocol/store/hoard.h"

enum { MOST_UPLOADS = 256, MOST_PIECES = 64 };

typedef struct upload {
    clv_entry entry; // the call
    clv_id writer;
    uint64_t first; // the position in the file of the hoard's first chunk
    clv_hoard hoard;
    size_t told;
    double heard_at;
    bool owes_answer;
} upload;

static void drop(clv_protocol *protocol, upload *dropped, char *why) {
    if (why) {
        clv_send_kept(protocol, dropped->writer, (Clv__Kept){.call = dropped->entry.key}, why);
    }
    clv_hoard_release(protocol, &dropped->hoard);
    clv_table_remove(&protocol->store->uploads, &dropped->entry);
}

static bool is_keep(const Clv__Keep *keep) {
    bool good = keep->n_pieces <= MOST_PIECES && keep->first <= CLV_MOST_CHUNKS - keep->n_pieces;
    for (size_t i = 0; good && i < keep->n_pieces; i++) {
        const Clv__Piece *piece = keep->pieces[i];
        good = piece->digest.len == CLV_DIGEST && piece->size && piece->size <= CLV_STORE_CHUNK;
    }
    return good;
}

static void add_pieces(clv_protocol *protocol, upload *open, const Clv__Keep *keep) {
    const size_t before = open->hoard.count;
    char why[CLV_REASON] = "it is out of memory";
    // Others have the chunks that went by while this node was not asked.
    open->first = MAX(open->first + before, keep->first) - before;
    // Nor does the writer still show those that this node had before it restarted.
    const size_t released = (size_t)(MAX(keep->first, open->first) - open->first);
    open->hoard.gathered = MAX(open->hoard.gathered, released);
    for (size_t i = (size_t)(open->first + before - keep->first); i < keep->n_pieces; i++) {
        const Clv__Piece *piece = keep->pieces[i];
        if (!clv_hoard_add(protocol, &open->hoard, piece->digest.data, piece->size) ||
            clv_shelf_overflows(protocol, 0, why)) {
            drop(protocol, open, why);
            return;
        }
    }
    open->owes_answer |= open->hoard.count == before || before == 0;
}

const char *clv_uploads_keep(clv_protocol *protocol, clv_id from, const Clv__Keep *keep) {
    if (!is_keep(keep)) {
        return "a list of chunks is malformed";
    }
    clv_table *uploads = &protocol->store->uploads;
    upload *open = clv_table_find(uploads, keep->call);
    if (!open && !keep->ends && protocol->store->disk.start && uploads->count < MOST_UPLOADS) {
        open = clv_table_add(uploads, keep->call, sizeof *open);
    }
    if (open && keep->ends) {
        drop(protocol, open, NULL);
    } else if (open) {
        open->writer = from;
        open->heard_at = protocol->now;
        add_pieces(protocol, open, keep);
    }
    return NULL;
}

static void advance(clv_protocol *protocol, upload *open) {
    char why[CLV_REASON];
    if (clv_is_due(protocol, open->heard_at + clv_store_lease(protocol))) {
        drop(protocol, open, NULL);
    } else if (!clv_hoard_gather(protocol, &open->hoard, &(clv_sources){{open->writer}, 1}) &&
               clv_shelf_overflows(protocol, 0, why)) {
        drop(protocol, open, why);
    } else if (open->owes_answer || open->told != open->hoard.gathered) {
        open->owes_answer = false;
        open->told = open->hoard.gathered;
        clv_send_kept(protocol, open->writer,
                      (Clv__Kept){.call = open->entry.key, .count = open->first + open->told},
                      NULL);
    }
}

void clv_uploads_tick(clv_protocol *protocol) {
    const clv_table *uploads = &protocol->store->uploads;
    for (size_t i = uploads->count; i-- > 0;) {
        advance(protocol, clv_table_at(uploads, i));
    }
}

void clv_uploads_clear(clv_protocol *protocol) {
    clv_table *uploads = &protocol->store->uploads;
    while (uploads->count > 0) {
        drop(protocol, clv_table_at(uploads, 0), NULL);
    }
    clv_table_clear(uploads);
}
