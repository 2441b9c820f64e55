// The root's answers. Any other member only says where the root is.
#include "protocol/check.h"
#include "protocol/store/catalog.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_PASSED_OVER = 16384, MOST_SHUNNED = 64 };

// A reply, with room for one file and the nodes to place it on.
typedef struct draft {
    Clv__Reply reply;
    Clv__Listing listing, *listings[1];
    Clv__Contact *holders[CLEAVE_MAX_COPIES], *nodes[CLEAVE_MAX_COPIES];
} draft;

static void start_draft(draft *answer, uint64_t query) {
    clv__reply__init(&answer->reply);
    answer->reply.query = query;
    answer->reply.nodes = answer->nodes;
    answer->reply.files = answer->listings;
    answer->listings[0] = &answer->listing;
}

static bool is_missed_somewhere(const clv_version *version) {
    const clv_copy *copy = LIST_FIRST(&version->copies);
    while (copy && (clv_copy_is_here(copy) || copy->depot->presence == CLV_AWAY)) {
        copy = LIST_NEXT(copy, in_version);
    }
    return copy;
}

static void find(clv_protocol *protocol, const clv_file *file, draft *answer) {
    const clv_version *current = file ? clv_file_current(file) : NULL;
    if (current && !current->record->deleted) {
        clv_version_describe(protocol, current, &answer->listing, answer->holders);
        answer->reply.n_files = 1;
        if (answer->listing.whole == 0 && is_missed_somewhere(current)) {
            answer->reply.kind = CLV__REPLY__KIND__NOT_YET;
        }
    }
}

static bool has_a_version(const clv_file *file, const clv_depot *depot) {
    const clv_version *version = file ? LIST_FIRST(&file->versions) : NULL;
    while (version && !clv_version_copy_on(version, depot)) {
        version = LIST_NEXT(version, link);
    }
    return version;
}

static bool is_among(const uint64_t *ids, size_t count, clv_id id) {
    return clv_position_of(ids, count, id) < count;
}

// 0 if it is no place at all. One that has a version may have most of the chunks, and so the room.
static uint64_t merit_of(const clv_depot *depot, const clv_file *file, const Clv__Query *query,
                         clv_id from) {
    const bool has_room = depot->room >= query->record->size;
    const bool has_version = has_a_version(file, depot);
    if (depot->presence != CLV_HERE || !(has_room || has_version) ||
        is_among(query->excluded, query->n_excluded, depot->node)) {
        return 0;
    }
    const bool is_trusted = !is_among(query->doubted, query->n_doubted, depot->node);
    return (uint64_t)is_trusted << 63 | (uint64_t)has_room << 62 | (uint64_t)has_version << 61 |
           (uint64_t)(depot->node == from) << 60 | clv_depot_rank(depot, query->record->name) >> 4 |
           1;
}

static void place(clv_protocol *protocol, const clv_file *file, const Clv__Query *query,
                  clv_id from, Clv__Reply *reply) {
    const clv_table *depots = &protocol->store->catalog.depots;
    reply->counter = file ? LIST_FIRST(&file->versions)->record->counter : 0;
    for (uint64_t ceiling = UINT64_MAX; ceiling && reply->n_nodes < query->record->copies;) {
        const clv_depot *best = NULL;
        uint64_t best_merit = 0;
        for (size_t i = 0; i < depots->count; i++) {
            const uint64_t merit = merit_of(clv_table_at(depots, i), file, query, from);
            if (merit < ceiling && merit > best_merit) {
                best = clv_table_at(depots, i);
                best_merit = merit;
            }
        }
        if (best) {
            reply->nodes[reply->n_nodes++] = clv_peers_contact(protocol, best->node);
        }
        ceiling = best_merit;
    }
    // A node may be about to come back, or to drop a file.
    for (size_t i = 0; i < depots->count && reply->n_nodes < query->record->copies; i++) {
        const clv_depot *depot = clv_table_at(depots, i);
        reply->holders += depot->presence == CLV_HERE;
        if (depot->presence == CLV_MISSED || depot->orders > 0) {
            reply->kind = CLV__REPLY__KIND__NOT_YET;
        }
    }
}

void clv_queries_wake(clv_protocol *protocol, const clv_version *current) {
    clv_file *file = current->file;
    const Clv__Record awaited = {.counter = file->waiter.counter, .writer = file->waiter.writer};
    if (file->waiter.node && clv_record_compare(current->record, &awaited) >= 0 &&
        clv_version_is_safe(current)) {
        draft answer;
        start_draft(&answer, file->waiter.query);
        find(protocol, file, &answer);
        CLV_SEND_STORE(protocol, file->waiter.node, REPLY, reply, &answer.reply);
        file->waiter.node = 0;
    }
}

