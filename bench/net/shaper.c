// What netem does with a delay and a rate, for kernels that are built without it too.
#include "job/job.h"
#include "net/wifi.h"
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_PACKETS = 1000 }; // netem's default; more are dropped

struct packet {
    double due;
    size_t size;
    char bytes[WIFI_MTU];
};

struct medium {
    int device;
    double free_at;
    size_t taken, delivered;
    struct packet ring[MOST_PACKETS + 1]; // the spare one is read into
};

static struct packet *packet_at(struct medium *medium, size_t number) {
    return &medium->ring[number % LENGTH(medium->ring)];
}

static void take_packets(struct medium *medium) {
    for (;;) {
        struct packet *packet = packet_at(medium, medium->taken);
        const ssize_t size = read(medium->device, packet->bytes, sizeof packet->bytes);
        if (size <= 0) {
            return;
        }
        if (medium->taken - medium->delivered < MOST_PACKETS) {
            medium->free_at =
                fmax(medium->free_at, job_now()) + 8 * (double)size / WIFI_BITS_PER_SECOND;
            packet->due = medium->free_at + WIFI_ROUND_TRIP_SECONDS / 2;
            packet->size = (size_t)size;
            medium->taken++;
        }
    }
}

static void *shape(void *context) {
    struct medium *medium = context;
    for (;;) {
        take_packets(medium);
        const struct packet *next = packet_at(medium, medium->delivered);
        const double wait = medium->delivered < medium->taken ? next->due - job_now() : 60;
        if (wait > 0) {
            const struct timespec time = job_timespec(wait);
            ppoll(&(struct pollfd){.fd = medium->device, .events = POLLIN}, 1, &time, NULL);
        } else if (write(medium->device, next->bytes, next->size) < 0) {
            job_fail("the slow link cannot deliver a packet");
        } else {
            medium->delivered++;
        }
    }
    return NULL;
}

void shaper_start(int device) {
    static struct medium medium;
    medium.device = device;
    pthread_t thread;
    if (pthread_create(&thread, NULL, shape, &medium)) {
        job_fail("cannot start the slow link's thread");
    }
}
