#include "site.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

site await_site(pid_t process) {
    while (!strchr(peek(process)->out, '\n')) {
        assert_running(process);
        usleep(2000);
    }
    site self = {.process = process};
    cr_assert(sscanf(peek(process)->out, "serving on %159s", self.url) == 1);
    cr_assert(sscanf(self.url, "http://%63[^:]:%hu%63s", self.host, &self.port, self.root) == 3);
    return self;
}

site start_site(const char *options) {
    return await_site(launch(CLEAVE, "serve --http 127.0.0.1:0 %s", options));
}

void stop_site(const site *self) {
    cr_assert(kill(self->process, SIGINT) == 0);
    finish_with(0, self->process);
}

// A worker with work is runnable, however loaded the machine is.
static bool has_runnable_worker(pid_t process) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/stat", process);
    glob_t threads;
    cr_assert(glob(pattern, 0, NULL, &threads) == 0);
    bool found = false;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char text[1024];
        read_text(threads.gl_pathv[i], text, sizeof text);
        found |= strstr(text, "(cleave-host) R") != NULL;
    }
    globfree(&threads);
    return found;
}

void await_computing(const site *self, bool computing) {
    for (int in_a_row = 0, tries = 0; in_a_row < 3; tries++, usleep(5000)) {
        cr_assert(tries < 6000, "the workers never %s", computing ? "start" : "stop");
        in_a_row = has_runnable_worker(self->process) == computing ? in_a_row + 1 : 0;
    }
}
