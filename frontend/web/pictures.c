#include "pictures.h"

#include "base/clock.h"
#include "base/memory.h"
#include "options/json.h"
#include "tree.h"

#include <cleave/buffer.h>
#include <cleave/mandelbrot.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_PIXELS_IN_ALL = 4 * VIEW_MOST_PIXELS,
    BAND_PIXELS = 1 << 17,  // the most in one message
    FULL_QUEUE = 256 << 10, // bytes; the rest of a slow reader's rows stay counts
    SHADE_BITS = 9,
    LONGEST_RUN = 1 << (16 - SHADE_BITS),
};
_Static_assert(CLEAVE_MANDELBROT_COLORS <= 1 << SHADE_BITS, "a shade fits beside a run's length");

typedef struct picture {
    LIST_ENTRY(picture) link;
    view view;
    uint32_t *counts;
    cleave_buffer *buffer;
    cleave_task *task;
    double started, seconds;
    bool has_finished;
    cleave_status status;

    struct evhttp_connection *connection; // null once it has closed
    struct evhttp_request *request;       // null once the reply is complete
    struct event *hangup;
    note_list unsent;
    size_t rows_sent;
} picture;

struct pictures {
    struct event_base *base;
    cleave_runtime *runtime;
    inbox *news;
    cleave_member own;
    struct event *bell; // whatever happens, the work is done when this fires
    LIST_HEAD(, picture) all;
    struct evbuffer *chunk;
    uint16_t band[BAND_PIXELS];
};

static void ring(pictures *self) {
    event_active(self->bell, EV_READ, 0);
}

// Gives up the reference to `header`.
static void add_message(pictures *self, json_t *header, const void *data, size_t size) {
    char *text = require_memory(json_dumps(header, JSON_COMPACT));
    const uint32_t sizes[] = {(uint32_t)strlen(text), (uint32_t)size};
    const bool is_added = evbuffer_add(self->chunk, sizes, sizeof sizes) == 0 &&
                          evbuffer_add(self->chunk, text, sizes[0]) == 0 &&
                          evbuffer_add(self->chunk, data, size) == 0;
    require_memory(is_added ? text : NULL);
    free(text);
    json_decref(header);
}

// In place, and without a branch, since runs are unpredictable. Returns their number.
static size_t pack_runs(uint16_t *shades, size_t count) {
    size_t last = 0;
    unsigned shade = shades[0], repeats = 0;
    for (size_t i = 1; i < count; i++) {
        const unsigned goes_on = (shades[i] == shade) & (repeats < LONGEST_RUN - 1);
        shade = shades[i];
        repeats = (repeats + 1) * goes_on;
        last += 1 - goes_on;
        shades[last] = (uint16_t)(repeats << SHADE_BITS | shade);
    }
    return last + 1;
}

// Takes as many rows out of the note as go into one message.
static void add_note(pictures *self, picture *drawn, note *news) {
    json_t *header =
        json_pack("{s:o, s:o}", "node", json_id(news->node ? news->node : self->own.id), "name",
                  json_foreign(news->node ? news->name : self->own.name));
    if (news->kind == NOTE_DECLINED) {
        json_object_set_new(header, "declined", json_foreign(news->reason));
        add_message(self, header, "", 0);
        return;
    }
    const size_t width = drawn->view.width, first = news->rows.begin;
    const size_t rows = MIN(news->rows.end - first, BAND_PIXELS / width);
    json_object_set_new(header, "device", json_device_id(news->device));
    json_object_set_new(header, "first", json_integer((json_int_t)first));
    json_object_set_new(header, "rows", json_integer((json_int_t)rows));
    cleave_mandelbrot_shade(drawn->counts + first * width, rows * width, drawn->view.iterations,
                            self->band);
    add_message(self, header, self->band, pack_runs(self->band, rows * width) * sizeof *self->band);
    news->rows.begin += rows;
    drawn->rows_sent += rows;
}

