// Lines for the user, and one status line that they never run into. Safe from any thread.
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

// A line of the result, on standard output.
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

// "cleave: " and a line, on standard error.
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

// Replaces the status line. For terminals only.
__attribute__((format(printf, 1, 2))) void show_status(const char *format, ...);

void clear_status(void);

#endif
