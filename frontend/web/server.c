#include "server.h"

#include "base/console.h"
#include "base/memory.h"
#include "pictures.h"
#include "tree.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 64,
    LONGEST_HEAD = 16 << 10, // of a request, which has no body
    IDLE_SECONDS = 30,
    FORBIDDEN = 403,
};
_Static_assert(MOST_CONNECTIONS > MOST_PICTURES, "some connection can always make way");

static const struct page_file {
    const char *name, *text;
} page_files[] = {
#include "page.inc"
};

static const char *const media_types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const char *const common_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Referrer-Policy", "no-referrer"}, // the address may hold the token
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
};

struct server {
    const gate *entrance;
    tree tree;
    pictures *pictures;

    pthread_t thread;
    struct event_base *base;
    struct evhttp *http;
    struct evconnlistener *listener;
    struct event *stop, *welcome;

    struct bufferevent *newcomer;                            // until it is welcomed
    struct evhttp_connection *connections[MOST_CONNECTIONS]; // the longest idle first
    size_t connection_count;
};

static void reply(struct evhttp_request *request, int code, const char *type, const char *text) {
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_send_reply(request, code, NULL, NULL);
}

static void refuse(struct evhttp_request *request, int code, const char *why) {
    char *line = format_text("%s\n", why);
    reply(request, code, "text/plain; charset=utf-8", line);
    free(line);
}

static void serve_file(struct evhttp_request *request, const char *name) {
    for (size_t i = 0; i < sizeof page_files / sizeof *page_files; i++) {
        if (strcmp(name, page_files[i].name) == 0) {
            size_t type = 0;
            while (!strstr(name, media_types[type][0])) {
                type++;
            }
            reply(request, HTTP_OK, media_types[type][1], page_files[i].text);
            return;
        }
    }
    refuse(request, HTTP_NOTFOUND, "There is no such page.");
}

static void serve_tree(server *self, struct evhttp_request *request) {
    json_t *description = tree_describe(&self->tree);
    char *text = require_memory(json_dumps(description, JSON_COMPACT | JSON_REAL_PRECISION(4)));
    reply(request, HTTP_OK, "application/json", text);
    free(text);
    json_decref(description);
}

static void serve_picture(server *self, struct evhttp_request *request) {
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    view wanted;
    char *fault = view_parse(query ? query : "", &wanted);
    const char *why = fault ? fault : pictures_start(self->pictures, request, &wanted);
    if (why) {
        refuse(request, fault ? HTTP_BADREQUEST : HTTP_SERVUNAVAIL, why);
    }
    free(fault);
}

static void delist(server *self, const struct evhttp_connection *connection) {
    size_t kept = 0;
    for (size_t i = 0; i < self->connection_count; i++) {
        if (self->connections[i] != connection) {
            self->connections[kept++] = self->connections[i];
        }
    }
    self->connection_count = kept;
}

static void list_last(server *self, struct evhttp_connection *connection) {
    delist(self, connection);
    self->connections[self->connection_count++] = connection;
}

static void on_request(struct evhttp_request *request, void *user) {
    server *self = user;
    for (size_t i = 0; i < sizeof common_headers / sizeof *common_headers; i++) {
        evhttp_add_header(evhttp_request_get_output_headers(request), common_headers[i][0],
                          common_headers[i][1]);
    }
    const char *why = NULL;
    const char *name = gate_admit(self->entrance, request, &why);
    if (!name) {
        refuse(request, FORBIDDEN, why);
        return;
    }
    list_last(self, evhttp_request_get_connection(request));
    if (strcmp(name, "picture") == 0) {
        serve_picture(self, request);
    } else if (strcmp(name, "tree") == 0) {
        serve_tree(self, request);
    } else {
        serve_file(request, *name ? name : "index.html");
    }
}

static void on_close(struct evhttp_connection *connection, void *user) {
    server *self = user;
    delist(self, connection);
    pictures_forget(self->pictures, connection);
}

