// The root's care for each file: it publishes a version that has its copies, replaces those that
// are lost, and has older versions dropped once the newest is safe.
//
// Each order is right whatever else is true, so a root with old news, or two roots, lose nothing.
#include "protocol/store/catalog.h"
#include <string.h>

enum { MOST_ORDERS = 64, MOST_AT_ONCE = 1024, FEWEST_TOMBSTONES = 2, FILLING_TIMEOUTS = 8 };
#define SLOWEST_FILLING 1e6 // bytes a second, below which another node is tried as well

// One file's turn.
typedef struct care {
    clv_protocol *protocol;
    clv_version *current;
    Clv__Listing listing;
    Clv__Contact *holders[CLEAVE_MAX_COPIES];
    clv_file_queue *next; // where the file is to wait
} care;

clv_copy *clv_version_copy_on(const clv_version *version, const clv_depot *depot) {
    clv_copy *copy = LIST_FIRST(&version->copies);
    while (copy && copy->depot != depot) {
        copy = LIST_NEXT(copy, in_version);
    }
    return copy;
}

static bool has_its_copies(const clv_version *version, bool published) {
    unsigned count = 0;
    const clv_copy *copy = NULL;
    LIST_FOREACH (copy, &version->copies, in_version) {
        count += clv_copy_is_here(copy) && copy->is_whole && (copy->is_published || !published);
    }
    return count >= version->record->copies;
}

bool clv_version_is_safe(const clv_version *version) {
    return has_its_copies(version, true);
}

clv_version *clv_file_current(const clv_file *file) {
    clv_version *version = LIST_FIRST(&file->versions);
    while (version && !(version->is_published |= has_its_copies(version, false))) {
        version = LIST_NEXT(version, link);
    }
    return version;
}

uint64_t clv_depot_rank(const clv_depot *depot, const char *name) {
    return clv_hash(depot->entry.key, name, strlen(name));
}

void clv_version_describe(clv_protocol *protocol, const clv_version *version, Clv__Listing *listing,
                          Clv__Contact *holders[CLEAVE_MAX_COPIES]) {
    clv__listing__init(listing);
    listing->record = version->record;
    listing->holders = holders;
    for (int whole = 1; whole >= 0; whole--) {
        const clv_copy *copy = NULL;
        LIST_FOREACH (copy, &version->copies, in_version) {
            if (clv_copy_is_here(copy) && copy->is_whole == whole &&
                (whole || copy->is_published) && listing->n_holders < CLEAVE_MAX_COPIES) {
                holders[listing->n_holders++] = clv_peers_contact(protocol, copy->depot->node);
                listing->whole += (unsigned)whole;
            }
        }
    }
}

static void send_order(care *turn, const clv_depot *depot, const clv_version *version,
                       Clv__Order__Kind kind) {
    Clv__Order order = CLV__ORDER__INIT;
    order.kind = kind;
    order.record = version->record;
    order.sources = turn->holders;
    order.n_sources = kind == CLV__ORDER__KIND__DROP ? 0 : turn->listing.n_holders;
    CLV_SEND_STORE(turn->protocol, depot->node, ORDER, order, &order);
}

static void look_again(care *turn) {
    turn->next = turn->next ? turn->next : &turn->protocol->store->catalog.waiting;
}

// Whether an order that was last given then is to be given now.
static bool is_time(care *turn, double ordered_at) {
    look_again(turn);
    return turn->protocol->now >= ordered_at + clv_store_period(turn->protocol);
}

// A loss or a return may call for thousands of orders, which go as fast as they are carried out.
static bool may_order(care *turn, clv_depot *depot) {
    if (depot->orders >= MOST_ORDERS) {
        turn->next = &depot->deferred;
        return false;
    }
    depot->orders++;
    return true;
}

static void drop(care *turn, clv_copy *copy) {
    if (clv_copy_is_here(copy) && is_time(turn, copy->ordered_at) && may_order(turn, copy->depot)) {
        copy->ordered_at = turn->protocol->now;
        send_order(turn, copy->depot, copy->version, CLV__ORDER__KIND__DROP);
    }
}

// Only for as many copies of higher rank, so no root ever drops the highest.
static bool is_surplus(const clv_copy *copy) {
    const Clv__Record *record = copy->version->record;
    const uint64_t rank = clv_depot_rank(copy->depot, record->name);
    unsigned higher = 0;
    const clv_copy *other = NULL;
    LIST_FOREACH (other, &copy->version->copies, in_version) {
        higher += clv_copy_is_here(other) && other->is_whole && other->is_published &&
                  clv_depot_rank(other->depot, record->name) > rank;
    }
    return record->size > 0 && higher >= record->copies;
}

