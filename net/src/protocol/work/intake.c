// The origin's side of reports: results are committed, and receipts go back.
#include "protocol/recruit/recruit.h"
#include "protocol/work/broker.h"
#include "protocol/work/origin.h"
#include "protocol/work/payload.h"
#include "protocol/work/resident.h"
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_REASON = 512, MOST_STAGED = 256 << 20 };

static void observe(clv_protocol *protocol, const clv_own *own, clv_id helper,
                    cleave_node_event event) {
    if (protocol->node.observe && !own->is_foreign) {
        event.node_id = helper;
        event.node = clv_peers_contact(protocol, helper)->name;
        event.task = own->ledger.id;
        event.kernel = own->job->steps[0]->kernel;
        protocol->node.observe(protocol->node.user, &event);
    }
}

void clv_intake_discard(clv_protocol *protocol, clv_batch *batch) {
    protocol->work->staged -= batch ? batch->size : 0;
    free(batch);
}

// False if it must be tried again.
static bool commit(clv_protocol *protocol, clv_own *own, const clv_batch *batch) {
    const clv_engine *engine = own->engine;
    cleave_ranges taken = {0};
    const cleave_status status =
        engine->commit(engine->self, own->task, batch->indices, batch->data, &taken);
    CLV_EACH_RUN (run, &taken, CLEAVE_ALL) {
        cleave_ranges_remove(&own->lent, run);
        clv_resident_note(protocol, own->job, batch->helper, run);
        observe(protocol, own, batch->helper,
                (cleave_node_event){
                    .kind = CLEAVE_NODE_COMMITTED, .device = batch->device, .indices = run});
    }
    cleave_ranges_clear(&taken);
    if (!status && own->keep) {
        own->keep(own->task, batch);
    }
    if (status && status != CLEAVE_BUSY) {
        engine->give_back(engine->self, own->task, batch->indices); // an earlier try may hold them
    }
    if (status != CLEAVE_BUSY) {
        clv_own_take_back(protocol, own, batch->indices);
    }
    return status != CLEAVE_BUSY;
}

void clv_intake_retry(clv_protocol *protocol, clv_own *own) {
    for (clv_batch *batch = TAILQ_FIRST(&own->waiting), *next; batch; batch = next) {
        next = TAILQ_NEXT(batch, link);
        if (commit(protocol, own, batch)) {
            TAILQ_REMOVE(&own->waiting, batch, link);
            clv_intake_discard(protocol, batch);
        }
    }
}

// Null if there is no room, which costs only the time to compute it again.
static clv_batch *start_batch(clv_protocol *protocol, const clv_batch *start) {
    clv_work *work = protocol->work;
    const bool fits = work->staged + sizeof *start + start->size <= MOST_STAGED;
    clv_batch *batch = fits ? malloc(sizeof *start + start->size) : NULL;
    if (batch) {
        *batch = *start;
        work->staged += batch->size;
    }
    return batch;
}

static const char *take_result(clv_protocol *protocol, clv_own *own, clv_helper *helper,
                               const Clv__Result *result) {
    if (!clv_job_has_blocks(own->job, result->begin, result->end)) {
        return "a result is for a range outside its task";
    }
    const cleave_range indices = {(size_t)result->begin, (size_t)result->end};
    const size_t size = clv_job_output_size(own->job, indices, false);
    if (result->offset > size || result->device >= CLEAVE_MAX_DEVICES) {
        return "a result is of the wrong size, or from no device";
    }
    if (result->offset == 0) {
        clv_intake_discard(protocol, helper->batch);
        helper->batch = start_batch(protocol, &(clv_batch){.helper = helper->entry.key,
                                                           .device = result->device,
                                                           .indices = indices,
                                                           .size = size});
    }
    clv_batch *batch = helper->batch;
    if (!batch || batch->indices.begin != indices.begin || batch->indices.end != indices.end ||
        batch->filled != result->offset) {
        return NULL; // an earlier chunk was lost
    }
    const size_t chunk = MIN(size - batch->filled, CLV_CHUNK);
    if (!clv_payload_unpack(protocol, result->payload, batch->data + batch->filled, chunk)) {
        return "a result is of the wrong size";
    }
    if ((batch->filled += chunk) == size) {
        helper->batch = NULL;
        helper->delivered += clv_span(indices);
        helper->has_declined = false;
        if (commit(protocol, own, batch)) {
            clv_intake_discard(protocol, batch);
        } else {
            TAILQ_INSERT_TAIL(&own->waiting, batch, link);
        }
    }
    return NULL;
}

