// The public calls of the store. Reading, hashing and writing are the calling thread's work.
#include "node/handle.h"
#include "protocol/check.h"
#include "system/clock.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PROGRESS_SECONDS 0.1

typedef struct visit {
    cleave_node *node;
    const char *verb;
    clv_ticket ticket;
    cleave_progress_fn *progress;
    void *user;
    uint64_t done;
} visit;

static cleave_status check(const visit *self) {
    cleave_runtime *runtime = self->node->runtime;
    const clv_call_desc *desc = &self->ticket.desc;
    if (!desc->name || (!*desc->name && desc->kind != CLV_LIST)) {
        return cleave_fail(runtime, CLEAVE_INVALID, "a stored file's name cannot be empty");
    }
    if (strlen(desc->name) > CLEAVE_MAX_FILE_NAME) {
        return cleave_fail(runtime, CLEAVE_INVALID, "the name has %zu bytes, and may have %d",
                           strlen(desc->name), CLEAVE_MAX_FILE_NAME);
    }
    if (!clv_is_text(desc->name, CLEAVE_MAX_FILE_NAME)) {
        return cleave_fail(runtime, CLEAVE_INVALID,
                           "a stored file's name must be UTF-8, without tabs, line breaks or other "
                           "control characters");
    }
    if (desc->copies > CLEAVE_MAX_COPIES) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`copies` is %u, and must be from 1 to %d",
                           desc->copies, CLEAVE_MAX_COPIES);
    }
    if (desc->size > CLEAVE_MAX_FILE) {
        return cleave_fail(runtime, CLEAVE_INVALID,
                           "the file has %" PRIu64 " bytes, and may have %" PRIu64, desc->size,
                           CLEAVE_MAX_FILE);
    }
    return CLEAVE_OK;
}

static cleave_status report_progress(const visit *self, uint64_t total) {
    return self->progress ? self->progress(self->user, self->done, total) : CLEAVE_OK;
}

static cleave_status await_tree(const visit *self) {
    const double end = clv_read_clock(CLOCK_MONOTONIC) + CLV_ARRIVAL_SECONDS;
    for (;;) {
        cleave_status status = clv_node_await_arrival(self->node, PROGRESS_SECONDS);
        if (status != CLEAVE_TIMEOUT || clv_read_clock(CLOCK_MONOTONIC) > end ||
            (status = report_progress(self, self->ticket.desc.size))) {
            return status;
        }
    }
}

// If this succeeds, leave() must follow.
static cleave_status enter(visit *self) {
    cleave_status status = check(self);
    if (status || (status = await_tree(self))) {
        return status;
    }
    clv_board *board = &self->node->board;
    pthread_mutex_lock(&board->lock);
    LIST_INSERT_HEAD(&board->desk, &self->ticket, link);
    pthread_mutex_unlock(&board->lock);
    clv_loop_wake(self->node->loop);
    return CLEAVE_OK;
}

static cleave_status leave(visit *self, cleave_status status) {
    clv_board *board = &self->node->board;
    pthread_mutex_lock(&board->lock);
    self->ticket.is_withdrawn = true;
    clv_loop_wake(self->node->loop);
    while (!self->ticket.is_off_desk) {
        pthread_cond_wait(&board->changed, &board->lock);
    }
    pthread_mutex_unlock(&board->lock);
    free(self->ticket.tray.bytes);
    return status;
}

static cleave_status out_of_memory(const visit *self) {
    return cleave_fail(self->node->runtime, CLEAVE_NO_MEMORY, "out of memory to %s a file",
                       self->verb);
}

static cleave_status outcome(const visit *self) {
    const clv_call_state *state = self->ticket.state;
    if (!state) {
        return out_of_memory(self);
    }
    return state->status ? cleave_fail(self->node->runtime, state->status, "cannot %s \"%s\": %s",
                                       self->verb, self->ticket.desc.name, state->why)
                         : CLEAVE_OK;
}

