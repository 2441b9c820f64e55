#include "protocol/store/catalog.h"

#include "protocol/check.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 1 << 22, MOST_DEPOTS = 1 << 16 };
enum { SILENT_PERIODS = 3, MISSED_PERIODS = 2, UNSETTLED_TIMEOUTS = 3 };
enum { HOUR = 3600, MONTH = 30 * 24 * HOUR };

static uint64_t key_of(const clv_protocol *protocol, const char *name) {
    return clv_hash(protocol->store->salt, name, strlen(name)) | 1; // 0 is no cursor
}

clv_file *clv_catalog_find(const clv_protocol *protocol, const char *name) {
    clv_file *file = clv_table_find(&protocol->store->catalog.files, key_of(protocol, name));
    return file && strcmp(LIST_FIRST(&file->versions)->record->name, name) == 0 ? file : NULL;
}

void clv_file_queue_at(clv_file *file, clv_file_queue *queue) {
    if (file->queue) {
        TAILQ_REMOVE(file->queue, file, in_queue);
    }
    if ((file->queue = queue)) {
        TAILQ_INSERT_TAIL(queue, file, in_queue);
    }
}

static void stir_all(clv_catalog *catalog, const clv_file_queue *queue) {
    while (!TAILQ_EMPTY(queue)) {
        clv_file_queue_at(TAILQ_FIRST(queue), &catalog->dirty);
    }
}

static void stir_copies(clv_catalog *catalog, const clv_depot *depot) {
    const clv_copy *copy = NULL;
    LIST_FOREACH (copy, &depot->copies, in_depot) {
        clv_file_queue_at(copy->version->file, &catalog->dirty);
    }
}

// Frees a version without copies, and a file without versions.
static void prune(clv_catalog *catalog, clv_file *file, clv_version *version) {
    if (version && LIST_EMPTY(&version->copies)) {
        LIST_REMOVE(version, link);
        clv__record__free_unpacked(version->record, NULL);
        free(version);
    }
    clv_file_queue_at(file, LIST_EMPTY(&file->versions) ? NULL : &catalog->dirty);
    if (LIST_EMPTY(&file->versions)) {
        TAILQ_REMOVE(&catalog->all, file, in_all);
        clv_table_remove(&catalog->files, &file->entry);
    }
}

static void remove_copy(clv_catalog *catalog, clv_copy *copy) {
    clv_version *version = copy->version;
    LIST_REMOVE(copy, in_depot);
    LIST_REMOVE(copy, in_version);
    // A node that has just refused its copy is not asked again at once.
    version->placed_at = copy->is_whole ? -INFINITY : version->placed_at;
    free(copy);
    prune(catalog, version->file, version);
}

static void sweep(clv_catalog *catalog, clv_depot *depot, bool all) {
    for (clv_copy *copy = LIST_FIRST(&depot->copies), *next; copy; copy = next) {
        next = LIST_NEXT(copy, in_depot);
        if (all || copy->epoch != depot->epoch) {
            remove_copy(catalog, copy);
        }
    }
    depot->is_swept = true;
}

static void forget_depot(clv_catalog *catalog, clv_depot *depot) {
    sweep(catalog, depot, true);
    stir_all(catalog, &depot->deferred);
    clv_table_remove(&catalog->depots, &depot->entry);
}

// These three find or add it, and are null if memory runs out.
static clv_file *enter_file(clv_protocol *protocol, const char *name) {
    clv_catalog *catalog = &protocol->store->catalog;
    clv_file *file = clv_catalog_find(protocol, name);
    if (!file && catalog->files.count < MOST_FILES &&
        (file = clv_table_add(&catalog->files, key_of(protocol, name), sizeof *file))) {
        TAILQ_INSERT_TAIL(&catalog->all, file, in_all);
    }
    return file;
}

static clv_version *enter_version(clv_file *file, const Clv__Record *record) {
    clv_version *newer = NULL;
    clv_version *version = LIST_FIRST(&file->versions);
    for (; version && clv_record_compare(version->record, record) > 0;
         version = LIST_NEXT(version, link)) {
        newer = version;
    }
    if (version && clv_record_compare(version->record, record) == 0) {
        return version;
    }
    if (!(version = calloc(1, sizeof *version)) ||
        !(version->record = clv_message_copy(&record->base))) {
        free(version);
        return NULL;
    }
    version->file = file;
    version->placed_at = -INFINITY;
    if (newer) {
        LIST_INSERT_AFTER(newer, version, link);
    } else {
        LIST_INSERT_HEAD(&file->versions, version, link);
    }
    return version;
}

