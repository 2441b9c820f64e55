// Connections that act like TCP's. Each has one segment under way at a time, so those that share a
// port take turns at it.
#include "sim/world.h"

enum {
    SEGMENT = 8 << 10,
    SEGMENT_OVERHEAD = 80,
    WINDOW = 128 << 10,  // unread bytes at which a sender stops
    LEAST_BULK = 256,    // a smaller frame may be a heartbeat or a request for work
    HANDSHAKE_TRIPS = 4, // one way: TCP's and TLS's
    MOST_ANSWERS = 32,   // to one probe
};

#define DIAL_SECONDS 2.0
#define RETRY_SECONDS 0.25
#define LONGEST_WAIT 0.25 // of a small frame at its sender, as a share of `loss_seconds`

typedef struct frame {
    STAILQ_ENTRY(frame) link;
    double sent_at, arrival;
    bool is_last; // it stands for the end of the connection
    size_t size;
    uint8_t bytes[];
} frame;

STAILQ_HEAD(frames, frame);

// One node's end of a connection.
typedef struct clv_sim_end {
    clv_entry entry;
    clv_sim_node *node, *peer; // `peer` is null if there is none at the address
    struct clv_sim_end *other; // null while it dials, and once that has gone
    bool is_open, is_readable, is_ending;
    double waiting_since;

    struct frames unsent;
    size_t queued;  // the size of those
    size_t gone;    // how much of that has left
    size_t segment; // and how much is leaving
    clv_sim_timer sending;

    struct frames incoming;
    size_t unread;
    double last_arrival;
    clv_sim_timer arriving;
    TAILQ_ENTRY(clv_sim_end) readable;
} connection_end;

double clv_sim_delay(const clv_sim_node *from, const clv_sim_node *to) {
    const clv_sim_node_desc *one = &from->desc, *other = &to->desc;
    const double across = one->x - other->x, along = one->y - other->y;
    return from->sim->desc.delay + one->access + other->access +
           sqrt(across * across + along * along);
}

// `to` may be null.
static double trip(const clv_sim_node *from, const clv_sim_node *to) {
    clv_sim *sim = from->sim;
    return clv_sim_delay(from, to ? to : from) + clv_dice_between(&sim->dice, 0, sim->desc.jitter);
}

static frame *take_frame(struct frames *frames) {
    frame *first = STAILQ_FIRST(frames);
    if (first) {
        STAILQ_REMOVE_HEAD(frames, link);
    }
    return first;
}

static void drop_frames(struct frames *frames) {
    for (frame *first; (first = take_frame(frames));) {
        free(first);
    }
}

// Receiving

static void arrive(void *owner) {
    connection_end *end = owner;
    end->is_readable = true;
    TAILQ_INSERT_TAIL(&end->node->readable, end, readable);
    clv_sim_rouse(end->node);
}

static void await_frame(connection_end *end) {
    clv_sim_clock *clock = &end->node->sim->clock;
    const frame *first = STAILQ_FIRST(&end->incoming);
    if (!first || end->is_readable || end->arriving.slot) {
        return;
    }
    if (first->arrival <= clock->now) {
        arrive(end);
    } else {
        clv_sim_set(clock, &end->arriving, first->arrival);
    }
}

static void launch(frame *sent, connection_end *to) {
    clv_sim *sim = to->node->sim;
    sent->arrival = to->last_arrival =
        fmax(to->last_arrival, sim->clock.now + trip(to->node, to->peer));
    to->unread += sent->size;
    STAILQ_INSERT_TAIL(&to->incoming, sent, link);
    await_frame(to);
}

static void announce_end(connection_end *to) {
    frame *last = clv_sim_zeros(sizeof *last);
    last->is_last = to->is_ending = true;
    launch(last, to);
}

// Closing

static void drop_incoming(connection_end *end) {
    if (end->is_readable) {
        TAILQ_REMOVE(&end->node->readable, end, readable);
    }
    clv_sim_unset(&end->node->sim->clock, &end->arriving);
    drop_frames(&end->incoming);
    end->is_readable = false;
    end->unread = 0;
}

