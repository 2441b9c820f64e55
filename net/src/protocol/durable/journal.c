// Results go to the store in parcels as they commit, and come back to an origin that lacks them.
#include "protocol/check.h"
#include "protocol/durable/state.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_PARCEL = 8 << 20, MOST_UNSTORED = 64 << 20 };

// A parcel waits for this share of the time that the task has run, within these bounds. That much
// work is at risk, and a long task has few files.
#define WAITING_SHARE 0.01
#define SHORTEST_WAIT 0.1 // of the timeout
#define LONGEST_WAIT 60.0

static double period_of(const clv_paper *paper) {
    const clv_protocol *protocol = paper->protocol;
    const double share = WAITING_SHARE * (protocol->now - paper->started_at);
    return fmin(fmax(share, SHORTEST_WAIT * protocol->timeout), LONGEST_WAIT);
}

bool clv_journal_is_full(const clv_paper *paper) {
    return paper->unstored > MOST_UNSTORED;
}

static bool takes_more(const clv_parcel *parcel) {
    return !parcel->is_sealed && parcel->size < LARGEST_PARCEL &&
           parcel->indices.count < CLV_NAMED_RANGES;
}

// Null if memory runs out.
static clv_parcel *parcel_for(clv_paper *paper, size_t size) {
    clv_parcel *parcel = paper->newest;
    if (!parcel || !takes_more(parcel)) {
        if (!(parcel = calloc(1, sizeof *parcel))) {
            return NULL;
        }
        parcel->due = paper->protocol->now + period_of(paper);
        STAILQ_INSERT_TAIL(&paper->parcels, parcel, link);
        paper->newest = parcel;
    }
    if (parcel->size + size > parcel->capacity) {
        uint8_t *bytes = realloc(parcel->bytes, 2 * parcel->size + size);
        if (!bytes) {
            return NULL;
        }
        parcel->bytes = bytes;
        parcel->capacity = 2 * parcel->size + size;
    }
    return parcel;
}

// An origin does not wait for a slow store. What it leaves out is computed again, if it is lost.
void clv_journal_keep(void *task, const clv_batch *batch) {
    clv_paper *paper = task;
    if (paper->is_forgotten || clv_journal_is_full(paper)) {
        return;
    }
    Clv__Finished finished = CLV__FINISHED__INIT;
    finished.begin = batch->indices.begin;
    finished.end = batch->indices.end;
    finished.node = batch->helper;
    finished.name = clv_peers_contact(paper->protocol, batch->helper)->name;
    finished.device = batch->device;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only read
    finished.data = (ProtobufCBinaryData){batch->size, (uint8_t *)(uintptr_t)batch->data};
    Clv__Journal journal = CLV__JOURNAL__INIT;
    journal.batches = (Clv__Finished *[]){&finished};
    journal.n_batches = 1;
    const size_t size = clv__journal__get_packed_size(&journal);
    clv_parcel *parcel = parcel_for(paper, size);
    if (parcel && cleave_ranges_add(&parcel->indices, batch->indices)) {
        parcel->size += clv__journal__pack(&journal, parcel->bytes + parcel->size);
        paper->unstored += size;
    }
}

static void drop_oldest(clv_paper *paper) {
    clv_parcel *parcel = STAILQ_FIRST(&paper->parcels);
    if (parcel->is_sealed) {
        clv_carriage_clear(paper->protocol, &paper->out);
    }
    STAILQ_REMOVE_HEAD(&paper->parcels, link);
    paper->newest = parcel == paper->newest ? NULL : paper->newest;
    paper->unstored -= parcel->size;
    cleave_ranges_clear(&parcel->indices);
    free(parcel->bytes);
    free(parcel);
}

void clv_journal_discard(clv_paper *paper) {
    while (!STAILQ_EMPTY(&paper->parcels)) {
        drop_oldest(paper);
    }
}

void clv_journal_store(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    clv_parcel *parcel = STAILQ_FIRST(&paper->parcels);
    if (!parcel || !clv_is_due(protocol, paper->store_at) ||
        (takes_more(parcel) && paper->own && !clv_is_due(protocol, parcel->due))) {
        return;
    }
    char leaf[CLV_TASK_NAME] = "";
    clv_name_results(leaf, paper->job, &parcel->indices);
    parcel->is_sealed = true;
    const cleave_status status =
        *leaf ? clv_carry_out(paper, (clv_cargo){leaf, parcel->size, clv_read_memory,
                                                 .source = parcel->bytes})
              : CLEAVE_OK;
    if (status == CLEAVE_OK) {
        drop_oldest(paper);
        clv_work_stir(protocol); // for the batches that found no room
        paper->has_warned = false;
    } else if (status != CLEAVE_BUSY) {
        if (!paper->has_warned) {
            clv_tell(protocol, CLEAVE_LOG_WARNING, "cannot store the results of a durable task: %s",
                     clv_carriage_trouble(&paper->out));
        }
        clv_carriage_clear(protocol, &paper->out);
        paper->store_at = protocol->now + protocol->timeout;
        paper->has_warned = true;
    }
    if (status != CLEAVE_BUSY) {
        clv_wake_by(protocol, paper->store_at);
    }
}

// Collecting

