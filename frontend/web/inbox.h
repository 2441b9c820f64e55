// News of the pictures' tasks, on its way from the workers and the node to the server's thread.
#ifndef WEB_INBOX_H
#define WEB_INBOX_H

#include <cleave/node.h>
#include <cleave/task.h>
#include <pthread.h>
#include <sys/queue.h>

typedef struct note {
    STAILQ_ENTRY(note) link;
    enum { NOTE_ROWS, NOTE_DECLINED, NOTE_FINISHED } kind;
    uint64_t task;
    cleave_status status; // with which it finished

    uint64_t node; // 0 for this one's own workers
    char name[CLEAVE_MAX_NAME + 1];
    unsigned device;
    cleave_range rows;
    char reason[]; // why the node declined
} note;

typedef STAILQ_HEAD(note_list, note) note_list;

typedef struct inbox {
    int bell; // readable while there are notes
    pthread_mutex_t lock;
    note_list notes;
} inbox;

// Complains and returns false if it cannot. An inbox outlives the runtime.
bool inbox_open(inbox *self);
void inbox_close(inbox *self);

// For the callbacks of a runtime, its node and a task, with an inbox as `user`.
void inbox_observe(void *user, const cleave_event *event);
void inbox_observe_node(void *user, const cleave_node_event *event);
void inbox_finish(void *user, cleave_task *task, cleave_status status);

// Moves all notes to the end of `into`.
void inbox_take(inbox *self, note_list *into);

// The first note, for free(). Null if there is none.
note *notes_pop(note_list *notes);

void notes_clear(note_list *notes);

#endif