static void close_end(connection_end *end, clv_sim_parting parting) {
    clv_sim_clock *clock = &end->node->sim->clock;
    connection_end *other = end->other;
    if (other && parting != CLV_SIM_SILENT && clv_sim_passes(end->node, end->peer)) {
        for (frame *next; parting == CLV_SIM_FLUSHED && (next = take_frame(&end->unsent));) {
            launch(next, other);
        }
        announce_end(other);
    }
    if (other) {
        other->other = NULL;
        if (!other->sending.slot) {
            clv_sim_set(clock, &other->sending, clock->now);
        }
    }
    drop_incoming(end);
    drop_frames(&end->unsent);
    clv_sim_unset(clock, &end->sending);
    clv_table_remove(&end->node->ends, &end->entry);
}

static void tell_broken(clv_sim_node *node, const clv_sim_news *news) {
    clv_sim_trace(node, "has lost its connection to n%u", (unsigned)news->peer % CLV_SIM_MAX_NODES);
    clv_protocol_broken(node->protocol, clv_sim_time_at(node), news->peer);
}

static void tell_unreachable(clv_sim_node *node, const clv_sim_news *news) {
    clv_sim_trace(node, "cannot reach n%u", (unsigned)news->peer % CLV_SIM_MAX_NODES);
    clv_protocol_unreachable(node->protocol, clv_sim_time_at(node), news->peer);
}

static void give_up(connection_end *end) {
    clv_sim_post(end->node, (clv_sim_news){.tell = end->is_open ? tell_broken : tell_unreachable,
                                           .peer = end->entry.key});
    close_end(end, CLV_SIM_ABRUPT);
}

void clv_sim_reset(clv_sim_node *one, clv_sim_node *other) {
    connection_end *end = clv_table_find(&one->ends, other->contact.id);
    if (end && end->other) {
        clv_sim_trace(one, "IS RESET toward %s", other->name);
        clv_sim_disturb(one->sim, 0);
        drop_incoming(end->other);
        give_up(end);
    }
}

// Sending

// Tries again soon, unless it has waited for `patience` already.
static void wait_or_give_up(connection_end *end, double patience) {
    clv_sim_clock *clock = &end->node->sim->clock;
    end->waiting_since = MIN(end->waiting_since, clock->now);
    if (clock->now - end->waiting_since >= patience) {
        give_up(end);
    } else {
        clv_sim_set(clock, &end->sending, clock->now + RETRY_SECONDS);
    }
}

// Returns when the segment is through.
static double book(clv_sim_port *port, double now, size_t size) {
    port->free_at = MAX(port->free_at, now) + (double)(size + SEGMENT_OVERHEAD) / port->bandwidth;
    return port->free_at;
}

static void pump(connection_end *end) {
    clv_sim *sim = end->node->sim;
    if (!end->is_open || end->segment > 0 || end->is_ending || STAILQ_EMPTY(&end->unsent)) {
        return;
    }
    if (!clv_sim_passes(end->node, end->peer) ||
        (end->other ? end->other->unread >= WINDOW : !clv_sim_passes(end->peer, end->node))) {
        wait_or_give_up(end, clv_sim_stall_seconds(sim));
        return;
    }
    end->waiting_since = INFINITY;
    if (!end->other) {
        announce_end(end);
    } else {
        const double now = sim->clock.now;
        end->segment = MIN(end->queued - end->gone, SEGMENT);
        const double up = book(&end->node->up, now, end->segment);
        const double down = book(&end->peer->down, now, end->segment);
        const double air = book(&sim->air, now, end->segment);
        clv_sim_set(&sim->clock, &end->sending, MAX(MAX(up, down), air));
    }
}

static void check_wait(const connection_end *end, const frame *sent) {
    clv_sim *sim = end->node->sim;
    const double wait = sim->clock.now - sent->sent_at;
    if (sent->size < LEAST_BULK && wait > LONGEST_WAIT * sim->loss_seconds &&
        clv_sim_is_quiet_since(sim, sent->sent_at)) {
        clv_sim_fail(sim, CLV_SIM_QUEUES, "a small frame from %s to %s has waited for %.2f s",
                     end->node->name, end->peer->name, wait);
    }
}

