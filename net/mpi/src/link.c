// The last message from one rank to another is an empty one, and whoever gets that answers it. A
// rank that has one from every other, and has sent its own, has nothing left on the way.
#include "link.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <time.h>

// MPI can only be polled. The pause between polls is a share of the time since anything happened.
#define PAUSE_SHARE 0.25
#define SHORTEST_PAUSE 50e-6
#define LONGEST_PAUSE 5e-3

enum { TAG, MESSAGES_PER_TURN = 64 };

typedef struct message {
    STAILQ_ENTRY(message) next;
    MPI_Request request;
    size_t size;
    uint8_t bytes[];
} message;

typedef STAILQ_HEAD(, message) messages;

typedef struct mpi_peer {
    messages sending, receiving; // oldest first
    size_t sending_bytes, receiving_bytes;
    MPI_Request farewell;
    bool told, gone; // the last message has been sent; has come
    bool lost;       // a frame for it was dropped, and the host has yet to hear
    bool listed;
    LIST_ENTRY(mpi_peer) busy;
} mpi_peer;

struct clv_mpi_link {
    MPI_Comm comm;
    int rank, size, gone_count;
    clv_link_host host;
    char address[32], *addresses[1];
    bool seeking, closing;
    bool stirred; // since the last poll
    double stirred_at;
    LIST_HEAD(, mpi_peer) busy; // those with anything under way
    mpi_peer peers[];
};

static int rank_of(const clv_mpi_link *link, const mpi_peer *peer) {
    return (int)(peer - link->peers);
}

static clv_id id_of(int rank) {
    return (clv_id)rank + 1;
}

static mpi_peer *find(clv_mpi_link *link, clv_id id) {
    return id - 1 < (clv_id)link->size ? &link->peers[id - 1] : NULL;
}

static void stir(clv_mpi_link *link, mpi_peer *peer) {
    link->stirred = true;
    if (!peer->listed) {
        peer->listed = true;
        LIST_INSERT_HEAD(&link->busy, peer, busy);
    }
}

static void send_frame(void *self, const Clv__Contact *to, const void *frame, size_t size) {
    clv_mpi_link *link = self;
    mpi_peer *peer = find(link, to->id);
    if (!peer) {
        return;
    }
    stir(link, peer);
    const bool fits = !peer->told && peer->sending_bytes + size <= CLV_MAX_QUEUE;
    message *sent = fits ? malloc(sizeof *sent + size) : NULL;
    if (!sent || MPI_Isend(memcpy(sent->bytes, frame, size), (int)size, MPI_BYTE,
                           rank_of(link, peer), TAG, link->comm, &sent->request) != MPI_SUCCESS) {
        free(sent);
        peer->lost = true;
        return;
    }
    sent->size = size;
    peer->sending_bytes += size;
    STAILQ_INSERT_TAIL(&peer->sending, sent, next);
}

static void say_farewell(clv_mpi_link *link, mpi_peer *peer) {
    if (!peer->told) {
        peer->told = true;
        stir(link, peer);
        MPI_Isend(NULL, 0, MPI_BYTE, rank_of(link, peer), TAG, link->comm, &peer->farewell);
    }
}

// Receiving does not wait, since a long message comes only as fast as its sender polls. Only this
// thread uses the communicator, so the message that was probed is the one received.
static bool start_receiving(clv_mpi_link *link) {
    int waiting = 0;
    int size = 0;
    MPI_Status status;
    if (MPI_Iprobe(MPI_ANY_SOURCE, TAG, link->comm, &waiting, &status) != MPI_SUCCESS || !waiting) {
        return false;
    }
    MPI_Get_count(&status, MPI_BYTE, &size);
    mpi_peer *peer = &link->peers[status.MPI_SOURCE];
    message *got = peer->receiving_bytes < 2 * (size_t)CLV_MAX_QUEUE
                       ? malloc(sizeof *got + (size_t)size)
                       : NULL;
    if (!got || MPI_Irecv(got->bytes, size, MPI_BYTE, status.MPI_SOURCE, TAG, link->comm,
                          &got->request) != MPI_SUCCESS) {
        free(got);
        return false;
    }
    got->size = (size_t)size;
    peer->receiving_bytes += got->size;
    STAILQ_INSERT_TAIL(&peer->receiving, got, next);
    stir(link, peer);
    return true;
}

