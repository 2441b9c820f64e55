// Tasks and ranges on oneTBB.
#include "job/work.h"
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

namespace {

void run_tasks(const work *given) {
    tbb::task_group group;
    for (size_t i = 0; i < given->count; i++) {
        group.run([given, i] { work_range(given, i, i + 1); });
    }
    group.wait();
}

template <typename Partitioner> void run_range(const work *given) {
    using indices = tbb::blocked_range<size_t>;
    static Partitioner partitioner; // the one for affinity learns from each run
    tbb::parallel_for(
        indices(0, given->count),
        [given](const indices &part) { work_range(given, part.begin(), part.end()); }, partitioner);
}

void tasks() {
    work_time_tasks(run_tasks);
}

void range() {
    work_time_range(job_is("PARTITIONER", "static")     ? run_range<tbb::static_partitioner>
                    : job_is("PARTITIONER", "affinity") ? run_range<tbb::affinity_partitioner>
                                                        : run_range<tbb::auto_partitioner>);
}

} // namespace

int main(int argc, char **argv) {
    const tbb::global_control workers(tbb::global_control::max_allowed_parallelism,
                                      job_count("WORKERS"));
    static const job jobs[] = {{"tasks", tasks}, {"range", range}};
    return job_main(argc, argv, jobs, LENGTH(jobs));
}
