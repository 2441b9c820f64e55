// Runs the real program, in an empty folder of the test's own.
#ifndef TEST_PROGRAM_H
#define TEST_PROGRAM_H

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>
#include <sys/types.h>

void enter_scratch_folder(void);
void leave_scratch_folder(void);
#define ProgramSuite(name)                                                                         \
    TestSuite(name, .init = enter_scratch_folder, .fini = leave_scratch_folder)

typedef struct outcome {
    int status; // the exit status, or minus the signal that ended the process
    char out[1 << 14], err[1 << 14];
} outcome;

// `line` is what follows "cleave" in a shell, so it may redirect.
pid_t start(const char *line);

// The same for any words of the shell in place of CLEAVE.
#define CLEAVE "'" CLEAVE_PROGRAM "'"
pid_t start_program(const char *program, const char *line);

// Fails the test if the process ends first.
void await_file(pid_t process, const char *path);
void assert_running(pid_t process);

// The outcome is valid until the next. `peek` gives what a running process has printed so far.
const outcome *peek(pid_t process);
const outcome *finish(pid_t process);

// Runs a line, made as by printf, and asserts its exit status.
__attribute__((format(printf, 2, 3))) const outcome *run(int status, const char *format, ...);

// The standard output of `done`, parsed, and valid until the next call.
json_t *json_of(const outcome *done);

#define unpack(value, ...)                                                                         \
    do {                                                                                           \
        json_error_t error_;                                                                       \
        cr_assert(json_unpack_ex(value, &error_, 0, __VA_ARGS__) == 0, "%s", error_.text);         \
    } while (0)

void assert_says(const char *text, const char *words);

// From here on, the ICD loader finds nothing.
void hide_drivers(void);

#endif
