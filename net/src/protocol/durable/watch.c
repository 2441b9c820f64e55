// Whoever lends a task tells the holders of its description so, and gives each a place in the order
// of succession. A holder that hears nothing for its place's time becomes a steward. Two lenders
// waste work but do no harm; a steward gives way to the origin, and to a steward with a lower id.
#include "protocol/check.h"
#include "protocol/durable/state.h"
#include "protocol/store/replicas.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPIRY_PERIOD (INT64_C(1000000) * 3600) // between dates

typedef struct watch {
    clv_entry entry;
    clv_task_key key;
    Clv__Record *record; // of the description
    clv_id lender;
    unsigned place;
    double silent_at;           // when the lender counts as lost
    clv_id owed;                // a CLEAR
    bool is_resting;            // until an origin is heard again
    char objection[CLV_REASON]; // to running it here
} watch;

static void send_durable(clv_protocol *protocol, clv_id to, clv_task_key key,
                         Clv__Durable message) {
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&clv__durable__descriptor);
    message.id = key.id;
    message.key = key.digest;
    message.objection = message.objection ? message.objection : (char[]){""};
    clv_send(protocol, to, CLV_ENVELOPE(DURABLE, durable, &message), CLV_INSIST);
}

// The lender's side

static clv_holder *holder_of(clv_paper *paper, clv_id id) {
    for (unsigned i = 0; i < paper->holder_count; i++) {
        if (paper->holders[i].id == id) {
            return &paper->holders[i];
        }
    }
    return NULL;
}

bool clv_paper_take_holders(clv_paper *paper, const Clv__Listing *job) {
    clv_protocol *protocol = paper->protocol;
    clv_holder holders[CLEAVE_MAX_COPIES] = {0};
    unsigned count = 0;
    for (size_t i = 0; i < job->whole; i++) {
        const Clv__Contact *contact = job->holders[i];
        if (contact->id != protocol->id && clv_peers_learn(protocol, contact)) {
            const clv_holder *known = holder_of(paper, contact->id);
            const bool is_awaited = paper->is_origin && !paper->is_announced;
            holders[count++] = known ? *known : (clv_holder){contact->id, .is_awaited = is_awaited};
        }
    }
    memcpy(paper->holders, holders, sizeof holders);
    paper->holder_count = count;
    paper->is_sole_holder = count == 0 && job->whole > 0;
    paper->beat_at = protocol->now;
    paper->find_at = protocol->now + protocol->timeout / 2;
    return count > 0;
}

bool clv_paper_take_input_keepers(clv_paper *paper, const Clv__Listing *inputs) {
    paper->input_keepers = 0;
    paper->has_inputs = true;
    for (size_t i = 0; i < inputs->whole; i++) {
        const Clv__Contact *contact = inputs->holders[i];
        if (contact->id != paper->protocol->id) {
            paper->input_keeper = contact->id;
            paper->input_keepers++;
        }
    }
    return paper->input_keepers > 0;
}

// False if the task would outlast both its origin and any one other node.
static bool find_weakness(const clv_paper *paper, char *why, size_t why_size) {
    clv_protocol *protocol = paper->protocol;
    unsigned able = 0;
    clv_id needed = 0;
    for (const clv_holder *each = paper->holders; each < paper->holders + paper->holder_count;
         each++) {
        able += each->is_able;
        needed = each->is_able ? each->id : needed;
    }
    const char *lack = paper->holder_count == 1 ? "can keep it"
                       : able == 1              ? "that keeps it can run it"
                                                : NULL;
    if (paper->has_inputs && paper->input_keepers < 2) {
        needed = paper->input_keepers ? paper->input_keeper : protocol->id;
        lack = "can keep its inputs";
    }
    if (able == 0) {
        snprintf(why, why_size, "no node that keeps it can run it: %s", paper->objection);
    } else if (lack) {
        snprintf(why, why_size, "it goes on without this node only if %s stays: no other node %s",
                 clv_peers_name(protocol, needed), lack);
    }
    return able == 0 || lack;
}

static void announce(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    char weakness[2 * CLV_REASON];
    const bool is_weak = find_weakness(paper, weakness, sizeof weakness);
    for (unsigned i = 0; protocol->node.observe && i < paper->holder_count; i++) {
        const Clv__Contact *holder = clv_peers_contact(protocol, paper->holders[i].id);
        protocol->node.observe(
            protocol->node.user,
            &(cleave_node_event){.kind = CLEAVE_NODE_ENTRUSTED,
                                 .node_id = holder->id,
                                 .node = holder->name,
                                 .address = holder->n_addresses ? *holder->addresses : "",
                                 .task = paper->number,
                                 .kernel = paper->job->steps[0]->kernel,
                                 .indices = {0, (size_t)paper->job->count},
                                 .reason = is_weak ? weakness : NULL});
    }
    paper->is_announced = true;
    clv_wake_by(protocol, protocol->now);
}

