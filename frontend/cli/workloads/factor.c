// cleave factor
#include "base/clock.h"
#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "harness/workload.h"
#include "options/command.h"
#include "workloads/numbers.h"

#include <cleave/buffer.h>
#include <cleave/primes.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Numbers in a task. Other nodes need a longer one to be of use.
enum { BATCH_ALONE = 1 << 16, BATCH_SHARED = 1 << 20 };
enum { READ_SIZE = 1 << 16, WRITE_SIZE = 1 << 16, LONGEST_LINE = 512, MOST_DIGITS = 20 };

// How long a batch waits in all for a pipe that is in full flow.
#define GATHERING_SECONDS 0.05

typedef struct source {
    const char *const *words; // standard input, if there are none
    size_t word_count;
    number_reader reader;
    bool has_ended, has_failed;
} source;

// What comes between the numbers.
typedef struct layout {
    const char *open, *after_number, *before_first, *before_next, *after_factor, *close;
} layout;

static const layout text_layout = {"", ":", " ", " ", "", "\n"};

// Strings, since JSON's numbers lose some of 64 bits.
static const layout json_layout = {
    "\n      {\"number\": \"", "\", \"factors\": [", "\"", ", \"", "\"", "]}"};

static bool is_readable_by(double deadline) {
    const int milliseconds = (int)(1e3 * fmax(deadline - now_seconds(), 0));
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, milliseconds) > 0;
}

// Returns the number of bytes.
static size_t read_some(source *from) {
    unsigned char bytes[READ_SIZE];
    const ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    if (size > 0) {
        numbers_read_text(&from->reader, bytes, (size_t)size);
        return (size_t)size;
    }
    if (size == 0) {
        numbers_end_text(&from->reader);
        from->has_ended = true;
    } else if (errno == EAGAIN || errno == EINTR) {
        is_readable_by(now_seconds() + 1);
    } else {
        complain("cannot read standard input: %s", strerror(errno));
        from->has_ended = from->has_failed = true;
    }
    return 0;
}

// A writer that sends less than a page may be waiting for its answer, and gets it at once.
static void gather(source *from, size_t enough) {
    for (size_t i = 0; i < from->word_count; i++) {
        numbers_read_word(&from->reader, from->words[i]);
        from->has_ended = true;
    }
    size_t size = from->has_ended ? 0 : read_some(from);
    const double deadline = now_seconds() + GATHERING_SECONDS;
    while (!from->has_ended && from->reader.count < enough &&
           is_readable_by(size >= PIPE_BUF ? deadline : 0)) {
        size = read_some(from);
    }
}

static char *put_text(char *end, const char *text) {
    while (*text) {
        *end++ = *text++;
    }
    return end;
}

