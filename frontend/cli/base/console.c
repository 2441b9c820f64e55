#include "base/console.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#define ERASE_TO_END "\033[K"
#define NO_WRAP "\033[?7l" // or a narrow terminal would keep every line that it is shown
#define WRAP "\033[?7h"

static atomic_bool status_is_shown;

void clear_status(void) {
    if (atomic_exchange(&status_is_shown, false)) {
        fputs("\r" ERASE_TO_END, stderr);
    }
}

// The lock of standard error stands for the terminal, which both streams may share.
__attribute__((format(printf, 3, 0))) static void print_line(FILE *out, const char *prefix,
                                                             const char *format, va_list args) {
    flockfile(stderr);
    clear_status();
    fputs(prefix, out);
    vfprintf(out, format, args);
    fputc('\n', out);
    funlockfile(stderr);
}

void say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_line(stdout, "", format, args);
    va_end(args);
}

void complain(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_line(stderr, "cleave: ", format, args);
    va_end(args);
}

void show_status(const char *format, ...) {
    va_list args;
    va_start(args, format);
    flockfile(stderr);
    fputs(NO_WRAP "\r", stderr);
    vfprintf(stderr, format, args);
    fputs(ERASE_TO_END WRAP, stderr);
    status_is_shown = true;
    funlockfile(stderr);
    va_end(args);
}