static bool have_all_cleared(const clv_paper *paper) {
    bool have = paper->holder_count > 0;
    for (unsigned i = 0; i < paper->holder_count; i++) {
        have &= !paper->holders[i].is_awaited;
    }
    return have;
}

static void send_beats(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    for (unsigned i = 0; i < paper->holder_count; i++) {
        const clv_holder *holder = &paper->holders[i];
        const bool asks = holder->is_awaited && !paper->is_announced;
        send_durable(protocol, holder->id, paper->key,
                     (Clv__Durable){.is_origin = paper->is_origin,
                                    .place = i,
                                    .awaits = holder->is_awaited,
                                    .job = asks ? paper->charter->job : NULL});
    }
    paper->beat_at = protocol->now + clv_interval(protocol);
    clv_wake_by(protocol, paper->beat_at);
}

void clv_paper_beat(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    if (paper->incarnation != protocol->incarnation) { // it has slept, and missed much
        paper->incarnation = protocol->incarnation;
        for (unsigned i = 0; i < paper->holder_count; i++) {
            paper->holders[i].is_awaited = paper->is_origin;
        }
        paper->list_at = paper->beat_at = 0;
    }
    if (!paper->find && clv_is_due(protocol, paper->find_at)) {
        char name[CLV_TASK_NAME];
        clv_name_file(name, paper->key, CLV_JOB_FILE);
        paper->find = clv_call_start(protocol, &(clv_call_desc){.kind = CLV_FIND, .name = name});
    }
    const clv_call_state *found = paper->find ? clv_call_look(paper->find) : NULL;
    if (found && found->is_over) {
        paper->find_at = protocol->now + protocol->timeout;
        if (!found->status) {
            clv_paper_take_holders(paper, found->files[0]);
        }
        clv_call_end(protocol, paper->find);
        paper->find = NULL;
    }
    if (paper->task && !paper->is_announced && have_all_cleared(paper)) {
        announce(paper);
    }
    // A steward that is not lending yet may never be able to, and must keep nobody else from it.
    if (paper->stage >= CLV_PAPER_LOADING_INPUTS && clv_is_due(protocol, paper->beat_at)) {
        send_beats(paper);
    }
}

static void take_clear(clv_protocol *protocol, clv_id from, clv_task_key key,
                       const char *objection) {
    clv_paper *paper = NULL;
    TAILQ_FOREACH (paper, &protocol->durable->papers, link) {
        clv_holder *holder = clv_is_same_task(paper->key, key) ? holder_of(paper, from) : NULL;
        if (holder) {
            *holder = (clv_holder){from, .is_able = !*objection};
            paper->list_at = 0;
        }
        if (holder && *objection) {
            clv_copy_text(paper->objection, sizeof paper->objection, objection);
        }
    }
}

// The holder's side

static uint64_t entry_key(const clv_protocol *protocol, clv_task_key key) {
    return clv_hash(protocol->store->salt, &key, sizeof key);
}

static watch *find_watch(const clv_protocol *protocol, clv_task_key key) {
    return clv_table_find(&protocol->durable->watches, entry_key(protocol, key));
}

void clv_watch_rest(clv_protocol *protocol, clv_task_key key) {
    watch *watched = find_watch(protocol, key);
    if (watched) {
        watched->is_resting = true;
    }
}

void clv_watch_stand_back(clv_protocol *protocol, clv_task_key key) {
    watch *watched = find_watch(protocol, key);
    if (watched) {
        watched->place = CLEAVE_MAX_COPIES;
    }
}

static void vet(const clv_protocol *protocol, const Clv__Job *job, char objection[CLV_REASON]) {
    const clv_engine *engine = &protocol->engine;
    const char *fault = clv_job_fault(job);
    if (fault || engine->accepts(engine->self, job, objection, CLV_REASON)) {
        snprintf(objection, CLV_REASON, "%s", fault ? fault : "");
    }
}

static void send_clear(clv_protocol *protocol, clv_id to, clv_task_key key, char *objection) {
    send_durable(protocol, to, key,
                 (Clv__Durable){.kind = CLV__DURABLE__KIND__CLEAR, .objection = objection});
}

static void take_lending(clv_protocol *protocol, clv_id from, clv_task_key key,
                         const Clv__Durable *message) {
    watch *watched = find_watch(protocol, key);
    char *objection = watched ? watched->objection : (char[CLV_REASON]){""};
    if (message->job) {
        vet(protocol, message->job, objection);
    }
    if (!watched) {
        if (message->awaits) {
            send_clear(protocol, from, key, objection);
        }
        return;
    }
    clv_paper *paper = clv_paper_find(protocol, key);
    const bool gives_way =
        paper && !paper->is_origin && paper->stage < CLV_PAPER_CLOSING &&
        (message->is_origin || from < protocol->id || paper->stage < CLV_PAPER_LOADING_INPUTS);
    if (gives_way) {
        clv_paper_close(paper);
    }
    watched->owed = gives_way || message->awaits ? from : watched->owed;
    watched->is_resting &= !message->is_origin;
    watched->lender = from;
    watched->place = MIN(message->place, CLEAVE_MAX_COPIES);
    watched->silent_at = protocol->now + protocol->timeout;
}

