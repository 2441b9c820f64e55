// bench-meter PROGRAM [ARG...] runs a program, then prints its wall time and peak memory.
//
// Linux counts the memory of whatever process called exec toward the peak of the new program. So
// contenders start from this small process, and not from cleave-bench with its pictures.
#include "job/job.h"
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_SECONDS = 300 };

int main(int argc, char **argv) {
    if (argc < 2) {
        job_fail("usage: bench-meter PROGRAM [ARG...]");
    }
    job_die_with_parent();
    const double start = job_now();
    const pid_t child = fork();
    if (child == 0) {
        job_die_with_parent();
        alarm(TIME_LIMIT_SECONDS);
        execvp(argv[1], argv + 1);
        job_skip("%s is not installed or was not built (scripts/bench does both)", argv[1]);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        job_fail("cannot start %s", argv[1]);
    }
    const double seconds = job_now() - start;
    if (WIFSIGNALED(status)) {
        job_fail("%s: %s", argv[1],
                 WTERMSIG(status) == SIGALRM ? "out of time" : strsignal(WTERMSIG(status)));
    }
    printf("process %.9g %.0f\n", seconds, (double)usage.ru_maxrss * 1024);
    return WEXITSTATUS(status);
}