static void finish_segment(connection_end *end) {
    end->gone += end->segment;
    end->segment = 0;
    while (end->other && !STAILQ_EMPTY(&end->unsent) &&
           STAILQ_FIRST(&end->unsent)->size <= end->gone) {
        frame *sent = take_frame(&end->unsent);
        end->gone -= sent->size;
        end->queued -= sent->size;
        check_wait(end, sent);
        launch(sent, end->other);
    }
}

static connection_end *add_end(clv_sim_node *node, clv_id peer);

static void open_end(connection_end *end, connection_end *other) {
    clv_sim_clock *clock = &end->node->sim->clock;
    end->other = other;
    end->peer = other->node;
    end->is_open = true;
    end->waiting_since = INFINITY;
    clv_sim_set(clock, &end->sending, clock->now);
}

static void dial(connection_end *end) {
    if (end->peer && (end->node->frozen || !clv_sim_can_dial(end->node, end->peer))) {
        wait_or_give_up(end, DIAL_SECONDS);
        return;
    }
    if (!end->peer || !end->peer->protocol) {
        give_up(end);
        return;
    }
    // A dial from there at the same time joins this one. What is left of an older one is dropped.
    connection_end *other = clv_table_find(&end->peer->ends, end->node->contact.id);
    if (other && other->is_open) {
        close_end(other, CLV_SIM_SILENT);
        other = NULL;
    }
    other = other ? other : add_end(end->peer, end->node->contact.id);
    open_end(end, other);
    open_end(other, end);
}

static void go_on_sending(void *owner) {
    connection_end *end = owner;
    if (end->is_open) {
        finish_segment(end);
        pump(end);
    } else {
        dial(end);
    }
}

static connection_end *add_end(clv_sim_node *node, clv_id peer) {
    connection_end *end = clv_sim_need(clv_table_add(&node->ends, peer, sizeof *end));
    end->node = node;
    end->waiting_since = node->sim->clock.now;
    end->sending = (clv_sim_timer){.fire = go_on_sending, .owner = end};
    end->arriving = (clv_sim_timer){.fire = arrive, .owner = end};
    STAILQ_INIT(&end->unsent);
    STAILQ_INIT(&end->incoming);
    return end;
}

static connection_end *start_dial(clv_sim_node *node, const Clv__Contact *to) {
    clv_sim *sim = node->sim;
    connection_end *end = add_end(node, to->id);
    clv_sim_node *peer = clv_sim_find(sim, to->id);
    for (size_t i = 0; peer && peer != node && i < to->n_addresses; i++) {
        end->peer = strcmp(to->addresses[i], peer->address) == 0 ? peer : end->peer;
    }
    clv_sim_set(&sim->clock, &end->sending,
                sim->clock.now + HANDSHAKE_TRIPS * trip(node, end->peer));
    return end;
}

static void send_frame(void *self, const Clv__Contact *to, const void *bytes, size_t size) {
    clv_sim_node *node = self;
    if (size > CLV_MAX_FRAME) {
        clv_sim_fail(node->sim, CLV_SIM_CONTRACT, "%s sends a frame of %zu bytes", node->name,
                     size);
    }
    connection_end *end = clv_table_find(&node->ends, to->id);
    end = end ? end : start_dial(node, to);
    if (end->queued + size > CLV_MAX_QUEUE) {
        clv_sim_fail(node->sim, CLV_SIM_QUEUES, "%s has overrun its queue", node->name);
        give_up(end);
        return;
    }
    frame *added = clv_sim_need(malloc(sizeof *added + size));
    *added = (frame){.sent_at = node->sim->clock.now, .size = size};
    memcpy(added->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&end->unsent, added, link);
    end->queued += size;
    clv_sim_charge(node, size);
    pump(end);
}

static size_t queued_for(void *self, clv_id peer) {
    const clv_sim_node *node = self;
    const connection_end *end = clv_table_find(&node->ends, peer);
    return end ? end->queued - end->gone : 0;
}