// Waits to fill the ticket's tray from `tray`, or to empty it into an empty `tray`; with none, for
// the end. At the end, `tray` is left as it was.
static cleave_status exchange(visit *self, clv_tray *tray) {
    clv_board *board = &self->node->board;
    clv_ticket *ticket = &self->ticket;
    for (;;) {
        const struct timespec deadline =
            clv_timespec(clv_read_clock(CLOCK_MONOTONIC) + PROGRESS_SECONDS);
        bool is_ready = false;
        pthread_mutex_lock(&board->lock);
        while (!(is_ready = tray && !tray->bytes != !ticket->tray.bytes) && !ticket->is_over &&
               pthread_cond_timedwait(&board->changed, &board->lock, &deadline) == 0) {
        }
        const bool is_over = ticket->is_over && (!is_ready || tray->bytes);
        const uint64_t total = MAX(ticket->total, ticket->desc.size);
        if (is_ready && !is_over) {
            const clv_tray theirs = ticket->tray;
            ticket->tray = *tray;
            *tray = theirs;
            clv_loop_wake(self->node->loop);
        }
        pthread_mutex_unlock(&board->lock);
        if (is_over) {
            return outcome(self);
        }
        const cleave_status status = report_progress(self, total);
        if (status || is_ready) {
            return status;
        }
    }
}

static void describe(const Clv__Listing *listing, const char *name, cleave_file *file) {
    const Clv__Record *record = listing->record;
    *file = (cleave_file){.name = name,
                          .size = record->size,
                          .date = record->date,
                          .copies = record->copies,
                          .holder_count = listing->whole};
    for (unsigned i = 0; i < listing->whole; i++) {
        cleave_member *holder = &file->holders[i];
        holder->id = listing->holders[i]->id;
        snprintf(holder->name, sizeof holder->name, "%s", listing->holders[i]->name);
    }
}

static cleave_status read_chunk(const visit *self, const cleave_put_desc *desc, clv_tray *tray) {
    const size_t capacity =
        desc->read ? CLV_STORE_CHUNK : (size_t)MIN(desc->size - self->done, CLV_STORE_CHUNK);
    if (capacity > 0 && !(tray->bytes = malloc(capacity))) {
        return out_of_memory(self);
    }
    cleave_status status = CLEAVE_OK;
    for (size_t got = 1; !status && got > 0 && tray->size < capacity; tray->size += got) {
        if (desc->read) {
            got = 0;
            status = desc->read(desc->user, (char *)tray->bytes + tray->size, capacity - tray->size,
                                &got);
        } else {
            memcpy(tray->bytes, (const char *)desc->data + self->done, got = capacity);
        }
    }
    return status;
}

// Takes over `bytes`.
static cleave_status hand_in(visit *self, void *bytes, size_t size) {
    clv_tray tray = {.size = size};
    clv_digest_chunk(bytes, size, tray.digest);
    tray.bytes = bytes;
    const cleave_status status = exchange(self, &tray);
    free(tray.bytes);
    return status;
}

cleave_status cleave_store_put(cleave_node *node, const cleave_put_desc *desc) {
    if (!node || !desc || (desc->read ? desc->data != NULL : desc->size && !desc->data)) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID,
                           "a put needs either `data` or `read`");
    }
    visit self = {.node = node,
                  .verb = "put",
                  .ticket = {.desc = {.kind = CLV_PUT,
                                      .name = desc->name,
                                      .copies = desc->copies,
                                      .size = desc->size}},
                  .progress = desc->progress,
                  .user = desc->user};
    cleave_status status = enter(&self);
    if (status) {
        return status;
    }
    for (size_t size = CLV_STORE_CHUNK; !status && size == CLV_STORE_CHUNK; self.done += size) {
        clv_tray tray = {0};
        status = read_chunk(&self, desc, &tray);
        if ((size = tray.size) > 0 && !status) {
            status = hand_in(&self, tray.bytes, size);
        } else {
            free(tray.bytes);
        }
    }
    if (!status) {
        pthread_mutex_lock(&node->board.lock);
        self.ticket.closes = true;
        pthread_mutex_unlock(&node->board.lock);
        clv_loop_wake(node->loop);
        status = exchange(&self, NULL);
    }
    if (!status && desc->file) {
        *desc->file = (cleave_file){.name = desc->name, .size = self.done}; // if deleted at once
        if (self.ticket.state->count > 0) {
            describe(self.ticket.state->files[0], desc->name, desc->file);
        }
    }
    return leave(&self, status);
}

