// The callers of the store, who look at their calls after each tick.
#include "protocol/store/caller.h"
#include "sim/disk.h"

#define CALL_DEADLINE 600

static const char *const verbs[] = {"PUTS", "GETS", "FINDS", "LISTS", "DELETES"};

clv_sim_call *clv_sim_start_call(clv_sim_node *node, const clv_sim_call_desc *desc) {
    if (!node->protocol || node->frozen) {
        return NULL;
    }
    const size_t name_size = strlen(desc->call.name) + 1;
    clv_sim_call *call = clv_sim_zeros(sizeof *call + name_size);
    call->node = node;
    call->desc = *desc;
    call->desc.call.name = memcpy(call->name, desc->call.name, name_size);
    call->desc.call.chunk = desc->call.chunk ? desc->call.chunk : CLV_SIM_CHUNK;
    call->info.started_at = node->sim->clock.now;
    call->info.size = desc->call.kind == CLV_PUT ? (size_t)desc->call.size : 0;
    call->info.bytes = clv_sim_zeros(call->info.size);
    if (call->info.size > 0) {
        memcpy(call->info.bytes, desc->data, call->info.size);
    }
    call->version.name = call->name;
    clv_sim_note_call(call);
    clv_sim_trace(node, "%s %s", verbs[desc->call.kind], call->name);
    clv_protocol_tick(clv_sim_protocol(node, NULL), clv_sim_time_at(node));
    call->call = clv_sim_need(clv_call_start(node->protocol, &call->desc.call));
    LIST_INSERT_HEAD(&node->sim->calls, call, in_world);
    LIST_INSERT_HEAD(&node->calls, call, in_node);
    return call;
}

static void end(clv_sim_call *call) {
    clv_sim_node *node = call->node;
    const clv_call_state *state = clv_call_look(call->call);
    clv_call_state *kept = &call->info.state;
    *kept = state->is_over ? *state : (clv_call_state){.is_over = true, .status = CLEAVE_CANCELLED};
    kept->files = clv_sim_zeros(kept->count * sizeof(Clv__Listing *));
    for (size_t i = 0; i < kept->count; i++) {
        kept->files[i] = clv_sim_need(clv_message_copy(&state->files[i]->base));
    }
    call->info.ended_at = node->sim->clock.now;
    clv_sim_trace(node, "%s %s NO MORE: status %d %s", verbs[call->desc.call.kind], call->name,
                  (int)kept->status, kept->why);
    call->call = NULL;
    LIST_REMOVE(call, in_node);
    clv_sim_check_call(call);
}

void clv_sim_cancel_call(clv_sim_call *call) {
    clv_call *open = call->call;
    if (open && !call->node->frozen) {
        end(call);
        clv_call_end(clv_sim_protocol(call->node, NULL), open);
    }
}

// The protocol frees what is left of them, and tells nobody.
void clv_sim_end_calls(clv_sim_node *node) {
    while (!LIST_EMPTY(&node->calls)) {
        end(LIST_FIRST(&node->calls));
    }
}

// These two return whether they did anything.
static bool give(clv_sim_call *call) {
    clv_protocol *protocol = call->node->protocol;
    const size_t size = MIN(call->info.size - call->given, call->desc.call.chunk);
    if (call->is_closed || (size > 0 && !clv_put_has_room(call->call))) {
        return false;
    }
    if (size > 0) {
        uint8_t digest[CLV_DIGEST];
        void *bytes = memcpy(clv_sim_zeros(size), call->info.bytes + call->given, size);
        clv_digest_chunk(bytes, size, digest);
        clv_put_add(protocol, call->call, digest, bytes, size);
        call->given += size;
    } else {
        clv_put_close(protocol, call->call);
        call->is_closed = true;
    }
    return true;
}

static bool take(clv_sim_call *call) {
    size_t size = 0;
    void *bytes = clv_get_take(call->node->protocol, call->call, &size);
    if (bytes) {
        call->info.bytes = clv_sim_need(realloc(call->info.bytes, call->info.size + size));
        memcpy(call->info.bytes + call->info.size, bytes, size);
        call->info.size += size;
        free(bytes);
    }
    return size > 0;
}

double clv_sim_serve_calls(clv_sim_node *node) {
    const double now = node->sim->clock.now;
    double due = INFINITY;
    for (clv_sim_call *call = LIST_FIRST(&node->calls), *next; call; call = next) {
        next = LIST_NEXT(call, in_node);
        const clv_call_kind kind = call->desc.call.kind;
        call->version.counter = call->call->subject.counter;
        call->version.writer = call->call->subject.writer;
        while (now >= call->resume_at && !clv_call_look(call->call)->is_over &&
               (kind == CLV_PUT ? give(call) : kind == CLV_GET && take(call))) {
            call->resume_at = now + call->desc.pause;
            due = now;
        }
        if (clv_call_look(call->call)->is_over) {
            clv_sim_cancel_call(call);
            due = now;
        } else if (call->resume_at > now) {
            due = fmin(due, call->resume_at);
        }
    }
    return due;
}

const clv_sim_call_info *clv_sim_describe_call(const clv_sim_call *call) {
    return &call->info;
}

static bool has_ended(void *call) {
    return !((const clv_sim_call *)call)->call;
}

const clv_sim_call_info *clv_sim_perform(clv_sim_node *node, const clv_sim_call_desc *desc) {
    clv_sim_call *call = clv_sim_start_call(node, desc);
    if (call && !clv_sim_run_until(node->sim, has_ended, call, CALL_DEADLINE)) {
        clv_sim_fail(node->sim, CLV_SIM_PROGRESS, "a call on %s does not end", node->name);
        clv_sim_cancel_call(call);
    }
    return call ? &call->info : NULL;
}

bool clv_sim_have_calls_ended(void *world) {
    const clv_sim *sim = world;
    unsigned i = 0;
    while (i < sim->node_count && LIST_EMPTY(&sim->nodes[i]->calls)) {
        i++;
    }
    return i == sim->node_count;
}

void clv_sim_free_calls(clv_sim *sim) {
    clv_table_clear(&sim->files);
    for (clv_sim_call *call = LIST_FIRST(&sim->calls), *next; call; call = next) {
        next = LIST_NEXT(call, in_world);
        for (size_t i = 0; i < call->info.state.count; i++) {
            clv__listing__free_unpacked(call->info.state.files[i], NULL);
        }
        free(call->info.state.files);
        free(call->info.bytes);
        free(call);
    }
}