static clv_copy *enter_copy(clv_version *version, clv_depot *depot) {
    clv_copy *copy = clv_version_copy_on(version, depot);
    if (!copy && (copy = calloc(1, sizeof *copy))) {
        copy->depot = depot;
        copy->version = version;
        LIST_INSERT_HEAD(&depot->copies, copy, in_depot);
        LIST_INSERT_HEAD(&version->copies, copy, in_version);
    }
    return copy;
}

// False if memory runs out.
static bool note_copy(clv_protocol *protocol, clv_depot *depot, const Clv__Copy *news) {
    clv_catalog *catalog = &protocol->store->catalog;
    clv_file *file = enter_file(protocol, news->record->name);
    clv_version *version = file ? enter_version(file, news->record) : NULL;
    clv_copy *copy = version ? enter_copy(version, depot) : NULL;
    depot->orders -= depot->orders > 0 && (news->whole || news->gone);
    if (copy && news->gone) {
        remove_copy(catalog, copy);
        return true;
    }
    if (copy) {
        copy->epoch = depot->epoch;
        copy->is_whole = news->whole;
        copy->is_published = news->published;
        copy->since = protocol->now;
        copy->ordered_at = news->whole || news->published ? -INFINITY : protocol->now;
        version->is_published |= news->published;
    }
    if (file) {
        prune(catalog, file, version);
    }
    return copy || catalog->files.count == MOST_FILES;
}

// Answers wait for news that is known to be on its way, but not for ever in a restless tree.
static void unsettle(clv_protocol *protocol, double seconds) {
    clv_catalog *catalog = &protocol->store->catalog;
    const double longest = UNSETTLED_TIMEOUTS * protocol->timeout;
    const bool ran_out = catalog->settled_at >= catalog->unsettled_at + longest;
    if (protocol->now >= catalog->settled_at + (ran_out ? longest : 0)) {
        catalog->unsettled_at = protocol->now;
    }
    catalog->settled_at =
        fmin(fmax(catalog->settled_at, protocol->now + seconds), catalog->unsettled_at + longest);
}

// For a node that has just joined to connect and be heard.
static double dialling_seconds(const clv_protocol *protocol) {
    return 0.1 + 8 * clv_tree_round_trip(protocol);
}

static bool is_root(const clv_standing *standing) {
    return standing->member && !standing->superior;
}

static void watch_tree(clv_protocol *protocol) {
    clv_catalog *catalog = &protocol->store->catalog;
    const clv_standing before = catalog->standing;
    catalog->standing = clv_protocol_standing(protocol);
    // A root that was not even the root's deputy has broken off, and knows only its own part.
    if (is_root(&catalog->standing) && before.superior &&
        !(before.coordinator && before.depth == 0)) {
        unsettle(protocol, 2 * protocol->timeout);
    } else if (catalog->standing.nodes > MAX(before.nodes, 1) ||
               (is_root(&catalog->standing) && before.superior)) {
        unsettle(protocol, dialling_seconds(protocol));
    }
}

bool clv_catalog_is_ready(clv_protocol *protocol) {
    clv_catalog *catalog = &protocol->store->catalog;
    watch_tree(protocol);
    return is_root(&catalog->standing) && clv_is_due(protocol, catalog->settled_at);
}

static bool is_inventory(const Clv__Inventory *inventory, clv_id from) {
    bool good = clv_is_contact(inventory->holder) && inventory->holder->id == from &&
                inventory->disk && inventory->from <= inventory->to;
    for (size_t i = 0; good && i < inventory->n_copies; i++) {
        good = clv_is_record(inventory->copies[i]->record);
    }
    return good;
}

static void miss(clv_protocol *protocol, clv_depot *depot) {
    if (depot->presence == CLV_HERE) {
        depot->presence = CLV_MISSED;
        depot->missed_at = protocol->now;
    }
}

static void greet(clv_protocol *protocol, clv_depot *depot, const Clv__Inventory *inventory) {
    clv_catalog *catalog = &protocol->store->catalog;
    if (depot->presence != CLV_HERE || depot->is_tight < inventory->is_tight) {
        stir_copies(catalog, depot);
    }
    catalog->has_more_room |= depot->presence != CLV_HERE || inventory->room > depot->room;
    clv_peers_learn(protocol, inventory->holder);
    if (depot->node != inventory->holder->id) {
        clv_catalog_lose(protocol, inventory->holder->id); // it may have had another disk
    }
    depot->node = inventory->holder->id;
    depot->presence = CLV_HERE;
    depot->heard_at = protocol->now;
    depot->room = inventory->room;
    depot->is_tight = inventory->is_tight;
    if (depot->epoch != inventory->epoch) {
        depot->epoch = inventory->epoch;
        depot->serial = 0;
        depot->is_swept = false;
    }
}

