// A paper's life. An origin's digests its task, looks for it in the store, stores it if it is new,
// and lends. A steward's loads it and lends.
#include "protocol/durable/state.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_REASON = 3 * CLV_REASON };
#define NEEDED "a helper needs a state folder with room for the inputs and the results"

static void enter(clv_paper *paper, clv_paper_stage stage) {
    paper->stage = stage;
    paper->staged_at = paper->protocol->now;
    clv_wake_by(paper->protocol, paper->protocol->now);
}

clv_paper *clv_paper_start(clv_protocol *protocol, clv_task_key key, void *task,
                           const Clv__Job *job) {
    clv_paper *paper = malloc(sizeof *paper);
    if (paper) {
        *paper = (clv_paper){.protocol = protocol,
                             .key = key,
                             .started_at = protocol->now,
                             .is_origin = task != NULL,
                             .job = job,
                             .task = task,
                             .incarnation = protocol->incarnation};
        STAILQ_INIT(&paper->parcels);
        TAILQ_INSERT_TAIL(&protocol->durable->papers, paper, link);
        enter(paper, task ? CLV_PAPER_DIGESTING : CLV_PAPER_LOADING_JOB);
    }
    return paper;
}

// The newest.
clv_paper *clv_paper_find(const clv_protocol *protocol, clv_task_key key) {
    clv_paper *found = NULL;
    clv_paper *paper = NULL;
    TAILQ_FOREACH (paper, &protocol->durable->papers, link) {
        found = clv_is_same_task(paper->key, key) ? paper : found;
    }
    return found;
}

static void stop_lending(clv_paper *paper, bool tell) {
    const clv_engine *engine = &paper->protocol->engine;
    clv_journal_stop_following(paper);
    if (paper->own) {
        clv_own_close(paper->protocol, paper->own, tell);
    }
    if (paper->task) {
        engine->give_back(engine->self, paper->task, (cleave_range){0, (size_t)paper->job->count});
        engine->release(engine->self, paper->task);
    }
    clv_team_disband(paper->team);
    paper->team = NULL;
    paper->task = NULL;
    paper->job = paper->charter ? paper->charter->job : NULL;
}

void clv_paper_close(clv_paper *paper) {
    stop_lending(paper, true);
    enter(paper, paper->stage >= CLV_PAPER_LENDING ? CLV_PAPER_CLOSING : CLV_PAPER_OVER);
}

void clv_paper_free(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    stop_lending(paper, false);
    clv_journal_discard(paper);
    clv_carriage_clear(protocol, &paper->out);
    clv_carriage_clear(protocol, &paper->in);
    clv_call_end(protocol, paper->find);
    for (size_t i = 0; paper->inputs && i < paper->charter->job->n_buffers; i++) {
        free(paper->inputs[i]);
    }
    free(paper->inputs);
    if (paper->charter) {
        clv__charter__free_unpacked(paper->charter, NULL);
    }
    cleave_ranges_clear(&paper->open);
    cleave_ranges_clear(&paper->lent);
    cleave_ranges_clear(&paper->done);
    cleave_ranges_clear(&paper->stored);
    cleave_ranges_clear(&paper->lost);
    TAILQ_REMOVE(&protocol->durable->papers, paper, link);
    free(paper);
}

// An origin's task fails. A steward's is tried again, here or by the next holder.
static void give_up(clv_paper *paper, cleave_status status, const char *why) {
    clv_protocol *protocol = paper->protocol;
    char message[2 * LONGEST_REASON];
    snprintf(message, sizeof message, "cannot %s a durable task: %s",
             paper->is_origin ? "store" : "take over", why);
    if (paper->is_origin) {
        protocol->engine.fail(protocol->engine.self, paper->task, status, message);
        clv_wake_by(protocol, protocol->now);
    } else {
        clv_tell(protocol, CLEAVE_LOG_INFO, "%s", message);
        clv_watch_stand_back(protocol, paper->key);
        clv_paper_close(paper);
    }
}

// The file of inputs has the windows of each input in turn, for all indices.

typedef struct input_window {
    unsigned arg, position;
    cleave_range bytes; // in its buffer
    size_t at, end;     // in the file
} input_window;

// Starts from zero.
static bool next_window(const Clv__Job *job, input_window *window) {
    for (; window->arg < job->n_args; window->arg++, window->position = 0) {
        const Clv__Arg *arg = job->args[window->arg];
        cleave_range windows[2];
        if (arg->input &&
            window->position <
                clv_job_windows(job, arg, (cleave_range){0, (size_t)job->count}, windows)) {
            window->bytes = windows[window->position++];
            window->at = window->end;
            window->end += clv_span(window->bytes);
            return true;
        }
    }
    return false;
}

