// What the parts of durable tasks have in common.
//
// Whoever lends a durable task, be it the origin or a *steward* in its place, does so from a
// *paper* (paper.c): a ledger of its own (ledger.c), whose commits are also stored, and which takes
// in what others have stored (journal.c). The nodes that hold a task's description watch its
// lender, and become stewards when that falls silent (watch.c). All of it lies in the store, under
// names of Cleave's own (files.c).
#ifndef CLV_DURABLE_STATE_H
#define CLV_DURABLE_STATE_H

#include "protocol/durable/durable.h"
#include "protocol/store/call.h"
#include "protocol/work/origin.h"

enum {
    CLV_NAMED_RANGES = 64, // of results, in one file
    CLV_TASK_NAME = CLEAVE_MAX_FILE_NAME + 1,
};

typedef struct clv_task_key {
    uint64_t id;     // the app's
    uint64_t digest; // of the description and the inputs
} clv_task_key;

static inline bool clv_is_same_task(clv_task_key one, clv_task_key other) {
    return one.id == other.id && one.digest == other.digest;
}

// A file on its way to the store or from there.
typedef struct clv_carriage {
    clv_call *call;
    size_t moved; // bytes
    bool is_closed, is_single;
    uint8_t *bytes; // of a get; from malloc
} clv_carriage;

// Results that will be one file.
typedef struct clv_parcel {
    STAILQ_ENTRY(clv_parcel) link;
    cleave_ranges indices;
    uint8_t *bytes; // a Journal
    size_t size, capacity;
    double due;
    bool is_sealed;
} clv_parcel;

// Another node that has the description.
typedef struct clv_holder {
    clv_id id;
    bool is_awaited; // it owes a CLEAR
    bool is_able;    // to run the task, by its last CLEAR
} clv_holder;

typedef enum clv_paper_stage {
    CLV_PAPER_DIGESTING,   // an origin starts here
    CLV_PAPER_LOADING_JOB, // and a steward here
    CLV_PAPER_LOOKING,
    CLV_PAPER_STORING_INPUTS,
    CLV_PAPER_STORING_JOB,
    CLV_PAPER_LOADING_INPUTS,
    CLV_PAPER_GREETING, // an origin waits for the holders to answer, and for stewards to stand down
    CLV_PAPER_CATCHING_UP,
    CLV_PAPER_LENDING,
    CLV_PAPER_CLOSING, // until the last results are stored
    CLV_PAPER_OVER,
} clv_paper_stage;

typedef struct clv_paper {
    TAILQ_ENTRY(clv_paper) link;
    clv_protocol *protocol;
    clv_task_key key;
    clv_paper_stage stage;
    double started_at, staged_at;
    bool is_origin;
    bool is_forgotten; // the app wants nothing more of it stored
    bool has_failed;   // under a steward, or at an origin for want of a device

    const Clv__Job *job;
    void *task;            // the engine's, until an origin releases it
    uint64_t number;       // of that, for events
    Clv__Charter *charter; // has a copy of the job, which outlasts the task
    clv_team *team;        // a steward's, if the origin had one
    uint8_t **inputs;      // a steward's, for each buffer that is read
    clv_own *own;          // while it lends
    size_t digested;       // bytes of the inputs

    // An index is open unless it is lent, done, or stored and not lost.
    cleave_ranges open, lent, done, stored, lost;

    clv_carriage out, in;
    STAILQ_HEAD(, clv_parcel) parcels;
    clv_parcel *newest;
    size_t unstored; // bytes
    double store_at;
    bool has_warned;

    clv_call *list;
    double list_at;
    unsigned lists;                      // that have been answered
    bool is_listed;                      // `list` has been read, and its files are being collected
    bool has_job, has_inputs, has_files; // in the last of them
    size_t next_file;
    Clv__Journal *journal; // of that file
    size_t next_batch;

    clv_call *find;
    double find_at, beat_at;
    uint64_t incarnation;
    clv_holder holders[CLEAVE_MAX_COPIES]; // in the order of succession
    unsigned holder_count;
    unsigned input_keepers;     // other nodes
    clv_id input_keeper;        // one of them
    char objection[CLV_REASON]; // of a holder that is not able
    bool is_sole_holder, is_announced;
} clv_paper;

