#include "driver/scratch.h"

#include "driver/row.h"
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX];
static volatile sig_atomic_t interrupted;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    enum { OPEN_FOLDERS = 16 };
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void note_interrupt(int number) {
    (void)number;
    interrupted = true;
}

void scratch_enter(void) {
    const char *parent = getenv("TMPDIR");
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/cleave-bench-XXXXXX", parent ? parent : P_tmpdir);
    if (!mkdtemp(pattern) || !realpath(pattern, folder) || atexit(remove_folder) || chdir(folder)) {
        job_fail("cleave-bench: %s: %s", pattern, strerror(errno));
    }
    static const char *const homes[] = {"STARPU_HOME", "XDG_CACHE_HOME", "CUDA_CACHE_PATH",
                                        "TMPDIR"};
    for (size_t i = 0; i < LENGTH(homes); i++) {
        set_text(homes[i], folder);
    }
}

void scratch_catch_interrupts(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < LENGTH(endings); i++) {
        signal(endings[i], note_interrupt);
    }
}

void scratch_heed_interrupt(void) {
    if (interrupted) {
        job_fail("cleave-bench: interrupted");
    }
}
