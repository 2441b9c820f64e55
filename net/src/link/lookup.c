#include "link/lookup.h"

#include "system/clock.h"
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct clv_lookup {
    clv_address address;
    clv_looked_up *done;
    void *self;
    pthread_t thread;
    int fd;
    struct event *finished;

    // The thread's, until it is joined.
    clv_endpoints endpoints;
    const char *failure;
};

static void *resolve(void *self) {
    clv_lookup *lookup = self;
    lookup->failure = clv_address_resolve(&lookup->address, &lookup->endpoints);
    eventfd_write(lookup->fd, 1);
    return NULL;
}

static void release(clv_lookup *lookup) {
    clv_event_free(lookup->finished);
    close(lookup->fd);
    free(lookup);
}

static void on_finished(int fd, short what, void *self) {
    (void)fd, (void)what;
    clv_lookup *lookup = self;
    pthread_join(lookup->thread, NULL);
    const clv_lookup result = *lookup;
    release(lookup);
    result.done(result.self, &result.endpoints, result.failure);
}

clv_lookup *clv_lookup_start(struct event_base *base, const clv_address *address,
                             clv_looked_up *done, void *self) {
    clv_lookup *lookup = malloc(sizeof *lookup);
    if (!lookup) {
        return NULL;
    }
    *lookup = (clv_lookup){
        .address = *address, .done = done, .self = self, .fd = eventfd(0, EFD_CLOEXEC)};
    lookup->finished = event_new(base, lookup->fd, EV_READ, on_finished, lookup);
    if (lookup->fd < 0 || !lookup->finished || event_add(lookup->finished, NULL) != 0 ||
        pthread_create(&lookup->thread, NULL, resolve, lookup) != 0) {
        release(lookup);
        return NULL;
    }
    return lookup;
}

void clv_lookup_cancel(clv_lookup *lookup) {
    if (lookup) {
        pthread_join(lookup->thread, NULL);
        release(lookup);
    }
}
