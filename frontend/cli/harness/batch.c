#include "harness/batch.h"

#include "harness/durable.h"

#include <cleave/device.h>
#include <pthread.h>
#include <stdatomic.h>

#define MAX_THREADS 8

typedef struct batch {
    size_t count;
    batch_fn *work;
    void *user;
    atomic_size_t next;
    atomic_bool failed;
} batch;

static void *take_items(void *argument) {
    batch *self = argument;
    for (size_t position = self->next++; position < self->count; position = self->next++) {
        if (!self->work(self->user, position)) {
            self->failed = true;
        }
    }
    return NULL;
}

bool batch_run(cleave_runtime *runtime, size_t count, batch_fn *work, void *user) {
    cleave_device_info host;
    cleave_device_describe(runtime, CLEAVE_HOST, &host);
    // One more than the workers keeps them all busy while a thread waits for the disk. Durable
    // items wait for the store, and are safe only once they have begun.
    size_t wanted = host.units < MAX_THREADS && !wants_durable ? host.units + 1 : MAX_THREADS;

    batch self = {.count = count, .work = work, .user = user};
    pthread_t others[MAX_THREADS - 1];
    size_t started = 0;
    while (started + 1 < wanted && started + 1 < count &&
           pthread_create(&others[started], NULL, take_items, &self) == 0) {
        started++;
    }
    take_items(&self);
    while (started > 0) {
        pthread_join(others[--started], NULL);
    }
    return !self.failed;
}