static size_t inputs_size(const Clv__Job *job) {
    input_window window = {0};
    while (next_window(job, &window)) {
    }
    return window.end;
}

static cleave_status read_inputs(void *source, cleave_range bytes, void *into) {
    const clv_paper *paper = source;
    const clv_engine *engine = &paper->protocol->engine;
    cleave_status status = CLEAVE_OK;
    for (input_window window = {0}; !status && next_window(paper->job, &window);) {
        const cleave_range part = {MAX(window.at, bytes.begin), MIN(window.end, bytes.end)};
        if (part.begin < part.end) {
            const size_t begin = window.bytes.begin + (part.begin - window.at);
            status = engine->read(engine->self, paper->task, window.arg,
                                  (cleave_range){0, (size_t)paper->job->count},
                                  (cleave_range){begin, begin + clv_span(part)},
                                  (char *)into + (part.begin - bytes.begin));
        }
    }
    return status;
}

static bool take_inputs(clv_paper *paper) {
    const Clv__Job *job = paper->job;
    bool is_taken = paper->in.moved == inputs_size(job) &&
                    (paper->inputs = calloc(job->n_buffers + 1, sizeof *paper->inputs));
    for (input_window window = {0}; is_taken && next_window(job, &window);) {
        const unsigned buffer = job->args[window.arg]->buffer;
        const uint64_t size = job->buffers[buffer]->size;
        if (!paper->inputs[buffer] && size <= PTRDIFF_MAX) {
            paper->inputs[buffer] = calloc(1, (size_t)size);
        }
        if ((is_taken = paper->inputs[buffer] && window.end <= paper->in.moved)) {
            memcpy(paper->inputs[buffer] + window.bytes.begin, paper->in.bytes + window.at,
                   clv_span(window.bytes));
        }
    }
    return is_taken;
}

// The origin's stages

static void absorb(clv_paper *paper, const void *bytes, size_t size) {
    uint64_t chain[1 + CLV_DIGEST / sizeof(uint64_t)] = {paper->key.digest};
    uint8_t digest[CLV_DIGEST];
    clv_digest_chunk(bytes, size, (uint8_t *)(chain + 1));
    clv_digest_chunk(chain, sizeof chain, digest);
    memcpy(&paper->key.digest, digest, sizeof paper->key.digest);
}

static bool draw_up_charter(clv_paper *paper) {
    const clv_team *team = clv_team_own(paper->protocol);
    Clv__Charter *charter = paper->charter =
        clv_message_copy(&(Clv__Charter)CLV__CHARTER__INIT.base);
    return charter && (charter->job = clv_message_copy(&paper->job->base)) &&
           (!team || (charter->team = clv_team_describe(paper->protocol, team)));
}

// Of the job, only what is the same in every process counts.
static cleave_status digest_job(clv_paper *paper) {
    Clv__Step steps[CLEAVE_MAX_STEPS];
    Clv__Step *pointers[CLEAVE_MAX_STEPS];
    for (size_t i = 0; i < paper->job->n_steps; i++) {
        steps[i] = *paper->job->steps[i];
        steps[i].shipment = NULL; // whoever signs it, the kernel is the same
        pointers[i] = &steps[i];
    }
    for (size_t i = 0; i < paper->job->n_buffers; i++) {
        absorb(paper, &paper->job->buffers[i]->size, sizeof(uint64_t));
    }
    Clv__Job plain = CLV__JOB__INIT;
    plain.count = paper->job->count;
    plain.block = paper->job->block;
    plain.n_steps = paper->job->n_steps;
    plain.steps = pointers;
    plain.reproducible = paper->job->reproducible;
    plain.n_args = paper->job->n_args;
    plain.args = paper->job->args;
    uint8_t *bytes = malloc(clv__job__get_packed_size(&plain));
    if (!bytes || !draw_up_charter(paper)) {
        free(bytes);
        return CLEAVE_NO_MEMORY;
    }
    absorb(paper, bytes, clv__job__pack(&plain, bytes));
    free(bytes);
    enter(paper, CLV_PAPER_LOOKING);
    return CLEAVE_OK;
}

static cleave_status digest_chunk(clv_paper *paper, size_t size) {
    void *chunk = malloc(size);
    const cleave_range bytes = {paper->digested, paper->digested + size};
    const cleave_status status = chunk ? read_inputs(paper, bytes, chunk) : CLEAVE_NO_MEMORY;
    if (!status) {
        absorb(paper, chunk, size);
        paper->digested = bytes.end;
        clv_wake_by(paper->protocol, paper->protocol->now);
    }
    free(chunk);
    return status;
}

