#include "inbox.h"

#include "base/console.h"
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool inbox_open(inbox *self) {
    *self = (inbox){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .lock = PTHREAD_MUTEX_INITIALIZER};
    STAILQ_INIT(&self->notes);
    if (self->bell < 0) {
        complain("cannot open a descriptor: %s", strerror(errno));
    }
    return self->bell >= 0;
}

void inbox_close(inbox *self) {
    notes_clear(&self->notes);
    close(self->bell);
}

static void post(inbox *self, const note *news, const char *reason) {
    note *copy = allocate(sizeof *copy + strlen(reason) + 1);
    *copy = *news;
    stpcpy(copy->reason, reason);
    pthread_mutex_lock(&self->lock);
    const bool was_empty = STAILQ_EMPTY(&self->notes);
    STAILQ_INSERT_TAIL(&self->notes, copy, link);
    pthread_mutex_unlock(&self->lock);
    if (was_empty) {
        eventfd_write(self->bell, 1);
    }
}

void inbox_observe(void *user, const cleave_event *event) {
    if (event->kind == CLEAVE_EVENT_PIECE && !event->borrowed) {
        post(user,
             &(note){.kind = NOTE_ROWS,
                     .task = event->task,
                     .device = event->device,
                     .rows = event->range},
             "");
    }
}

void inbox_observe_node(void *user, const cleave_node_event *event) {
    const bool declined = event->kind == CLEAVE_NODE_DECLINED;
    if (declined || event->kind == CLEAVE_NODE_COMMITTED) {
        note news = {.kind = declined ? NOTE_DECLINED : NOTE_ROWS,
                     .task = event->task,
                     .node = event->node_id,
                     .device = event->device,
                     .rows = event->indices};
        snprintf(news.name, sizeof news.name, "%s", event->node);
        post(user, &news, declined ? event->reason : "");
    }
}

void inbox_finish(void *user, cleave_task *task, cleave_status status) {
    post(user, &(note){.kind = NOTE_FINISHED, .task = cleave_task_id(task), .status = status}, "");
}

void inbox_take(inbox *self, note_list *into) {
    eventfd_read(self->bell, &(eventfd_t){0});
    pthread_mutex_lock(&self->lock);
    for (note *next; (next = notes_pop(&self->notes));) {
        STAILQ_INSERT_TAIL(into, next, link);
    }
    pthread_mutex_unlock(&self->lock);
}

note *notes_pop(note_list *notes) {
    note *first = STAILQ_FIRST(notes);
    if (first) {
        STAILQ_REMOVE_HEAD(notes, link);
    }
    return first;
}

void notes_clear(note_list *notes) {
    for (note *next; (next = notes_pop(notes));) {
        free(next);
    }
}