// libevent 2.1 neither limits connections nor announces them. It does ask for each one's buffer,
// and then makes the connection the argument of that buffer's callbacks. So the listener pauses
// here, and on_welcome() takes the connection from there before any of it is read.
static struct bufferevent *on_accept(struct event_base *base, void *user) {
    server *self = user;
    self->newcomer = require_memory(bufferevent_socket_new(base, -1, 0));
    bufferevent_incref(self->newcomer);
    bufferevent_setwatermark(self->newcomer, EV_READ, 0, (size_t)2 * LONGEST_HEAD);
    evconnlistener_disable(self->listener);
    event_active(self->welcome, 0, 0);
    return self->newcomer;
}

// The longest idle makes way, so that connections which say nothing lock nobody out.
static void make_room(server *self) {
    for (size_t i = 0; self->connection_count == MOST_CONNECTIONS; i++) {
        if (!pictures_use(self->pictures, self->connections[i])) {
            evhttp_connection_free(self->connections[i]);
        }
    }
}

static void on_welcome(int fd, short what, void *user) {
    (void)fd, (void)what;
    server *self = user;
    void *connection = NULL; // and so it stays if libevent ran out of memory
    bufferevent_getcb(self->newcomer, NULL, NULL, NULL, &connection);
    if (connection) {
        make_room(self);
        list_last(self, connection);
        evhttp_connection_set_closecb(connection, on_close, self);
        setsockopt(bufferevent_getfd(self->newcomer), IPPROTO_TCP, TCP_NODELAY, &(int){1},
                   sizeof(int));
    }
    bufferevent_decref(self->newcomer);
    evconnlistener_enable(self->listener);
}

static void on_stop(int fd, short what, void *base) {
    (void)fd, (void)what;
    event_base_loopexit(base, NULL);
}

static void *run_loop(void *user) {
    server *self = user;
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    pthread_setname_np(pthread_self(), "cleave-http");
    event_base_dispatch(self->base);
    return NULL;
}

static void set_up_http(server *self) {
    self->http = require_memory(evhttp_new(self->base));
    evhttp_set_allowed_methods(self->http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(self->http, LONGEST_HEAD);
    evhttp_set_max_body_size(self->http, 0);
    evhttp_set_timeout(self->http, IDLE_SECONDS);
    evhttp_set_bevcb(self->http, on_accept, self);
    evhttp_set_gencb(self->http, on_request, self);
    self->listener = require_memory(evconnlistener_new(
        self->base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, self->entrance->socket));
    require_memory(evhttp_bind_listener(self->http, self->listener));
    self->welcome = require_memory(event_new(self->base, -1, 0, on_welcome, self));
}

static void free_server(server *self) {
    const int stop_fd = event_get_fd(self->stop);
    while (self->connection_count) { // evhttp_free() is only for a server without requests
        evhttp_connection_free(self->connections[0]);
    }
    evhttp_free(self->http);
    pictures_destroy(self->pictures);
    tree_free(&self->tree);
    event_free(self->welcome);
    event_free(self->stop);
    event_base_free(self->base);
    close(stop_fd);
    free(self);
}

server *server_start(const gate *entrance, cleave_runtime *runtime, cleave_node *node,
                     inbox *news) {
    server *self = allocate(sizeof *self);
    self->entrance = entrance;
    self->base = require_memory(event_base_new());
    tree_start(&self->tree, runtime, node);
    self->pictures = pictures_create(self->base, runtime, news, &self->tree.own);
    set_up_http(self);
    const int stop_fd = eventfd(0, EFD_CLOEXEC);
    int error = stop_fd < 0 ? errno : 0;
    self->stop = require_memory(event_new(self->base, stop_fd, EV_READ, on_stop, self->base));
    if (!error) {
        event_add(self->stop, NULL);
        error = pthread_create(&self->thread, NULL, run_loop, self);
    }
    if (error) {
        complain("cannot start the server: %s", strerror(error));
        free_server(self);
        return NULL;
    }
    return self;
}

void server_stop(server *self) {
    eventfd_write(event_get_fd(self->stop), 1);
    pthread_join(self->thread, NULL);
    free_server(self);
}