static void digest(clv_paper *paper) {
    const size_t size = MIN(inputs_size(paper->job) - paper->digested, CLV_STORE_CHUNK);
    const cleave_status status = size ? digest_chunk(paper, size) : digest_job(paper);
    if (status == CLEAVE_STALE) {
        give_up(paper, CLEAVE_INVALID, "it reads a resident buffer that other nodes keep");
    } else if (status && status != CLEAVE_BUSY) {
        give_up(paper, status, cleave_status_text(status));
    }
}

static void start_lending(clv_paper *paper) {
    const Clv__Team *team = paper->is_origin ? NULL : paper->charter->team;
    if ((!team || (paper->team = clv_team_inherit(paper->protocol, team))) &&
        clv_paper_open_ledger(paper)) {
        enter(paper, CLV_PAPER_LENDING);
    } else {
        give_up(paper, CLEAVE_NO_MEMORY, "out of memory");
    }
}

// Returns whether the carriage has arrived.
static bool has_arrived(clv_paper *paper, const clv_carriage *carriage, cleave_status status) {
    if (status == CLEAVE_NO_SPACE) {
        char why[LONGEST_REASON + CLV_REASON];
        snprintf(why, sizeof why, "%s; " NEEDED, clv_carriage_trouble(carriage));
        give_up(paper, status, why);
    } else if (status && status != CLEAVE_BUSY) {
        give_up(paper, status, clv_carriage_trouble(carriage));
    }
    return status == CLEAVE_OK;
}

// Returns whether the file is stored, and `take` has found another node among its holders.
static bool hand_over(clv_paper *paper, clv_cargo cargo,
                      bool (*take)(clv_paper *, const Clv__Listing *)) {
    if (!has_arrived(paper, &paper->out, clv_carry_out(paper, cargo))) {
        return false;
    }
    const clv_call_state *put = clv_call_look(paper->out.call);
    if (put->count == 0 || !take(paper, put->files[0])) {
        give_up(paper, CLEAVE_NO_SPACE, "no other node can keep it; " NEEDED);
        return false;
    }
    clv_carriage_clear(paper->protocol, &paper->out);
    return true;
}

static void store_inputs(clv_paper *paper) {
    const clv_cargo inputs = {CLV_INPUTS_FILE, inputs_size(paper->job), read_inputs,
                              .source = paper};
    if (inputs.size == 0 || hand_over(paper, inputs, clv_paper_take_input_keepers)) {
        enter(paper, CLV_PAPER_STORING_JOB);
    }
}

static cleave_status read_charter(void *source, cleave_range bytes, void *into) {
    (void)bytes; // a charter is less than a chunk
    clv__charter__pack(source, into);
    return CLEAVE_OK;
}

// Only a node with room for the results can see the task through.
static void store_job(clv_paper *paper) {
    const cleave_range all = {0, (size_t)paper->job->count};
    const clv_cargo charter = {CLV_JOB_FILE, clv__charter__get_packed_size(paper->charter),
                               read_charter, paper->charter,
                               .spare = clv_job_output_size(paper->job, all, false)};
    if (hand_over(paper, charter, clv_paper_take_holders)) {
        enter(paper, CLV_PAPER_GREETING);
    }
}

// Returns whether a steward on the origin's own node has results left to store.
static bool relieve_steward(const clv_paper *origin) {
    bool has_one = false;
    clv_paper *paper = NULL;
    TAILQ_FOREACH (paper, &origin->protocol->durable->papers, link) {
        if (!paper->is_origin && clv_is_same_task(paper->key, origin->key)) {
            has_one = true;
            if (paper->stage < CLV_PAPER_CLOSING) {
                clv_paper_close(paper);
            }
        }
    }
    return has_one;
}

// The list that counts is the one after the stewards have stored their last results.
static void greet(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    if ((!relieve_steward(paper) && (paper->is_announced || paper->is_sole_holder)) ||
        clv_is_due(protocol, paper->staged_at + protocol->timeout)) {
        paper->list_at = 0;
        paper->lists = 0;
        enter(paper, CLV_PAPER_CATCHING_UP);
    }
}

// Returns whether the task goes on. One that has failed or was cancelled takes its files with it,
// unless it only lacked a device.
static bool is_wanted(clv_paper *paper) {
    clv_protocol *protocol = paper->protocol;
    cleave_ledger_info ledger;
    protocol->engine.describe(protocol->engine.self, paper->task, &ledger);
    paper->number = ledger.id;
    if (!ledger.closed && (!paper->is_forgotten || paper->stage == CLV_PAPER_LENDING)) {
        return true;
    }
    const bool was_stored =
        paper->stage >= CLV_PAPER_GREETING || (paper->lists && !paper->has_files);
    clv_paper_close(paper);
    if (ledger.committed < ledger.count && was_stored && !paper->has_failed) {
        clv_journal_discard(paper);
        clv_sweep_start(protocol, paper->key, CLV_SWEEP_TASK);
    }
    return false;
}

