// Mandelbrot over MPI. Each rank runs Cleave's own kernel in a runtime of one thread, under the
// limit of the node that it stands for, so only the sharing differs. Unlike a node's network work,
// MPI's is not counted against the limit.
#include "job/workloads.h"
#include <cleave/cleave.h>
#include <cleave/image.h>
#include <cleave/mandelbrot.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/param.h>

enum { MASTER, BLOCK_ROWS = 6 }; // the kernel works on so many rows at once

// MPI's own waits spin, which would take the cores from the ranks that compute.
#define POLL_SECONDS 0.001
#define CHUNK_SECONDS 0.03

struct chunk {
    int first, blocks;
};

static struct {
    int rank, blocks;
    struct view view;
    cleave_runtime *runtime;
    uint32_t *counts; // room for the whole picture
} self;

static void must(cleave_status status) {
    if (status) {
        job_fail("%s: %s", cleave_status_text(status), cleave_last_error(self.runtime));
    }
}

static size_t row_of(int block) {
    return MIN((size_t)block * BLOCK_ROWS, self.view.height);
}

static size_t rows_in(struct chunk chunk) {
    return row_of(chunk.first + chunk.blocks) - row_of(chunk.first);
}

static uint32_t *counts_of(struct chunk chunk) {
    return self.counts + row_of(chunk.first) * self.view.width;
}

static int pixels_in(struct chunk chunk) {
    return (int)(rows_in(chunk) * self.view.width);
}

static cleave_image image_of(struct chunk chunk) {
    cleave_image image = {
        .width = self.view.width, .height = rows_in(chunk), .format = CLEAVE_COUNTS};
    must(cleave_buffer_wrap(self.runtime, counts_of(chunk),
                            (size_t)pixels_in(chunk) * sizeof *self.counts, &image.pixels));
    return image;
}

// The rows are a view of their own, with exactly the same points. `meanwhile` may be null.
static void compute(struct chunk chunk, void (*meanwhile)(void)) {
    const cleave_image image = image_of(chunk);
    const cleave_mandelbrot_desc desc = {
        &image, self.view.center_x,
        view_imaginary(&self.view, row_of(chunk.first) + image.height / 2), self.view.span,
        .iterations = self.view.iterations};
    cleave_task *task = NULL;
    must(cleave_mandelbrot(self.runtime, &desc, &task));
    while (meanwhile && cleave_wait_for(task, POLL_SECONDS) == CLEAVE_TIMEOUT) {
        meanwhile();
    }
    must(cleave_wait(task));
    cleave_task_release(task);
    cleave_buffer_destroy(image.pixels);
}

static void await_all(int count, MPI_Request *requests) {
    for (int done = 0; MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE), !done;) {
        job_sleep(POLL_SECONDS);
    }
}

static void meet(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    await_all(1, &request);
}

// Static splits. Each block's owner follows from the ranks' speeds alone.

static int band_owner(int block, const double *limits, const int *owned) {
    (void)owned;
    double all = 0;
    for (int rank = 0; rank < NET_NODES; rank++) {
        all += limits[rank];
    }
    int rank = 0;
    for (double left = all * (block + 0.5) / self.blocks; left > limits[rank]; rank++) {
        left -= limits[rank];
    }
    return rank;
}

static int stripe_owner(int block, const double *limits, const int *owned) {
    (void)block;
    int next = 0;
    for (int rank = 1; rank < NET_NODES; rank++) {
        next =
            (owned[rank] + 0.5) / limits[rank] < (owned[next] + 0.5) / limits[next] ? rank : next;
    }
    return next;
}

static void split(int (*owner_of)(int block, const double *limits, const int *owned)) {
    double limits[NET_NODES];
    int owned[NET_NODES] = {0}, count = 0;
    for (size_t rank = 0; rank < NET_NODES; rank++) {
        limits[rank] = limit_from_settings(rank);
    }
    MPI_Request *requests = job_allocate((size_t)self.blocks * sizeof(MPI_Request));
    for (struct chunk chunk = {0, 1}; chunk.first < self.blocks; chunk.first++) {
        const int owner = owner_of(chunk.first, limits, owned);
        owned[owner]++;
        if (owner == self.rank) {
            compute(chunk, NULL);
        }
        if (owner != MASTER && self.rank == MASTER) {
            MPI_Irecv(counts_of(chunk), pixels_in(chunk), MPI_UINT32_T, owner, 0, MPI_COMM_WORLD,
                      &requests[count++]);
        } else if (owner != MASTER && owner == self.rank) {
            MPI_Isend(counts_of(chunk), pixels_in(chunk), MPI_UINT32_T, MASTER, 0, MPI_COMM_WORLD,
                      &requests[count++]);
        }
    }
    await_all(count, requests);
    free(requests);
}