static bool is_sound(const Clv__Job *job, const Clv__Finished *batch) {
    return clv_job_has_blocks(job, batch->begin, batch->end) &&
           batch->device < CLEAVE_MAX_DEVICES &&
           batch->data.len ==
               clv_job_output_size(job, (cleave_range){(size_t)batch->begin, (size_t)batch->end},
                                   false);
}

// False if it must be tried again.
static bool commit_stored(clv_paper *paper, const Clv__Finished *batch) {
    const cleave_node_desc *node = &paper->protocol->node;
    const cleave_range indices = {(size_t)batch->begin, (size_t)batch->end};
    cleave_ranges taken = {0};
    const cleave_status status = clv_paper_commit(paper, indices, batch->data.data, &taken);
    CLV_EACH_RUN (run, &taken, CLEAVE_ALL) {
        cleave_ranges_remove(&paper->own->lent, run);
        if (node->observe) {
            const bool is_text = clv_is_text(batch->name, CLEAVE_MAX_NAME);
            node->observe(node->user, &(cleave_node_event){.kind = CLEAVE_NODE_COMMITTED,
                                                           .node_id = batch->node,
                                                           .node = is_text ? batch->name : "",
                                                           .task = paper->own->ledger.id,
                                                           .kernel = paper->job->steps[0]->kernel,
                                                           .device = batch->device,
                                                           .indices = run});
        }
    }
    cleave_ranges_clear(&taken);
    return status != CLEAVE_BUSY;
}

static void end_file(clv_paper *paper) {
    clv_carriage_clear(paper->protocol, &paper->in);
    if (paper->journal) {
        clv__journal__free_unpacked(paper->journal, NULL);
    }
    paper->journal = NULL;
    paper->next_batch = 0;
}

// Returns whether it is through with the file. What that has failed to bring is computed.
static bool collect(clv_paper *paper, const Clv__Listing *file, cleave_ranges *wanted) {
    clv_parse_results(file->record->name, paper->job, wanted);
    clv_set_subtract(wanted, &paper->done);
    if (wanted->count > 0 && file->whole > 0 && !paper->journal) {
        const cleave_status status =
            clv_carry_in(paper, clv_parse_name(file->record->name, &(clv_task_key){0}));
        if (status == CLEAVE_BUSY) {
            return false;
        }
        if (status == CLEAVE_OK && paper->in.bytes) {
            paper->journal = clv__journal__unpack(NULL, paper->in.moved, paper->in.bytes);
        }
    }
    for (; paper->journal && paper->next_batch < paper->journal->n_batches; paper->next_batch++) {
        const Clv__Finished *batch = paper->journal->batches[paper->next_batch];
        if (is_sound(paper->job, batch) && !commit_stored(paper, batch)) {
            return false;
        }
    }
    clv_set_subtract(wanted, &paper->done);
    if (wanted->count > 0 && file->whole > 0) {
        clv_set_unite(&paper->lost, wanted);
        clv_paper_reckon(paper);
    }
    end_file(paper);
    return true;
}

static void read_list(clv_paper *paper, const clv_call_state *listed) {
    paper->has_job = paper->has_inputs = false;
    paper->has_files = listed->count > 0;
    cleave_ranges_clear(&paper->stored);
    for (size_t i = 0; i < listed->count; i++) {
        const char *name = listed->files[i]->record->name;
        const char *leaf = clv_parse_name(name, &(clv_task_key){0});
        if (leaf && listed->files[i]->whole > 0) {
            paper->has_job |= strcmp(leaf, CLV_JOB_FILE) == 0;
            if (strcmp(leaf, CLV_INPUTS_FILE) == 0) {
                clv_paper_take_input_keepers(paper, listed->files[i]);
            }
            clv_parse_results(name, paper->job, &paper->stored);
        }
    }
    paper->lists++;
    paper->is_listed = true;
    clv_paper_reckon(paper);
    clv_wake_by(paper->protocol, paper->protocol->now);
}

void clv_journal_stop_following(clv_paper *paper) {
    if (paper->is_origin) {
        end_file(paper);
    }
    clv_call_end(paper->protocol, paper->list);
    paper->list = NULL;
    paper->is_listed = false;
    paper->next_file = 0;
}

cleave_status clv_journal_follow(clv_paper *paper, char *why, size_t why_size) {
    clv_protocol *protocol = paper->protocol;
    if (!paper->list && clv_is_due(protocol, paper->list_at)) {
        char prefix[CLV_TASK_NAME];
        clv_name_file(prefix, paper->key, "");
        paper->list = clv_call_start(protocol, &(clv_call_desc){.kind = CLV_LIST, .name = prefix});
        paper->list_at = protocol->now + fmax(protocol->timeout, 4 * period_of(paper));
    }
    const clv_call_state *listed = paper->list ? clv_call_look(paper->list) : NULL;
    if (!listed || !listed->is_over) {
        return CLEAVE_OK;
    }
    const cleave_status status = listed->status;
    snprintf(why, why_size, "%s", listed->why);
    if (!status && !paper->is_listed) {
        read_list(paper, listed);
    }
    for (; !status && paper->is_origin && paper->own && paper->next_file < listed->count;
         paper->next_file++) {
        cleave_ranges wanted = {0};
        const bool is_through = collect(paper, listed->files[paper->next_file], &wanted);
        cleave_ranges_clear(&wanted);
        if (!is_through) {
            return CLEAVE_OK;
        }
    }
    clv_journal_stop_following(paper);
    clv_wake_by(protocol, paper->list_at);
    return status;
}
