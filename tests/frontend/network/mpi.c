// cleave-mpi, on shared memory.
#include "results.h"

#include <stdio.h>
#include <stdlib.h>

NetworkSuite(mpi);

static const outcome *run_ranks(int status, int count, const char *line) {
    setenv("ASAN_OPTIONS", "detect_leaks=0:abort_on_error=1", 1); // MPI_Finalize leaves plenty
    char launcher[1024];
    snprintf(launcher, sizeof launcher,
             "'%s' --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
             "--mca btl self,vader --mca oob_tcp_if_include lo -n %d '%s'",
             MPIRUN, count, MPI_PROGRAM);
    return finish_with(status, start_program(launcher, line));
}

static size_t count_of(const char *words, const char *text) {
    size_t count = 0;
    for (text = strstr(text, words); text; text = strstr(text + 1, words)) {
        count++;
    }
    return count;
}

Test(mpi, every_rank_takes_part_and_the_bytes_are_the_same) {
    json_t *report =
        json_of(run_ranks(0, 3, PICTURE " " ONE_WORKER " --name rank -o a.pgm --cpu-limit 8"));
    assert_same_picture("a.pgm", report);
    cr_assert(indices_of(report, "rank/0") > 0 && indices_of(report, "rank/1") > 0 &&
              indices_of(report, "rank/2") > 0);
}

Test(mpi, only_the_recruited_rank_helps) {
    json_t *report = json_of(
        run_ranks(0, 3, PICTURE " " ONE_WORKER " --name rank -o a.pgm --cpu-limit 25 --helpers 1"));
    cr_assert_eq(json_array_size(json_object_get(report, "candidates")), 2);
    cr_assert((indices_of(report, "rank/1") > 0) != (indices_of(report, "rank/2") > 0));
}

Test(mpi, one_rank_works_alone) {
    write_scene("in.pfm", 30, 20);
    assert_says(run_ranks(0, 1, "tonemap in.pfm -o a.ppm")->out, "a.ppm: 30x20\n");
    cr_assert(mapping_error(read_netpbm("a.ppm"), 0.18, 0, 2.2) <= 1);
}

Test(mpi, a_mistake_or_a_failure_is_told_once) {
    cr_assert(count_of("unknown option", run_ranks(2, 3, "mandelbrot --frob")->err) == 1);
    cr_assert(count_of("lost.hdr", run_ranks(1, 3, "tonemap lost.hdr -o a.png")->err) == 1);
}
