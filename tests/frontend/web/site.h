// A running `cleave serve`.
#ifndef TEST_SITE_H
#define TEST_SITE_H

#include "nodes.h"

#include <stdint.h>

typedef struct site {
    pid_t process;
    char url[160], host[64], root[64];
    uint16_t port;
} site;

// Waits for the process to say where it serves.
site await_site(pid_t process);

// On loopback.
site start_site(const char *options);

// Asserts that Ctrl-C ends it in good order.
void stop_site(const site *self);

// Waits until its host workers are computing, or until they have stopped.
void await_computing(const site *self, bool computing);

// A view that takes minutes: every pixel is near the cusp, where orbits settle slowly.
#define ENDLESS "x=0.25&y=0&span=1e-12&iterations=1000000"

#endif
