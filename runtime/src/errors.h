// Messages: for the app's log, and for each thread's last error.
#ifndef CLV_ERRORS_H
#define CLV_ERRORS_H

#include <cleave/runtime.h>
#include <stdarg.h>

// A new string for free(), or null when memory runs out. Users of these fall back on status texts.
__attribute__((format(printf, 1, 2))) char *clv_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *clv_vformat(const char *format, va_list arguments);

static inline const char *clv_message_or(const char *message, cleave_status status) {
    return message ? message : cleave_status_text(status);
}

// Unlocked.
__attribute__((format(printf, 3, 4))) void clv_log(const cleave_runtime_desc *desc,
                                                   cleave_log_level level, const char *format, ...);

// Unlocked. Makes `message`, which may be null, this thread's last error, and takes ownership.
cleave_status clv_fail_with(cleave_runtime *rt, cleave_status status, char *message);

void clv_errors_free(cleave_runtime *rt);

#endif