static void take_page(clv_protocol *protocol, clv_depot *depot, const Clv__Inventory *inventory) {
    clv_catalog *catalog = &protocol->store->catalog;
    bool is_taken = inventory->from <= depot->serial && depot->serial <= inventory->to;
    for (size_t i = 0; is_taken && i < inventory->n_copies; i++) {
        is_taken = note_copy(protocol, depot, inventory->copies[i]);
    }
    for (size_t i = 0; i < inventory->n_copies && !TAILQ_EMPTY(&depot->deferred); i++) {
        clv_file_queue_at(TAILQ_FIRST(&depot->deferred), &catalog->dirty);
    }
    depot->serial = is_taken ? inventory->to : depot->serial;
    if (!depot->is_swept && is_taken && inventory->is_last) {
        sweep(catalog, depot, false);
        catalog->has_more_room = true;
    } else if (!depot->is_swept) {
        unsettle(protocol, dialling_seconds(protocol));
    }
    if (inventory->awaits || !is_taken) {
        Clv__Noted noted = {PROTOBUF_C_MESSAGE_INIT(&clv__noted__descriptor), depot->epoch,
                            inventory->to, depot->serial};
        CLV_SEND_STORE(protocol, depot->node, NOTED, noted, &noted);
    }
}

const char *clv_catalog_receive(clv_protocol *protocol, clv_id from,
                                const Clv__Inventory *inventory) {
    if (!is_inventory(inventory, from)) {
        return "an inventory is malformed";
    }
    clv_table *depots = &protocol->store->catalog.depots;
    clv_depot *depot = clv_table_find(depots, inventory->disk);
    if (inventory->leaves) {
        clv_catalog_lose(protocol, from);
        return NULL;
    }
    if (!depot && depots->count < MOST_DEPOTS &&
        (depot = clv_table_add(depots, inventory->disk, sizeof *depot))) {
        TAILQ_INIT(&depot->deferred);
    }
    if (depot) {
        greet(protocol, depot, inventory);
        take_page(protocol, depot, inventory);
    }
    return NULL;
}

void clv_catalog_lose(clv_protocol *protocol, clv_id node) {
    const clv_table *depots = &protocol->store->catalog.depots;
    for (size_t i = 0; i < depots->count; i++) {
        clv_depot *depot = clv_table_at(depots, i);
        if (depot->node == node) {
            miss(protocol, depot);
        }
    }
}

// The records of a holder that is away keep those that they replaced from being shown.
static double remembered_seconds(const clv_catalog *catalog, const clv_depot *depot) {
    const bool is_crowded =
        catalog->depots.count > MOST_DEPOTS / 2 || catalog->files.count > MOST_FILES / 2;
    return is_crowded || LIST_EMPTY(&depot->copies) ? HOUR : MONTH;
}

// Orders that are still unanswered may have been lost.
static void make_round(clv_protocol *protocol) {
    clv_catalog *catalog = &protocol->store->catalog;
    const double period = clv_store_period(protocol);
    for (size_t i = catalog->depots.count; i-- > 0;) {
        clv_depot *depot = clv_table_at(&catalog->depots, i);
        depot->orders = 0;
        stir_all(catalog, &depot->deferred);
        if (protocol->now > depot->heard_at + SILENT_PERIODS * period) {
            miss(protocol, depot);
        }
        if (depot->presence == CLV_MISSED &&
            protocol->now > depot->missed_at + MISSED_PERIODS * period) {
            depot->presence = CLV_AWAY;
            stir_copies(catalog, depot);
        } else if (depot->presence == CLV_AWAY &&
                   protocol->now > depot->heard_at + remembered_seconds(catalog, depot)) {
            forget_depot(catalog, depot);
        }
    }
    stir_all(catalog, &catalog->waiting);
    if (catalog->has_more_room) {
        stir_all(catalog, &catalog->stuck);
    }
    catalog->has_more_room = false;
    catalog->round_at = protocol->now + period / 2;
}

void clv_catalog_tick(clv_protocol *protocol) {
    clv_catalog *catalog = &protocol->store->catalog;
    watch_tree(protocol);
    if (catalog->depots.count > 0 && clv_is_due(protocol, catalog->round_at)) {
        make_round(protocol);
        clv_wake_by(protocol, catalog->round_at);
    }
}

void clv_catalog_clear(clv_protocol *protocol) {
    clv_catalog *catalog = &protocol->store->catalog;
    while (catalog->depots.count > 0) {
        forget_depot(catalog, clv_table_at(&catalog->depots, 0));
    }
    clv_table_clear(&catalog->depots);
    clv_table_clear(&catalog->files);
}