// The oldest message if it is complete, for the caller to free. One that failed is dropped.
static message *take_complete(clv_mpi_link *link, mpi_peer *peer, messages *queue, size_t *bytes) {
    message *first = STAILQ_FIRST(queue);
    int complete = 0;
    const bool failed =
        first && MPI_Test(&first->request, &complete, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    if (!complete && !failed) {
        return NULL;
    }
    STAILQ_REMOVE_HEAD(queue, next);
    *bytes -= first->size;
    link->stirred = true;
    if (failed) {
        peer->lost = true;
        free(first);
        return NULL;
    }
    return first;
}

static void deliver(clv_mpi_link *link, mpi_peer *peer, const message *got) {
    const clv_link_host *host = &link->host;
    const clv_id id = id_of(rank_of(link, peer));
    if (got->size == 0) {
        peer->gone = true;
        link->gone_count++;
        say_farewell(link, peer);
    }
    if (link->closing) {
        return;
    }
    const char *objection =
        peer->gone ? NULL : host->receive(host->self, id, got->bytes, got->size);
    if (objection) {
        char warning[256];
        snprintf(warning, sizeof warning, "dropped a frame from rank %d: %s", rank_of(link, peer),
                 objection);
        host->warn(host->self, warning);
    }
    if (objection || peer->gone) {
        host->broken(host->self, id);
    }
}

static void advance(clv_mpi_link *link, mpi_peer *peer) {
    message *done = NULL;
    while ((done = take_complete(link, peer, &peer->receiving, &peer->receiving_bytes))) {
        deliver(link, peer, done);
        free(done);
    }
    while ((done = take_complete(link, peer, &peer->sending, &peer->sending_bytes))) {
        free(done);
    }
    if (peer->farewell != MPI_REQUEST_NULL) {
        MPI_Test(&peer->farewell, &(int){0}, MPI_STATUS_IGNORE);
    }
    const bool lost = peer->lost && !link->closing;
    peer->lost = false;
    if (STAILQ_EMPTY(&peer->receiving) && STAILQ_EMPTY(&peer->sending) &&
        peer->farewell == MPI_REQUEST_NULL) {
        peer->listed = false;
        LIST_REMOVE(peer, busy);
    }
    if (lost) {
        const clv_link_host *host = &link->host;
        (peer->gone ? host->unreachable : host->broken)(host->self, id_of(rank_of(link, peer)));
    }
}

static void poll_messages(clv_mpi_link *link) {
    // A probe that finds nothing may itself be what brings a message in, so it takes a second.
    for (int i = 0, misses = 0; i < MESSAGES_PER_TURN && misses < 2; i++) {
        misses += !start_receiving(link);
    }
    for (mpi_peer *peer = LIST_FIRST(&link->busy), *next = NULL; peer; peer = next) {
        next = LIST_NEXT(peer, busy);
        advance(link, peer);
    }
}

static void find_lowest_rank(clv_mpi_link *link) {
    const clv_link_host *host = &link->host;
    int rank = 0;
    while (rank < link->size && (rank == link->rank || link->peers[rank].gone)) {
        rank++;
    }
    if (rank < link->size) {
        char address[sizeof link->address];
        snprintf(address, sizeof address, "rank %d", rank);
        host->found(host->self, &(clv_whereabouts){id_of(rank), (char *[]){address}, 1});
    }
    if (link->peers[0].gone) {
        host->missed(host->self, CLEAVE_UNREACHABLE, "cannot join rank 0: it has left");
    }
}

static double pump(void *self, double now) {
    clv_mpi_link *link = self;
    poll_messages(link);
    if (link->seeking) {
        link->seeking = false;
        find_lowest_rank(link);
    }
    if (link->stirred) {
        link->stirred = false;
        link->stirred_at = now;
    }
    return now + MIN(MAX(PAUSE_SHARE * (now - link->stirred_at), SHORTEST_PAUSE), LONGEST_PAUSE);
}

static size_t queued(void *self, clv_id id) {
    const mpi_peer *peer = find(self, id);
    return peer ? peer->sending_bytes : 0;
}

static void seek(void *self) {
    ((clv_mpi_link *)self)->seeking = true;
}

void clv_mpi_link_close(void *self) {
    clv_mpi_link *link = self;
    link->closing = true;
    for (int rank = 0; rank < link->size; rank++) {
        if (rank != link->rank) {
            say_farewell(link, &link->peers[rank]);
        }
    }
    link->seeking = false;
    for (double now = link->stirred_at;
         link->gone_count < link->size - 1 || LIST_FIRST(&link->busy);) {
        const double pause = pump(link, now) - now;
        nanosleep(&(struct timespec){.tv_nsec = (long)(pause * 1e9)}, NULL);
        now += pause;
    }
    MPI_Comm_free(&link->comm);
    free(link);
}

clv_mpi_link *clv_mpi_link_create(int rank, int size) {
    clv_mpi_link *link = calloc(1, sizeof *link + (size_t)size * sizeof *link->peers);
    if (!link) {
        return NULL;
    }
    link->rank = rank;
    link->size = size;
    link->addresses[0] = link->address;
    snprintf(link->address, sizeof link->address, "rank %d", rank);
    for (int i = 0; i < size; i++) {
        STAILQ_INIT(&link->peers[i].sending);
        STAILQ_INIT(&link->peers[i].receiving);
        link->peers[i].farewell = MPI_REQUEST_NULL;
    }
    return link;
}

void clv_mpi_link_connect(clv_mpi_link *link, MPI_Comm comm) {
    link->comm = comm;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
}

clv_link clv_mpi_link_attach(clv_mpi_link *link, const clv_link_host *host) {
    link->host = *host;
    return (clv_link){
        .transport = {send_frame, queued, seek, link},
        .node = {id_of(link->rank), link->addresses, 1},
        .address = link->address,
        .founds = link->rank == 0,
        .pump = pump,
        .close = clv_mpi_link_close,
    };
}
