#include "driver/turn.h"

#include "driver/pace.h"
#include "driver/scratch.h"
#include <stb_image.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static __attribute__((format(printf, 2, 3))) void fail(struct turn *turn, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(turn->why, sizeof turn->why, format, args);
    va_end(args);
    turn->verdict = FAILED;
}

static FILE *start(const struct row *row, const struct contender *contender, const char *settings) {
    char own[128], command[1024];
    snprintf(own, sizeof own, "cleave-bench --job %s", row->id);
    snprintf(command, sizeof command, "%s%s\nexec bench-meter %s </dev/null 2>&1",
             settings[0] ? "export " : "", settings, contender->command ? contender->command : own);
    FILE *process = popen(command, "r");
    if (!process) {
        job_fail("cleave-bench: cannot start %s", contender->name);
    }
    return process;
}

// Of all else that the process says, the last line is kept as the reason for a failure.
static struct turn follow(FILE *process, bool whole, bool verbose) {
    struct turn turn = {.why = "failed without a word"};
    double process_seconds = 0;
    for (char line[sizeof turn.why]; fgets(line, sizeof line, process);) {
        if (verbose) {
            fputs(line, stderr);
        }
        if (strncmp(line, JOB_NOTE, strlen(JOB_NOTE)) == 0) {
            strncat(turn.notes, line + strlen(JOB_NOTE),
                    sizeof turn.notes - strlen(turn.notes) - 1);
        } else if (sscanf(line, "seconds %lf", &turn.seconds) != 1 &&
                   sscanf(line, "process %lf %lf", &process_seconds, &turn.peak_memory) != 2) {
            sscanf(line, "%255[ -~]", turn.why);
        }
    }
    const int status = pclose(process);
    turn.seconds = whole ? process_seconds : turn.seconds;
    if (status) {
        turn.verdict = WIFEXITED(status) && WEXITSTATUS(status) == JOB_SKIPPED ? SKIPPED : FAILED;
    } else if (!(turn.seconds > 0)) {
        fail(&turn, "reported no time");
    }
    return turn;
}

// Pictures are decoded by stb_image, which shares no code with the writers.
static uint8_t *load_output(const char *path, bool is_picture, size_t *size) {
    if (!is_picture) {
        *size = job_size(path);
        return *size ? job_load(path, *size) : NULL;
    }
    int width = 0, height = 0;
    uint8_t *pixels = stbi_load(path, &width, &height, NULL, 3);
    *size = pixels ? (size_t)width * (size_t)height * 3 : 0;
    return pixels;
}

static void compare(struct turn *turn, const uint8_t *output, size_t size, const char *path,
                    int tolerance) {
    if (!output || size != job_size(path)) {
        fail(turn, "wrong output: %zu bytes where %zu belong", size, job_size(path));
        return;
    }
    uint8_t *expected = job_load(path, size);
    size_t at = 0;
    while (at < size && abs(output[at] - expected[at]) <= tolerance) {
        at++;
    }
    if (at < size) {
        fail(turn, "wrong output: byte %zu is %d, not %d", at, output[at], expected[at]);
    }
    free(expected);
}

struct turn turn_take(const struct row *row, const struct contender *contender,
                      const char *settings, bool verbose) {
    const char *path = row->picture ? row->picture : "output";
    remove(path);
    if (row->steady) {
        pace_begin();
    }
    struct turn turn = follow(start(row, contender, settings), row->picture != NULL, verbose);
    turn.clock_seconds = turn.seconds;
    if (row->steady) {
        turn.seconds = row->steady(turn.seconds, pace_end());
    }
    if (row->steady && verbose) {
        fprintf(stderr, "at a steady pace %.9g\n", turn.seconds);
    }
    scratch_heed_interrupt();
    if (turn.verdict == MEASURED) {
        size_t size = 0;
        uint8_t *output = load_output(path, row->picture != NULL, &size);
        compare(&turn, output, size, contender->expected ? contender->expected : "expected",
                contender->tolerance ? contender->tolerance : row->tolerance);
        if (output && turn.verdict == FAILED && contender->differs) {
            const size_t used = strlen(turn.why);
            snprintf(turn.why + used, sizeof turn.why - used, " (%s)", contender->differs);
            turn.verdict = SKIPPED;
        }
        free(output);
        turn.output_size = (double)job_size(path);
    }
    return turn;
}
