#include "nodes.h"

#include <glob.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define POLL_MICROSECONDS 20000
#define WORK_NANOSECONDS 3000000 // more than a worker takes to start

void set_up_group(void) {
    enter_scratch_folder();
    run(0, "group new key");
}

pid_t launch(const char *program, const char *format, ...) {
    char line[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    return start_program(program, line);
}

node await_listening(pid_t process) {
    static const char *const prefix = "listening on ";
    for (;; usleep(POLL_MICROSECONDS / 4)) {
        const outcome *so_far = peek(process);
        const char *line = strstr(so_far->out[0] ? so_far->out : so_far->err, prefix);
        if (line && strchr(line, '\n')) {
            node started = {.process = process};
            cr_assert(sscanf(line + strlen(prefix), "%63s", started.address) == 1);
            return started;
        }
        assert_running(process);
    }
}

node start_node(const char *name, const node *contact, const char *options) {
    return await_listening(launch(CLEAVE, "node " MEMBER " --name '%s' %s%s %s", name,
                                  contact ? "--join " : "", contact ? contact->address : "",
                                  options));
}

void await_complaint(pid_t process, const char *words) {
    while (!strstr(peek(process)->err, words)) {
        assert_running(process);
        usleep(POLL_MICROSECONDS);
    }
}

static bool has_worked(const char *thread_folder) {
    char path[64], text[64];
    snprintf(path, sizeof path, "%s/comm", thread_folder);
    read_text(path, text, sizeof text);
    if (strcmp(text, "cleave-host\n") != 0) {
        return false;
    }
    snprintf(path, sizeof path, "%s/schedstat", thread_folder);
    read_text(path, text, sizeof text);
    return strtoull(text, NULL, 10) > WORK_NANOSECONDS;
}

void await_work(pid_t process) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*", process);
    for (bool found = false; !found; usleep(POLL_MICROSECONDS)) {
        assert_running(process);
        glob_t threads;
        cr_assert(glob(pattern, 0, NULL, &threads) == 0);
        for (size_t i = 0; i < threads.gl_pathc; i++) {
            found |= has_worked(threads.gl_pathv[i]);
        }
        globfree(&threads);
    }
}

static size_t count_members(const json_t *cells) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        count += json_array_size(json_object_get(json_array_get(cells, i), "members"));
    }
    return count;
}

json_t *await_tree(const char *program, const node *contact, size_t nodes) {
    const outcome *done = NULL;
    for (int tries = 0; tries < 200; tries++, usleep(250000)) {
        done = finish(launch(program, "status --group key --join %s --json", contact->address));
        json_t *cells = done->status == 0 ? json_object_get(json_of(done), "cells") : NULL;
        if (count_members(cells) == nodes) {
            return cells;
        }
    }
    cr_assert_fail("the tree never had %zu nodes:\n%s%s", nodes, done->out, done->err);
    return NULL;
}

const outcome *finish_with(int status, pid_t process) {
    const outcome *done = finish(process);
    cr_assert(done->status == status, "status %d, not %d\n%s", done->status, status, done->err);
    return done;
}

void stop_node(const node *leaver, int signal) {
    cr_assert(kill(leaver->process, signal) == 0);
    finish_with(0, leaver->process);
}