// The size is settled once a chunk has come.
static cleave_status hand_over(const visit *self, const cleave_get_desc *desc,
                               const clv_tray *tray) {
    if (desc->write) {
        return desc->write(desc->user, tray->bytes, tray->size);
    }
    if (!*desc->data) {
        pthread_mutex_lock(&self->node->board.lock);
        const uint64_t total = self->ticket.total;
        pthread_mutex_unlock(&self->node->board.lock);
        if (total > PTRDIFF_MAX || !(*desc->data = malloc((size_t)total))) {
            return out_of_memory(self);
        }
    }
    memcpy((char *)*desc->data + self->done, tray->bytes, tray->size);
    return CLEAVE_OK;
}

cleave_status cleave_store_get(cleave_node *node, const cleave_get_desc *desc, cleave_file *file) {
    if (!node || !desc || !desc->write == !desc->data) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID,
                           "a get needs either `data` or `write`");
    }
    if (desc->data) {
        *desc->data = NULL;
    }
    visit self = {.node = node,
                  .verb = "get",
                  .ticket = {.desc = {.kind = CLV_GET, .name = desc->name}},
                  .progress = desc->progress,
                  .user = desc->user};
    cleave_status status = enter(&self);
    if (status) {
        return status;
    }
    for (size_t size = 1; !status && size > 0; self.done += size) {
        clv_tray tray = {0};
        status = exchange(&self, &tray);
        if ((size = tray.size) > 0 && !status) {
            status = hand_over(&self, desc, &tray);
        }
        free(tray.bytes);
    }
    if (status && desc->data) {
        free(*desc->data);
        *desc->data = NULL;
    } else if (!status && file) {
        describe(self.ticket.state->files[0], desc->name, file);
    }
    return leave(&self, status);
}

cleave_status cleave_store_find(cleave_node *node, const char *name, cleave_file *file) {
    if (!node || !file) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID, "`file` is null");
    }
    visit self = {
        .node = node, .verb = "find", .ticket = {.desc = {.kind = CLV_FIND, .name = name}}};
    cleave_status status = enter(&self);
    if (status) {
        return status;
    }
    if (!(status = exchange(&self, NULL))) {
        describe(self.ticket.state->files[0], name, file);
    }
    return leave(&self, status);
}

static cleave_status copy_list(const visit *self, cleave_file **files, size_t *count) {
    const clv_call_state *state = self->ticket.state;
    uint64_t size = 1;
    for (size_t i = 0; i < state->count; i++) {
        size += sizeof **files + strlen(state->files[i]->record->name) + 1;
    }
    if (size > PTRDIFF_MAX || !(*files = malloc((size_t)size))) {
        return out_of_memory(self);
    }
    char *name = (char *)(*files + state->count);
    for (*count = 0; *count < state->count; ++*count) {
        describe(state->files[*count], name, *files + *count);
        name = stpcpy(name, state->files[*count]->record->name) + 1;
    }
    return CLEAVE_OK;
}

cleave_status cleave_store_list(cleave_node *node, const char *prefix, cleave_file **files,
                                size_t *count) {
    if (!node || !files || !count) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID, "`%s` is null",
                           files ? "count" : "files");
    }
    *files = NULL;
    *count = 0;
    visit self = {.node = node,
                  .verb = "list",
                  .ticket = {.desc = {.kind = CLV_LIST, .name = prefix ? prefix : ""}}};
    cleave_status status = enter(&self);
    if (status) {
        return status;
    }
    status = exchange(&self, NULL);
    return leave(&self, status ? status : copy_list(&self, files, count));
}

cleave_status cleave_store_delete(cleave_node *node, const char *name, unsigned copies) {
    if (!node) {
        return CLEAVE_INVALID;
    }
    visit self = {.node = node,
                  .verb = "delete",
                  .ticket = {.desc = {.kind = CLV_DELETE, .name = name, .copies = copies}}};
    const cleave_status status = enter(&self);
    return status ? status : leave(&self, exchange(&self, NULL));
}