typedef struct clv_durable {
    TAILQ_HEAD(, clv_paper) papers;
    LIST_HEAD(, clv_sweep) sweeps;
    clv_table watches;
    uint64_t epoch, serial; // how far the log of the store's replicas has been read
    int64_t expire_at;      // a date
} clv_durable;

// files.c

#define CLV_JOB_FILE "job"
#define CLV_INPUTS_FILE "inputs"

// With an empty `leaf`, what the names of all the task's files start with.
void clv_name_file(char name[CLV_TASK_NAME], clv_task_key key, const char *leaf);
void clv_name_results(char leaf[CLV_TASK_NAME], const Clv__Job *job, const cleave_ranges *indices);

// The leaf, or null if the file is no task's.
const char *clv_parse_name(const char *name, clv_task_key *key);

// Adds the indices that a file has results for.
void clv_parse_results(const char *name, const Clv__Job *job, cleave_ranges *indices);

typedef cleave_status clv_reader(void *source, cleave_range bytes, void *into);
clv_reader clv_read_memory;

typedef struct clv_cargo {
    const char *leaf;
    size_t size;
    clv_reader *read;
    void *source;
    uint64_t spare; // bytes of room that its holders must have besides
} clv_cargo;

// These return CLEAVE_BUSY until they are over, as may `read`. The carriage is then to be cleared.
cleave_status clv_carry_out(clv_paper *paper, clv_cargo cargo);
cleave_status clv_carry_in(clv_paper *paper, const char *leaf);

const char *clv_carriage_trouble(const clv_carriage *carriage);
void clv_carriage_clear(clv_protocol *protocol, clv_carriage *carriage);

typedef enum clv_sweep_kind {
    CLV_SWEEP_ID,      // every task of that id
    CLV_SWEEP_TASK,    //
    CLV_SWEEP_ORPHANS, // in a while, unless the task has a description by then
} clv_sweep_kind;

// Deletes files, and tries again until none is left. False if memory runs out.
bool clv_sweep_start(clv_protocol *protocol, clv_task_key key, clv_sweep_kind kind);
void clv_sweeps_tick(clv_protocol *protocol);
void clv_sweeps_clear(clv_protocol *protocol);

// ledger.c

bool clv_paper_open_ledger(clv_paper *paper);

// After `stored` or `lost` has changed.
void clv_paper_reckon(clv_paper *paper);

// As the engine's `commit`.
cleave_status clv_paper_commit(clv_paper *paper, cleave_range indices, const void *results,
                               cleave_ranges *taken);

// Whether a steward has nothing left to lend.
bool clv_paper_is_complete(const clv_paper *paper);

// Lends what is open to this node, which lends it on as any helper does.
void clv_paper_employ(clv_paper *paper);

// journal.c

void clv_journal_keep(void *task, const clv_batch *batch);
bool clv_journal_is_full(const clv_paper *paper);
void clv_journal_store(clv_paper *paper);
void clv_journal_discard(clv_paper *paper);

// Keeps `stored` up to date and, at an origin, commits what is there. Returns how a list failed.
cleave_status clv_journal_follow(clv_paper *paper, char *why, size_t why_size);
void clv_journal_stop_following(clv_paper *paper);

// paper.c

// For a steward, `task` and `job` are null. Null if memory runs out.
clv_paper *clv_paper_start(clv_protocol *protocol, clv_task_key key, void *task,
                           const Clv__Job *job);
clv_paper *clv_paper_find(const clv_protocol *protocol, clv_task_key key);
void clv_paper_tick(clv_paper *paper);

// Stops lending. What has been taken in is still stored.
void clv_paper_close(clv_paper *paper);
void clv_paper_free(clv_paper *paper);

// watch.c

// The lender's side: finds the holders, and tells them that it lives.
void clv_paper_beat(clv_paper *paper);

// False if no other node is among them.
bool clv_paper_take_holders(clv_paper *paper, const Clv__Listing *job);
bool clv_paper_take_input_keepers(clv_paper *paper, const Clv__Listing *inputs);

// The steward has found nothing more to do.
void clv_watch_rest(clv_protocol *protocol, clv_task_key key);

// It has failed to take over, and lets the other holders try first.
void clv_watch_stand_back(clv_protocol *protocol, clv_task_key key);

void clv_watches_tick(clv_protocol *protocol);
void clv_watches_clear(clv_protocol *protocol);

#endif