// Returns whether the copy can be counted on.
static bool tend_copy(care *turn, clv_copy *copy) {
    const clv_protocol *protocol = turn->protocol;
    const Clv__Record *record = copy->version->record;
    if (!clv_copy_is_here(copy)) {
        return copy->depot->presence != CLV_AWAY;
    }
    const bool can_fill = record->size == 0 || turn->listing.n_holders > copy->is_published;
    if (copy->depot->is_tight && is_surplus(copy)) {
        drop(turn, copy);
    } else if ((copy->is_whole ? !copy->is_published : can_fill) &&
               is_time(turn, copy->ordered_at) &&
               (copy->is_whole || may_order(turn, copy->depot))) {
        copy->ordered_at = protocol->now;
        send_order(turn, copy->depot, copy->version, CLV__ORDER__KIND__PUBLISH);
    }
    return copy->is_whole || protocol->now < copy->since + FILLING_TIMEOUTS * protocol->timeout +
                                                 (double)record->size / SLOWEST_FILLING;
}

static void place_on(care *turn, clv_depot *depot) {
    if (may_order(turn, depot)) {
        turn->current->placed_at = turn->protocol->now;
        send_order(turn, depot, turn->current, CLV__ORDER__KIND__PUBLISH);
    }
}

// The highest below `ceiling` that could take a copy.
static clv_depot *next_depot(const care *turn, uint64_t *ceiling) {
    const clv_table *depots = &turn->protocol->store->catalog.depots;
    const Clv__Record *record = turn->current->record;
    clv_depot *best = NULL;
    uint64_t best_rank = 0;
    for (size_t i = 0; i < depots->count; i++) {
        clv_depot *depot = clv_table_at(depots, i);
        const uint64_t rank = clv_depot_rank(depot, record->name);
        if (rank < *ceiling && rank >= best_rank && depot->presence == CLV_HERE &&
            depot->room >= MAX(record->size, 1) && !clv_version_copy_on(turn->current, depot)) {
            best = depot;
            best_rank = rank;
        }
    }
    *ceiling = best_rank;
    return best;
}

static void replenish(care *turn, unsigned missing, bool may_place) {
    uint64_t ceiling = UINT64_MAX;
    for (; missing > 0; missing--) {
        clv_depot *depot = next_depot(turn, &ceiling);
        if (!depot) {
            turn->next = turn->next ? turn->next : &turn->protocol->store->catalog.stuck;
            return;
        }
        look_again(turn);
        if (may_place) {
            place_on(turn, depot);
        }
    }
}

// A node that had the file gets its tombstone, and so can never bring it back.
static void retire(care *turn, const clv_version *older, bool may_place) {
    const bool is_safe = clv_version_is_safe(turn->current);
    clv_copy *copy = NULL;
    LIST_FOREACH (copy, &older->copies, in_version) {
        if (turn->current->record->deleted && clv_copy_is_here(copy) &&
            !clv_version_copy_on(turn->current, copy->depot)) {
            look_again(turn);
            if (may_place) {
                place_on(turn, copy->depot);
            }
        }
        if (is_safe) {
            drop(turn, copy);
        }
    }
}

static clv_file_queue *tend(clv_protocol *protocol, clv_version *current) {
    care turn = {.protocol = protocol, .current = current};
    const Clv__Record *record = current->record;
    const bool may_place = protocol->now >= current->placed_at + clv_store_period(protocol);
    clv_version_describe(protocol, current, &turn.listing, turn.holders);
    unsigned missing = MAX(record->copies, record->deleted ? FEWEST_TOMBSTONES : 0);
    clv_copy *copy = NULL;
    LIST_FOREACH (copy, &current->copies, in_version) {
        missing -= tend_copy(&turn, copy) && missing > 0;
    }
    for (const clv_version *older = LIST_NEXT(current, link); older;
         older = LIST_NEXT(older, link)) {
        retire(&turn, older, may_place);
    }
    if (turn.listing.whole > 0 || record->size == 0) {
        replenish(&turn, missing, may_place);
    }
    clv_queries_wake(protocol, current);
    return turn.next;
}

void clv_tend_tick(clv_protocol *protocol) {
    clv_catalog *catalog = &protocol->store->catalog;
    if (TAILQ_EMPTY(&catalog->dirty) || !clv_catalog_is_ready(protocol)) {
        return;
    }
    for (unsigned i = 0; i < MOST_AT_ONCE && !TAILQ_EMPTY(&catalog->dirty); i++) {
        clv_file *file = TAILQ_FIRST(&catalog->dirty);
        clv_version *current = clv_file_current(file);
        clv_file_queue_at(file, current ? tend(protocol, current) : NULL);
    }
    if (!TAILQ_EMPTY(&catalog->dirty)) {
        clv_wake_by(protocol, protocol->now);
    }
}