static void on_drained(struct evhttp_connection *connection, void *self) {
    (void)connection;
    ring(self);
}

// A helper's last rows may be told of after the task has finished.
static void send_news(pictures *self, picture *drawn) {
    const size_t queued = evbuffer_get_length(
        bufferevent_get_output(evhttp_connection_get_bufferevent(drawn->connection)));
    while (!STAILQ_EMPTY(&drawn->unsent) &&
           queued + evbuffer_get_length(self->chunk) < FULL_QUEUE) {
        note *next = STAILQ_FIRST(&drawn->unsent);
        add_note(self, drawn, next);
        if (next->rows.begin == next->rows.end) {
            free(notes_pop(&drawn->unsent));
        }
    }
    const bool is_over =
        drawn->has_finished && (drawn->status || drawn->rows_sent == drawn->view.height);
    if (is_over) {
        add_message(self,
                    drawn->status
                        ? json_pack("{s:o}", "error", json_foreign(cleave_task_error(drawn->task)))
                        : json_pack("{s:f}", "seconds", drawn->seconds),
                    "", 0);
    }
    struct evhttp_request *request = drawn->request;
    evhttp_send_reply_chunk_with_cb(request, self->chunk, on_drained, self);
    if (is_over) {
        drawn->request = NULL;
        evhttp_send_reply_end(request);
    }
}

static void free_picture(picture *drawn) {
    cleave_buffer_destroy(drawn->buffer);
    cleave_task_release(drawn->task);
    notes_clear(&drawn->unsent);
    free(drawn->counts);
    free(drawn);
}

static void deliver(pictures *self, note *news) {
    picture *drawn = LIST_FIRST(&self->all);
    while (drawn && cleave_task_id(drawn->task) != news->task) {
        drawn = LIST_NEXT(drawn, link);
    }
    if (drawn && news->kind != NOTE_FINISHED) {
        STAILQ_INSERT_TAIL(&drawn->unsent, news, link);
        return;
    }
    if (drawn) {
        drawn->has_finished = true;
        drawn->status = news->status;
        drawn->seconds = now_seconds() - drawn->started;
    }
    free(news);
}

static void on_bell(int fd, short what, void *user) {
    (void)fd, (void)what;
    pictures *self = user;
    note_list notes = STAILQ_HEAD_INITIALIZER(notes);
    inbox_take(self->news, &notes);
    for (note *next; (next = notes_pop(&notes));) {
        deliver(self, next);
    }
    for (picture *drawn = LIST_FIRST(&self->all), *next; drawn; drawn = next) {
        next = LIST_NEXT(drawn, link);
        if (drawn->request) {
            send_news(self, drawn);
        } else if (drawn->has_finished && !drawn->connection) {
            LIST_REMOVE(drawn, link);
            free_picture(drawn);
        }
    }
}

pictures *pictures_create(struct event_base *base, cleave_runtime *runtime, inbox *news,
                          const cleave_member *own) {
    pictures *self = allocate(sizeof *self);
    self->base = base;
    self->runtime = runtime;
    self->news = news;
    self->own = *own;
    self->chunk = require_memory(evbuffer_new());
    self->bell = require_memory(event_new(base, news->bell, EV_READ | EV_PERSIST, on_bell, self));
    event_add(self->bell, NULL);
    return self;
}

void pictures_destroy(pictures *self) {
    for (picture *drawn = LIST_FIRST(&self->all), *next; drawn; drawn = next) {
        next = LIST_NEXT(drawn, link);
        free_picture(drawn);
    }
    event_free(self->bell);
    evbuffer_free(self->chunk);
    free(self);
}