// A steward's stages

static void load_job(clv_paper *paper) {
    if (!has_arrived(paper, &paper->in, clv_carry_in(paper, CLV_JOB_FILE))) {
        return;
    }
    paper->charter =
        paper->in.bytes ? clv__charter__unpack(NULL, paper->in.moved, paper->in.bytes) : NULL;
    paper->job = paper->charter ? paper->charter->job : NULL;
    clv_carriage_clear(paper->protocol, &paper->in);
    const char *fault = clv_job_fault(paper->job);
    if (fault || paper->job->count > PTRDIFF_MAX / 2 || paper->job->block > PTRDIFF_MAX / 2 ||
        clv_job_keeps(paper->job)) {
        clv_watch_rest(paper->protocol, paper->key);
        give_up(paper, CLEAVE_BAD_FILE, fault ? fault : "it is no job for this node");
        return;
    }
    paper->charter->job->id = clv_random(paper->protocol);
    enter(paper, CLV_PAPER_LOOKING);
}

static void load_inputs(clv_paper *paper) {
    if (inputs_size(paper->job) > 0 &&
        !has_arrived(paper, &paper->in, clv_carry_in(paper, CLV_INPUTS_FILE))) {
        return;
    }
    const bool is_taken = take_inputs(paper);
    clv_carriage_clear(paper->protocol, &paper->in);
    if (is_taken) {
        clv_tell(paper->protocol, CLEAVE_LOG_WARNING,
                 "carrying on with task %016" PRIx64 ", whose origin is away", paper->key.id);
        start_lending(paper);
    } else {
        give_up(paper, CLEAVE_NO_MEMORY, "its inputs do not fit");
    }
}

static bool has_work(clv_paper *paper) {
    if (!paper->has_failed && !clv_paper_is_complete(paper)) {
        return true;
    }
    clv_watch_rest(paper->protocol, paper->key);
    clv_paper_close(paper);
    return false;
}

// The stages of both

static void look(clv_paper *paper) {
    char why[LONGEST_REASON];
    const cleave_status status = clv_journal_follow(paper, why, sizeof why);
    if (paper->stage == CLV_PAPER_CATCHING_UP && (status || paper->lists > 0)) {
        paper->list_at = 0; // to collect
        start_lending(paper);
    } else if (status) {
        give_up(paper, status, why);
    } else if (paper->lists > 0 && paper->is_origin) {
        const bool is_stored =
            paper->has_job && (paper->has_inputs || inputs_size(paper->job) == 0);
        enter(paper, is_stored ? CLV_PAPER_GREETING : CLV_PAPER_STORING_INPUTS);
    } else if (paper->lists > 0 && has_work(paper)) {
        enter(paper, CLV_PAPER_LOADING_INPUTS);
    }
}

static void lend(clv_paper *paper) {
    if (!paper->own) { // the node is leaving
        clv_paper_close(paper);
        return;
    }
    clv_journal_follow(paper, NULL, 0);
    if (paper->is_origin ? is_wanted(paper) : has_work(paper)) {
        clv_paper_employ(paper);
        clv_journal_store(paper);
    }
}

static void finish(clv_paper *paper) {
    clv_journal_store(paper);
    if (!STAILQ_EMPTY(&paper->parcels)) {
        return;
    }
    if (!paper->is_origin && clv_paper_is_complete(paper)) {
        clv_tell(paper->protocol, CLEAVE_LOG_WARNING, "task %016" PRIx64 " is finished",
                 paper->key.id);
    }
    enter(paper, CLV_PAPER_OVER);
}

void clv_paper_tick(clv_paper *paper) {
    static void (*const stages[CLV_PAPER_OVER])(clv_paper *) = {
        [CLV_PAPER_DIGESTING] = digest,      [CLV_PAPER_LOADING_JOB] = load_job,
        [CLV_PAPER_LOOKING] = look,          [CLV_PAPER_STORING_INPUTS] = store_inputs,
        [CLV_PAPER_STORING_JOB] = store_job, [CLV_PAPER_LOADING_INPUTS] = load_inputs,
        [CLV_PAPER_GREETING] = greet,        [CLV_PAPER_CATCHING_UP] = look,
        [CLV_PAPER_LENDING] = lend,          [CLV_PAPER_CLOSING] = finish,
    };
    if (paper->task) {
        is_wanted(paper);
    }
    if (paper->stage < CLV_PAPER_OVER) {
        stages[paper->stage](paper);
    }
    if (paper->stage < CLV_PAPER_OVER && !paper->is_forgotten &&
        (!paper->is_origin || paper->stage >= CLV_PAPER_GREETING)) {
        clv_paper_beat(paper);
    }
}
