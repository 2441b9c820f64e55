// One tab of the headless Chromium on PATH, driven by the DevTools protocol over a pipe.
#ifndef TEST_CHROMIUM_H
#define TEST_CHROMIUM_H

#include <jansson.h>

void start_chromium(void);
void stop_chromium(void);

// Calls a method of the tab, with parameters made as by json_pack(). The result is valid until the
// next call. Whatever the page throws, or the browser blocks, fails the test.
json_t *devtools(const char *method, const char *format, ...);

// The value of a JavaScript expression, valid as above.
json_t *evaluate(const char *expression);

// Waits until the expression is true.
void await_true(const char *expression);

// Saves a PNG in $CLEAVE_SCREENSHOTS, if that is set.
void take_screenshot(const char *name);

#endif