// False if the file is not known yet. Of two writers at once, the first has to ask again.
static bool await(clv_protocol *protocol, clv_file *file, const Clv__Query *query, clv_id from) {
    if (file) {
        file->waiter.node = from;
        file->waiter.query = query->id;
        file->waiter.counter = query->record->counter;
        file->waiter.writer = query->record->writer;
        clv_file_queue_at(file, &protocol->store->catalog.dirty);
    }
    return file;
}

typedef struct page {
    Clv__Listing listings[CLV_PAGE_ENTRIES], *pointers[CLV_PAGE_ENTRIES];
    Clv__Contact *holders[CLV_PAGE_ENTRIES][CLEAVE_MAX_COPIES];
    Clv__Contact names[CLV_PAGE_ENTRIES][CLEAVE_MAX_COPIES];
} page;

// Returns its size.
static size_t add_to_page(clv_protocol *protocol, page *listed, size_t at,
                          const clv_version *version) {
    Clv__Listing *listing = listed->pointers[at] = &listed->listings[at];
    clv_version_describe(protocol, version, listing, listed->holders[at]);
    for (size_t i = 0; i < listing->n_holders; i++) {
        listed->names[at][i] = *listing->holders[i];
        listing->holders[i] = &listed->names[at][i];
        listing->holders[i]->n_addresses = 0;
    }
    return clv__listing__get_packed_size(listing);
}

static void list(clv_protocol *protocol, const Clv__Query *query, page *listed, Clv__Reply *reply) {
    const clv_catalog *catalog = &protocol->store->catalog;
    const char *prefix = query->record->name;
    const clv_file *file =
        query->cursor ? clv_table_find(&catalog->files, query->cursor) : TAILQ_FIRST(&catalog->all);
    reply->kind = query->cursor && !file ? CLV__REPLY__KIND__START_OVER : reply->kind;
    reply->files = listed->pointers;
    for (size_t size = 0, passed = 0;
         file && size < CLV_PAGE && reply->n_files < CLV_PAGE_ENTRIES && passed < MOST_PASSED_OVER;
         file = TAILQ_NEXT(file, in_all), passed++) {
        const clv_version *current = clv_file_current(file);
        const char *name = current && !current->record->deleted ? current->record->name : NULL;
        if (name && strncmp(name, prefix, strlen(prefix)) == 0 &&
            (*prefix || *name != CLV_RESERVED)) {
            size += add_to_page(protocol, listed, reply->n_files++, current);
        }
    }
    reply->cursor = file ? file->entry.key : 0;
}

static bool is_query(const Clv__Query *query) {
    return (unsigned)query->kind <= CLV__QUERY__KIND__LIST && query->record &&
           clv_is_prefix(query->record->name) && query->record->copies <= CLEAVE_MAX_COPIES &&
           query->n_doubted <= MOST_SHUNNED && query->n_excluded <= MOST_SHUNNED;
}

const char *clv_queries_answer(clv_protocol *protocol, clv_id from, const Clv__Query *query) {
    if (!is_query(query)) {
        return "a query to the store is malformed";
    }
    draft answer;
    start_draft(&answer, query->id);
    Clv__Reply *reply = &answer.reply;
    const clv_id root = clv_tree_way_up(protocol);
    clv_file *file = clv_catalog_find(protocol, query->record->name);
    page *listed = NULL;
    if (root && root != protocol->id) {
        reply->kind = CLV__REPLY__KIND__ELSEWHERE;
        reply->nodes[reply->n_nodes++] = clv_peers_contact(protocol, root);
    } else if (!clv_catalog_is_ready(protocol) ||
               (query->kind == CLV__QUERY__KIND__LIST && !(listed = malloc(sizeof *listed)))) {
        reply->kind = CLV__REPLY__KIND__NOT_YET;
    } else if (query->kind == CLV__QUERY__KIND__FIND) {
        find(protocol, file, &answer);
    } else if (query->kind == CLV__QUERY__KIND__PLACE) {
        place(protocol, file, query, from, reply);
    } else if (query->kind == CLV__QUERY__KIND__AWAIT) {
        reply->kind = await(protocol, file, query, from) ? CLV__REPLY__KIND__PARKED
                                                         : CLV__REPLY__KIND__NOT_YET;
    } else if (listed) {
        list(protocol, query, listed, reply);
    }
    CLV_SEND_STORE(protocol, from, REPLY, reply, reply);
    free(listed);
    return NULL;
}