void clv_durable_receive(clv_protocol *protocol, clv_id from, const Clv__Durable *message) {
    const clv_task_key key = {message->id, message->key};
    if (message->kind == CLV__DURABLE__KIND__CLEAR) {
        take_clear(protocol, from, key, message->objection);
    } else if (message->kind == CLV__DURABLE__KIND__LENDING) {
        take_lending(protocol, from, key, message);
    }
}

// A lender that lives has connected again by its next beat.
void clv_durable_lose(clv_protocol *protocol, clv_id peer) {
    const clv_table *watches = &protocol->durable->watches;
    for (size_t i = 0; i < watches->count; i++) {
        watch *watched = clv_table_at(watches, i);
        if (watched->lender == peer) {
            watched->silent_at =
                fmin(watched->silent_at, protocol->now + 1.5 * clv_interval(protocol));
        }
    }
}

static void end_watch(clv_protocol *protocol, watch *watched) {
    if (watched->record) {
        clv__record__free_unpacked(watched->record, NULL);
    }
    clv_table_remove(&protocol->durable->watches, &watched->entry);
}

static void start_watch(clv_protocol *protocol, clv_task_key key, const Clv__Record *record) {
    watch *watched = find_watch(protocol, key);
    if (watched && clv_record_compare(watched->record, record) >= 0) {
        return;
    }
    if (watched) {
        end_watch(protocol, watched);
    }
    watched = clv_table_add(&protocol->durable->watches, entry_key(protocol, key), sizeof *watched);
    if (watched && (watched->record = clv_message_copy(&record->base))) {
        watched->key = key;
        watched->place = 1;
        watched->silent_at = protocol->now + protocol->timeout;
    } else if (watched) {
        end_watch(protocol, watched);
    }
}

static void notice_descriptions(clv_protocol *protocol) {
    clv_durable *durable = protocol->durable;
    clv_replicas *replicas = &protocol->store->replicas;
    const uint64_t seen = durable->epoch == replicas->epoch ? durable->serial : 0;
    for (const clv_replica *replica = TAILQ_LAST(&replicas->log, clv_replica_log);
         replica && replica->serial > seen;
         replica = TAILQ_PREV(replica, clv_replica_log, in_log)) {
        clv_task_key key;
        const char *leaf = clv_parse_name(replica->record->name, &key);
        if (leaf && strcmp(leaf, CLV_JOB_FILE) == 0 && replica->is_published &&
            !replica->record->deleted) {
            start_watch(protocol, key, replica->record);
        }
    }
    durable->epoch = replicas->epoch;
    durable->serial = replicas->serial;
}

// Each holder drops the old files of tasks, and their tombstones, by its own calendar. A tombstone
// is younger than its file, so nothing comes back for long.
static void expire(clv_protocol *protocol) {
    const int64_t date = clv_store_date(protocol);
    if (date < protocol->durable->expire_at) {
        return;
    }
    protocol->durable->expire_at = date + EXPIRY_PERIOD;
    const clv_replica *replica = NULL;
    TAILQ_FOREACH (replica, &protocol->store->replicas.log, in_log) {
        if (!replica->is_gone && clv_has_expired(protocol, replica->record)) {
            Clv__Order order = CLV__ORDER__INIT;
            order.kind = CLV__ORDER__KIND__DROP;
            order.record = replica->record;
            CLV_SEND_STORE(protocol, protocol->id, ORDER, order, &order);
        }
    }
}

static void keep_watch(clv_protocol *protocol, watch *watched) {
    clv_paper *paper = clv_paper_find(protocol, watched->key);
    if (!clv_replicas_find(protocol, watched->record)) {
        if (paper && !paper->is_origin) {
            clv_paper_free(paper);
        }
        clv_sweep_start(protocol, watched->key, CLV_SWEEP_ORPHANS); // results that came late
        end_watch(protocol, watched);
        return;
    }
    if (watched->owed && (!paper || paper->is_origin)) {
        send_clear(protocol, watched->owed, watched->key, watched->objection);
        watched->owed = 0;
    }
    if (paper) {
        watched->silent_at = protocol->now + protocol->timeout;
    } else if (!watched->is_resting &&
               clv_is_due(protocol, watched->silent_at + watched->place * protocol->timeout / 2)) {
        clv_paper_start(protocol, watched->key, NULL, NULL);
    }
}

void clv_watches_tick(clv_protocol *protocol) {
    notice_descriptions(protocol);
    expire(protocol);
    const clv_table *watches = &protocol->durable->watches;
    for (size_t i = watches->count; i-- > 0;) {
        keep_watch(protocol, clv_table_at(watches, i));
    }
}

void clv_watches_clear(clv_protocol *protocol) {
    clv_table *watches = &protocol->durable->watches;
    while (watches->count > 0) {
        end_watch(protocol, clv_table_at(watches, 0));
    }
    clv_table_clear(watches);
}
