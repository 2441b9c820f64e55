// For code that works beside the runtime, and is to be as good a guest in the app.
#ifndef CLEAVE_THREAD_H
#define CLEAVE_THREAD_H

#include <cleave/base.h>
#include <pthread.h>

// As pthread_create(), for a thread that takes no asynchronous signals and has a `name` of up to 15
// bytes. Any thread may call, and the caller joins it. Returns 0 or an error number.
CLEAVE_API CLEAVE_CHECKED int cleave_thread_start(pthread_t *thread, const char *name,
                                                  void *(*run)(void *), void *argument);

#endif
