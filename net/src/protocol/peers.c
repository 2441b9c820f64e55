#include "protocol/peers.h"

#include "protocol/check.h"
#include "protocol/relay.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_PEERS = 65536, KEPT_SECONDS = 600 };

// Appends those of `from` that `to` lacks, while there is room.
static void add_addresses(Clv__Contact *to, const Clv__Contact *from) {
    for (size_t i = 0; i < from->n_addresses && to->n_addresses < CLV_MAX_ADDRESSES; i++) {
        size_t at = 0;
        while (at < to->n_addresses && strcmp(to->addresses[at], from->addresses[i]) != 0) {
            at++;
        }
        if (at == to->n_addresses) {
            to->addresses[to->n_addresses++] = from->addresses[i];
        }
    }
}

// Replaces `kept` with a copy of `contact`, which may point into it.
static bool keep(Clv__Contact *kept, const Clv__Contact *contact) {
    size_t size = contact->n_addresses * sizeof(char *) + strlen(contact->name) + 1;
    for (size_t i = 0; i < contact->n_addresses; i++) {
        size += strlen(contact->addresses[i]) + 1;
    }
    char **block = malloc(size);
    if (!block) {
        return false;
    }
    char *text = (char *)(block + contact->n_addresses);
    for (size_t i = 0; i < contact->n_addresses; i++) {
        block[i] = text;
        text = stpcpy(text, contact->addresses[i]) + 1;
    }
    stpcpy(text, contact->name);
    free(kept->addresses);
    kept->name = text;
    kept->addresses = block;
    kept->n_addresses = contact->n_addresses;
    return true;
}

// What is known only grows. The addresses that are `preferred` go first.
static bool merge(Clv__Contact *kept, const Clv__Contact *news, bool preferred) {
    char *addresses[CLV_MAX_ADDRESSES];
    Clv__Contact merged = {.name = *kept->name || !news->name ? kept->name : news->name,
                           .addresses = addresses};
    add_addresses(&merged, preferred ? news : kept);
    add_addresses(&merged, preferred ? kept : news);
    const bool same = !preferred && merged.n_addresses == kept->n_addresses &&
                      strcmp(merged.name, kept->name) == 0;
    return same || keep(kept, &merged);
}

static void blank(Clv__Contact *contact, clv_id id) {
    clv__contact__init(contact);
    contact->id = id;
}

bool clv_peers_create(clv_protocol *protocol, const Clv__Contact *own) {
    clv_peers *peers = protocol->peers = calloc(1, sizeof *peers);
    if (!peers) {
        return false;
    }
    peers->pruned = peers->lookups_paid = protocol->now;
    blank(&peers->self, own->id);
    return merge(&peers->self, own, true);
}

static void prune(clv_protocol *protocol, double unused_since) {
    clv_table *table = &protocol->peers->table;
    for (size_t i = table->count; i-- > 0;) {
        clv_peer *peer = clv_table_at(table, i);
        if (peer->used < unused_since) {
            clv_relay_forget(protocol, peer);
            free(peer->contact.addresses);
            clv_table_remove(table, &peer->entry);
        } else {
            clv_relay_expire(protocol, peer);
        }
    }
    protocol->peers->pruned = protocol->now;
}

void clv_peers_destroy(clv_protocol *protocol) {
    if (protocol->peers) {
        prune(protocol, INFINITY);
        clv_table_clear(&protocol->peers->table);
        free(protocol->peers->self.addresses);
        free(protocol->peers);
    }
}

void clv_peers_tick(clv_protocol *protocol) {
    const bool crowded = protocol->peers->table.count > MAX_PEERS - MAX_PEERS / 8;
    const double kept = MAX(crowded ? 0 : KEPT_SECONDS, 8 * protocol->timeout);
    if (protocol->now > protocol->peers->pruned + kept / 16) {
        prune(protocol, protocol->now - kept);
    }
}

clv_peer *clv_peers_find(const clv_protocol *protocol, clv_id id) {
    return clv_table_find(&protocol->peers->table, id);
}

clv_peer *clv_peers_use(clv_protocol *protocol, clv_id id) {
    clv_table *table = &protocol->peers->table;
    clv_peer *peer = clv_table_find(table, id);
    if (!peer && id && id != protocol->id && table->count < MAX_PEERS) {
        peer = clv_table_add(table, id, sizeof *peer);
        if (peer) {
            blank(&peer->contact, id);
            peer->heard_directly = peer->departed = -INFINITY;
        }
    }
    if (peer) {
        peer->used = protocol->now;
    }
    return peer;
}

bool clv_peers_has_left(const clv_protocol *protocol, clv_id id) {
    const clv_peer *peer = clv_peers_find(protocol, id);
    return peer && protocol->now < peer->departed + 4 * protocol->timeout;
}

static bool learn(clv_protocol *protocol, const Clv__Contact *contact, bool preferred) {
    if (!clv_is_contact(contact)) {
        return false;
    }
    clv_peer *peer = clv_peers_use(protocol, contact->id);
    if (peer) {
        merge(&peer->contact, contact, preferred);
        if (protocol->sender && protocol->sender != contact->id) {
            peer->introducer = protocol->sender;
        }
    }
    return true;
}

bool clv_peers_learn(clv_protocol *protocol, const Clv__Contact *contact) {
    return learn(protocol, contact, false);
}

bool clv_peers_confirm(clv_protocol *protocol, const Clv__Contact *contact) {
    return learn(protocol, contact, true);
}

Clv__Contact *clv_peers_contact(clv_protocol *protocol, clv_id peer) {
    if (peer == protocol->id) {
        return &protocol->peers->self;
    }
    clv_peer *known = clv_peers_use(protocol, peer);
    if (known) {
        return &known->contact;
    }
    blank(&protocol->peers->stranger, peer);
    return &protocol->peers->stranger;
}

const char *clv_peers_name(clv_protocol *protocol, clv_id id) {
    const char *name = clv_peers_contact(protocol, id)->name;
    return *name ? name : "a node";
}