static void take_trouble(clv_protocol *protocol, clv_own *own, clv_helper *helper,
                         const Clv__Report *report) {
    char reason[LONGEST_REASON];
    clv_copy_text(reason, sizeof reason, report->reason);
    if (report->declined) {
        clv_team_excuse(protocol, clv_own_team(protocol, own), helper->entry.key, reason);
    }
    if (report->declined && !helper->has_declined) {
        helper->has_declined = true;
        observe(protocol, own, helper->entry.key,
                (cleave_node_event){.kind = CLEAVE_NODE_DECLINED, .reason = reason});
    } else if (!report->declined) {
        char message[LONGEST_REASON + 2 * CLEAVE_MAX_NAME];
        snprintf(message, sizeof message, "on node %s: %s",
                 clv_peers_contact(protocol, helper->entry.key)->name, reason);
        const bool is_known = report->status <= CLEAVE_NO_SPACE;
        own->engine->fail(own->engine->self, own->task,
                          is_known ? report->status : CLEAVE_KERNEL_FAILED, message);
    }
}

static const char *take_report(clv_protocol *protocol, clv_own *own, clv_helper *helper,
                               const Clv__Report *report, cleave_ranges *unwanted) {
    cleave_ranges returned = {0};
    const char *fault = NULL;
    if (!clv_set_unpack(unwanted, own->job, report->held, report->n_held) ||
        !clv_set_unpack(&returned, own->job, report->returned, report->n_returned)) {
        fault = "a report names a range outside its task";
    } else if (!report->result || !(fault = take_result(protocol, own, helper, report->result))) {
        clv_own_take_back_all(protocol, own, &returned);
        // A keeper of its inputs may be lost, to the next helper too.
        if (own->is_placed && returned.count > 0) {
            own->lend_at = protocol->now + 4 * clv_patience(protocol);
        }
        helper->busy_seconds += helper->held.count > 0 ? protocol->now - helper->heard_at : 0;
        cleave_ranges_clear(&helper->held);
        clv_set_unite(&helper->held, unwanted);
        clv_set_intersect(&helper->held, &own->lent);
        clv_set_subtract(unwanted, &helper->held);
        helper->heard_at = protocol->now;
        helper->next_at = protocol->now + clv_sane(report->next);
        helper->done_at = protocol->now + clv_sane(report->done);
        helper->supply_until = protocol->now + clv_sane(report->backlog);
    }
    cleave_ranges_clear(&returned);
    if (!fault && (report->declined || report->status)) {
        take_trouble(protocol, own, helper, report);
    }
    return fault;
}

const char *clv_intake_report(clv_protocol *protocol, clv_id from, const Clv__Report *report) {
    if (report->helper &&
        (report->helper->id != from || !clv_peers_learn(protocol, report->helper))) {
        return "a report has a malformed contact";
    }
    clv_own *own = clv_own_find(protocol, report->job);
    clv_helper *helper = own ? clv_own_helper(protocol, own, from) : NULL;
    Clv__Receipt receipt = CLV__RECEIPT__INIT;
    uint64_t numbers[2 * CLV_MOST_RANGES];
    receipt.job = report->job;
    receipt.serial = report->serial;
    receipt.ended = !helper;
    if (helper) {
        cleave_ranges unwanted = {0};
        const char *fault = take_report(protocol, own, helper, report, &unwanted);
        receipt.interval = (float)clv_own_interval(protocol, own);
        receipt.unwanted = numbers;
        receipt.n_unwanted = clv_set_pack(&unwanted, numbers);
        cleave_ranges_clear(&unwanted);
        if (fault) {
            return fault;
        }
    }
    if (clv_sane(report->done) > clv_patience(protocol)) {
        clv_broker_withdraw(protocol, from);
    }
    if (report->serial || receipt.ended || receipt.n_unwanted > 0) {
        CLV_SEND(protocol, from, RECEIPT, receipt, &receipt);
    }
    return NULL;
}
