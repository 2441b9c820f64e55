#include "program.h"

#include "files.h"

#include "support/folder.h"
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// It holds the captured streams, and the test's folder, where only the program adds files.
static char scratch[] = "/tmp/cleave-cli-XXXXXX";
static json_t *parsed;
static outcome latest;

void enter_scratch_folder(void) {
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
    cr_assert(mkdir("here", 0700) == 0 && chdir("here") == 0);
}

void leave_scratch_folder(void) {
    json_decref(parsed);
    remove_tree(scratch);
}

pid_t start_program(const char *program, const char *line) {
    char script[2048];
    snprintf(script, sizeof script, "exec %s </dev/null >../out$$ 2>../err$$ %s", program, line);
    pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // a failed test leaves no endless work behind
        execl("/bin/sh", "sh", "-c", script, (char *)NULL);
        _exit(127);
    }
    cr_assert(process > 0);
    return process;
}

pid_t start(const char *line) {
    return start_program(CLEAVE, line);
}

void assert_running(pid_t process) {
    siginfo_t ended = {0};
    waitid(P_PID, (id_t)process, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid) {
        cr_assert_fail("cleave ended early:\n%s", finish(process)->err);
    }
}

void await_file(pid_t process, const char *path) {
    while (!exists(path)) {
        assert_running(process);
        usleep(200);
    }
}

static void read_stream(const char *stream, pid_t process, char *text, size_t capacity) {
    char path[32];
    snprintf(path, sizeof path, "../%s%d", stream, process);
    text[0] = '\0';
    if (exists(path)) {
        read_text(path, text, capacity);
    }
}

const outcome *peek(pid_t process) {
    read_stream("out", process, latest.out, sizeof latest.out);
    read_stream("err", process, latest.err, sizeof latest.err);
    return &latest;
}

const outcome *finish(pid_t process) {
    int status = 0;
    cr_assert(waitpid(process, &status, 0) == process);
    latest.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    return peek(process);
}

const outcome *run(int status, const char *format, ...) {
    char line[512];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    const outcome *done = finish(start(line));
    cr_assert(done->status == status, "cleave %s: status %d, not %d\n%s", line, done->status,
              status, done->err);
    return done;
}

json_t *json_of(const outcome *done) {
    json_error_t error;
    json_decref(parsed);
    parsed = json_loads(done->out, 0, &error);
    cr_assert(parsed, "%s in:\n%s", error.text, done->out);
    return parsed;
}

void assert_says(const char *text, const char *words) {
    cr_assert(strstr(text, words), "\"%s\" does not say \"%s\"", text, words);
}

void hide_drivers(void) {
    cr_assert(mkdir("../vendors", 0700) == 0);
    setenv("OCL_ICD_VENDORS", "../vendors", 1);
}