// Also writes up to MOST_DIGITS bytes beyond the end, since a copy of a fixed size is quicker.
static char *put_number(char *end, uint64_t number) {
    char digits[2 * MOST_DIGITS] = "";
    size_t count = 0;
    do {
        digits[MOST_DIGITS - ++count] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    memcpy(end, digits + MOST_DIGITS - count, MOST_DIGITS);
    return end + count;
}

static char *put_line(char *end, const layout *form, uint64_t number, cleave_factors factors) {
    end = put_text(put_number(put_text(end, form->open), number), form->after_number);
    for (const char *before = form->before_first; factors.ends; before = form->before_next) {
        end = put_number(put_text(end, before), cleave_factors_take(&factors));
        end = put_text(end, form->after_factor);
    }
    return put_text(end, form->close);
}

// printf would take longer than the factoring.
static void print_lines(const number_reader *reader, const cleave_factors *factors, bool is_first) {
    char text[WRITE_SIZE + LONGEST_LINE], *end = text;
    for (size_t i = 0; i < reader->count; i++) {
        end = put_text(end, wants_json && !(is_first && i == 0) ? "," : "");
        end =
            put_line(end, wants_json ? &json_layout : &text_layout, reader->numbers[i], factors[i]);
        if (end >= text + WRITE_SIZE || i + 1 == reader->count) {
            fwrite(text, 1, (size_t)(end - text), stdout);
            end = text;
        }
    }
}

static cleave_status submit(cleave_runtime *runtime, const void *desc, cleave_task **task) {
    return cleave_factor(runtime, desc, task);
}

static bool factor_batch(workload *work, const number_reader *reader, cleave_factors *factors) {
    cleave_runtime *runtime = work->runtime;
    cleave_factor_desc desc = {.count = reader->count, .durable = durable_id()};
    const bool succeeded =
        engine_check(runtime, cleave_buffer_wrap(runtime, reader->numbers,
                                                 desc.count * sizeof(uint64_t), &desc.numbers)) &&
        engine_check(runtime, cleave_buffer_wrap(runtime, factors, desc.count * sizeof *factors,
                                                 &desc.factors)) &&
        engine_check(runtime, workload_compute(work, submit, &desc));
    cleave_buffer_destroy(desc.numbers);
    cleave_buffer_destroy(desc.factors);
    clear_status();
    return succeeded;
}

// A failure to write is reported when the program ends.
static bool factor_stream(workload *work, source *from, uint64_t *total) {
    const size_t enough = work->node || workload_rehearsal() ? BATCH_SHARED : BATCH_ALONE;
    const size_t room = from->word_count ? from->word_count : enough + READ_SIZE / 2;
    number_reader *reader = &from->reader;
    reader->numbers = reallocate(NULL, room, sizeof *reader->numbers);
    cleave_factors *factors = reallocate(NULL, room, sizeof *factors);
    bool succeeded = true;
    while (succeeded && !from->has_ended) {
        reader->count = 0;
        gather(from, enough);
        succeeded = reader->count == 0 || factor_batch(work, reader, factors);
        if (succeeded) {
            interrupt_hold(); // half a line would pass for a wrong answer
            print_lines(reader, factors, *total == 0);
            succeeded = fflush(stdout) == 0 && !ferror(stdout);
            interrupt_release();
            *total += reader->count;
        }
    }
    free(reader->numbers);
    free(factors);
    return succeeded && !from->has_failed;
}

static bool factor_all(workload *work, json_t *result, void *user) {
    source *from = user;
    if (wants_json) {
        json_print_early("result");
        fputs("{\n    \"numbers\": [", stdout);
    }
    uint64_t total = 0;
    const bool succeeded = factor_stream(work, from, &total);
    json_object_update_new(result, json_pack("{s:I, s:I}", "count", (json_int_t)total, "rejected",
                                             (json_int_t)from->reader.rejected));
    if (wants_json) {
        fputs("\n    ],\n    ", stdout);
        json_dumpf(result, stdout, JSON_EMBED);
        fputs("\n  }", stdout);
    }
    if (from->reader.rejected > 0) {
        workload_reject(work);
    }
    return succeeded;
}

static int run(const char *const *operands, size_t count) {
    if (wants_durable && count == 0) {
        complain("--durable needs the numbers as arguments, since 'resume' could not read standard "
                 "input again");
        return EXIT_USAGE;
    }
    return workload_run(&(workload_desc){
        .name = "factor",
        .kernels = (const char *[]){"factor", NULL},
        .computations = count > 0,
        .prints_data = true,
        .run = factor_all,
        .user = &(source){operands, count, .has_ended = false},
    });
}

const command factor_command = {
    .name = "factor",
    .synopsis = "[N...] [OPTION...]",
    .summary = "Print the prime factors of 64-bit numbers",
    .details = "Without an N it reads numbers from standard input, with blanks or lines between.\n"
               "A word that is no such number is named, and the rest go on.\n",
    .examples = "factor 12299292 18446744073709551615\n"
                "factor --group home.key --discover <numbers.txt\n",
    .options = {WORKLOAD_OPTIONS},
    .max_operands = SIZE_MAX,
    .run = run,
};
