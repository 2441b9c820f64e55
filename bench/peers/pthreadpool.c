// Ranges on pthreadpool.
#include "job/work.h"
#include <pthreadpool.h>

static pthreadpool_t pool;
static size_t tiles;

static void run_tile(void *work, size_t begin, size_t length) {
    work_range(work, begin, begin + length);
}

static void run_range(const struct work *shared) {
    struct work work = *shared;
    pthreadpool_parallelize_1d_tile_1d(pool, run_tile, &work, work.count,
                                       (work.count + tiles - 1) / tiles, 0);
}

static void range(void) {
    if (!(pool = pthreadpool_create(job_count("WORKERS")))) {
        job_fail("cannot create a pool");
    }
    tiles = job_count("WORKERS") * job_count("TILES_PER_WORKER");
    work_time_range(run_range);
    pthreadpool_destroy(pool);
}

int main(int argc, char **argv) {
    return job_main(argc, argv, &(struct job){"range", range}, 1);
}