static cleave_status submit(pictures *self, picture *drawn, cleave_priority priority) {
    const view *wanted = &drawn->view;
    const size_t size = wanted->width * wanted->height * sizeof *drawn->counts;
    drawn->counts = malloc(size);
    const cleave_status status =
        drawn->counts ? cleave_buffer_wrap(self->runtime, drawn->counts, size, &drawn->buffer)
                      : cleave_fail(self->runtime, CLEAVE_NO_MEMORY, "out of memory for a picture");
    if (status) {
        return status;
    }
    cleave_buffer_make_live(drawn->buffer);
    const cleave_mandelbrot_desc desc = {
        .counts = &(cleave_image){.pixels = drawn->buffer,
                                  .width = wanted->width,
                                  .height = wanted->height,
                                  .format = CLEAVE_COUNTS},
        .center_x = wanted->x,
        .center_y = wanted->y,
        .span = wanted->span,
        .iterations = wanted->iterations,
        .priority = priority,
        .finish = inbox_finish,
        .user = self->news,
    };
    return cleave_mandelbrot(self->runtime, &desc, &drawn->task);
}

// libevent does not read during a reply, and so would notice a closed tab only at the next write.
static void on_hangup(int fd, short what, void *connection) {
    (void)fd, (void)what;
    evhttp_connection_free(connection);
}

static void start_reply(pictures *self, picture *drawn, struct evhttp_request *request) {
    drawn->request = request;
    drawn->connection = evhttp_request_get_connection(request);
    const int fd = bufferevent_getfd(evhttp_connection_get_bufferevent(drawn->connection));
    drawn->hangup =
        require_memory(event_new(self->base, fd, EV_READ, on_hangup, drawn->connection));
    event_add(drawn->hangup, NULL);

    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "application/octet-stream");
    evhttp_add_header(headers, "Connection", "close");
    evhttp_send_reply_start(request, HTTP_OK, "OK");
    uint8_t palette[CLEAVE_MANDELBROT_COLORS][4];
    cleave_mandelbrot_palette(palette);
    add_message(self, json_pack("{s:i}", "colors", CLEAVE_MANDELBROT_COLORS), palette,
                sizeof palette);
    send_news(self, drawn);
}

const char *pictures_start(pictures *self, struct evhttp_request *request, const view *wanted) {
    size_t count = 0, pixels = wanted->width * wanted->height;
    bool is_busy = false;
    picture *drawn = NULL;
    LIST_FOREACH (drawn, &self->all, link) {
        count++;
        pixels += drawn->view.width * drawn->view.height;
        is_busy |= drawn->request && !drawn->has_finished;
    }
    if (count == MOST_PICTURES || pixels > MOST_PIXELS_IN_ALL) {
        return "Too many pictures are under way.";
    }
    drawn = allocate(sizeof *drawn);
    drawn->view = *wanted;
    drawn->started = now_seconds();
    STAILQ_INIT(&drawn->unsent);
    // A click does not wait for the long picture of another tab.
    if (submit(self, drawn, is_busy ? CLEAVE_PRIORITY_HIGH : CLEAVE_PRIORITY_NORMAL)) {
        free_picture(drawn);
        return cleave_last_error(self->runtime);
    }
    LIST_INSERT_HEAD(&self->all, drawn, link);
    start_reply(self, drawn, request);
    return NULL;
}

static picture *picture_on(const pictures *self, const struct evhttp_connection *connection) {
    picture *drawn = LIST_FIRST(&self->all);
    while (drawn && drawn->connection != connection) {
        drawn = LIST_NEXT(drawn, link);
    }
    return drawn;
}

bool pictures_use(const pictures *self, const struct evhttp_connection *connection) {
    return picture_on(self, connection) != NULL;
}

void pictures_forget(pictures *self, const struct evhttp_connection *connection) {
    picture *drawn = picture_on(self, connection);
    if (!drawn) {
        return;
    }
    // After a failed write, libevent parts an unfinished request from its connection.
    if (drawn->request && !evhttp_request_get_connection(drawn->request)) {
        evhttp_request_free(drawn->request);
    }
    drawn->request = NULL;
    drawn->connection = NULL;
    event_free(drawn->hangup);
    cleave_cancel(drawn->task);
    ring(self);
}