// The master and its workers. A result's tag is the number of blocks that its sender wants next,
// and the answer arrives during the rest that the limit imposes.

static struct {
    int next_block, dismissed;
    MPI_Request results[NET_NODES];
} master;

// Chunks shrink to single blocks toward the end, and have none after it.
static struct chunk take_chunk(int wanted) {
    const int left = self.blocks - master.next_block, share = left / (4 * NET_NODES);
    const struct chunk chunk = {master.next_block, MIN(MAX(MIN(wanted, share), 1), left)};
    master.next_block += chunk.blocks;
    return chunk;
}

// Returns how many blocks like these take a short while. Work is uneven, so it grows only slowly.
static int compute_and_size(struct chunk chunk, void (*meanwhile)(void)) {
    const clock_t start = clock();
    compute(chunk, meanwhile);
    const double seconds = (double)(clock() - start + 1) / CLOCKS_PER_SEC * 100 /
                           limit_from_settings((size_t)self.rank);
    return (int)fmin(CHUNK_SECONDS / seconds * chunk.blocks, chunk.blocks + 1);
}

static void assign(int rank, int wanted) {
    const struct chunk chunk = take_chunk(wanted);
    MPI_Send(&chunk, 1, MPI_2INT, rank, 0, MPI_COMM_WORLD);
    if (chunk.blocks > 0) {
        MPI_Irecv(counts_of(chunk), pixels_in(chunk), MPI_UINT32_T, rank, MPI_ANY_TAG,
                  MPI_COMM_WORLD, &master.results[rank]);
    }
    master.dismissed += chunk.blocks == 0;
}

// A test that finds nothing may itself complete a request, so only the second in a row counts.
static void serve(void) {
    for (int misses = 0; misses < 2;) {
        int rank = MPI_UNDEFINED, found = 0;
        MPI_Status status;
        MPI_Testany(NET_NODES, master.results, &rank, &found, &status);
        misses = rank == MPI_UNDEFINED ? misses + 1 : 0;
        if (rank != MPI_UNDEFINED) {
            assign(rank, status.MPI_TAG);
        }
    }
}

static void lead(void) {
    for (int rank = 0; rank < NET_NODES; rank++) {
        master.results[rank] = MPI_REQUEST_NULL;
        if (rank != MASTER) {
            assign(rank, 1);
        }
    }
    for (struct chunk chunk = take_chunk(1); chunk.blocks > 0; serve()) {
        chunk = take_chunk(compute_and_size(chunk, serve));
    }
    for (serve(); master.dismissed < NET_NODES - 1; serve()) {
        job_sleep(POLL_SECONDS);
    }
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not take a test for a wait
static void follow(void) {
    MPI_Request requests[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (struct chunk chunk;;) {
        MPI_Irecv(&chunk, 1, MPI_2INT, MASTER, 0, MPI_COMM_WORLD, &requests[0]);
        await_all(2, requests);
        if (chunk.blocks == 0) {
            return;
        }
        const int wanted = compute_and_size(chunk, NULL);
        MPI_Isend(counts_of(chunk), pixels_in(chunk), MPI_UINT32_T, MASTER, wanted, MPI_COMM_WORLD,
                  &requests[1]);
    }
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void bands_job(void) {
    split(band_owner);
}

static void stripes_job(void) {
    split(stripe_owner);
}

static void master_job(void) {
    (self.rank == MASTER ? lead : follow)();
}

static void save(void) {
    const cleave_image image = image_of((struct chunk){0, self.blocks});
    must(cleave_image_write(self.runtime, "counts.pgm", &image));
    if (rename("counts.pgm", "output")) {
        job_fail("cannot rename counts.pgm");
    }
}

int main(int argc, char **argv) {
    static const struct job jobs[] = {
        {"bands", bands_job}, {"stripes", stripes_job}, {"master", master_job}};
    job_die_with_parent();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    self.view = view_from_settings();
    self.blocks = (int)howmany(self.view.height, BLOCK_ROWS);
    self.counts = job_allocate(pixels_from_settings() * sizeof *self.counts);
    const double limit = limit_from_settings((size_t)self.rank);
    must(cleave_runtime_create(
        &(cleave_runtime_desc){.devices = "host", .threads = 1, .cpu_limit = limit},
        &self.runtime));
    meet();
    const double start = job_now();
    const int status = job_main(argc, argv, jobs, LENGTH(jobs));
    if (self.rank == MASTER) {
        job_report(job_now() - start);
        save();
    }
    meet();
    cleave_runtime_destroy(self.runtime);
    MPI_Finalize();
    return status;
}