// The protocol's side

static void deliver(clv_sim_node *from, clv_sim_node *to, const frame *read) {
    clv_sim *sim = to->sim;
    sim->totals.frames++;
    sim->totals.bytes += read->size;
    clv_sim_digest(sim, read->bytes, read->size);
    clv_sim_charge(to, read->size);
    if (sim->desc.trace) {
        char text[768];
        clv_sim_frame_text(sim, read->bytes, read->size, text, sizeof text);
        clv_sim_trace(to, "< %s %s", from->name, text);
    }
    if (sim->desc.tap) {
        sim->desc.tap(sim->desc.user, from, to, read->bytes, read->size);
    }
    const char *refusal = clv_protocol_receive(to->protocol, clv_sim_time_at(to), from->contact.id,
                                               read->bytes, read->size);
    if (refusal) {
        clv_sim_fail(sim, CLV_SIM_FRAMES, "%s cuts off %s: %s", to->name, from->name, refusal);
        connection_end *end = clv_table_find(&to->ends, from->contact.id);
        if (end) {
            give_up(end);
        }
    }
}

void clv_sim_link_read(clv_sim_node *node) {
    connection_end *end = TAILQ_FIRST(&node->readable);
    TAILQ_REMOVE(&node->readable, end, readable);
    end->is_readable = false;
    frame *read = take_frame(&end->incoming);
    if (read->is_last) {
        give_up(end);
    } else {
        clv_sim_node *from = end->peer;
        end->unread -= read->size;
        await_frame(end);
        if (end->other) {
            pump(end->other);
        }
        deliver(from, node, read);
    }
    free(read);
}

static void tell_found(clv_sim_node *node, const clv_sim_news *news) {
    const clv_sim_node *found = news->subject;
    Clv__Contact contact = found->contact;
    contact.name = (char[]){""};
    clv_sim_trace(node, "finds %s", found->name);
    clv_protocol_found(node->protocol, clv_sim_time_at(node), &contact);
}

static bool try_address(clv_sim_node *node, clv_sim_node *peer) {
    const bool answers = peer && peer != node && peer->protocol && !peer->desc.node.visitor &&
                         clv_sim_can_dial(node, peer);
    if (answers) {
        clv_sim_post(node, (clv_sim_news){.tell = tell_found, .subject = peer});
    }
    return answers;
}

static void finish_seeking(void *owner) {
    clv_sim_node *node = owner;
    clv_sim *sim = node->sim;
    for (unsigned i = 0; i < CLV_SIM_MAX_JOIN; i++) {
        try_address(node, node->desc.join[i]);
    }
    const unsigned probed = node->desc.node.discover ? sim->node_count : 0;
    const unsigned first = clv_dice_pick(&sim->dice, 0, sim->node_count - 1);
    for (unsigned i = 0, answers = 0; i < probed && answers < MOST_ANSWERS; i++) {
        clv_sim_node *peer = sim->nodes[(first + i) % probed];
        answers += clv_sim_standing(peer).member && try_address(node, peer);
    }
}

static void seek(void *self) {
    clv_sim_node *node = self;
    clv_sim *sim = node->sim;
    if (!node->seeking.slot) {
        clv_sim_set(&sim->clock, &node->seeking,
                    sim->clock.now + HANDSHAKE_TRIPS * trip(node, NULL));
    }
}

clv_transport clv_sim_link_open(clv_sim_node *node) {
    TAILQ_INIT(&node->readable);
    node->seeking = (clv_sim_timer){.fire = finish_seeking, .owner = node};
    return (clv_transport){.send = send_frame, .queued = queued_for, .seek = seek, .self = node};
}

void clv_sim_link_close(clv_sim_node *node, clv_sim_parting parting) {
    while (node->ends.count > 0) {
        close_end(clv_table_at(&node->ends, node->ends.count - 1), parting);
    }
    clv_table_clear(&node->ends);
    clv_sim_unset(&node->sim->clock, &node->seeking);
}
