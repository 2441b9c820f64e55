// Network namespaces that stand for machines. They reach nothing but each other.
#ifndef TEST_HOSTS_H
#define TEST_HOSTS_H

#include "nodes.h"

typedef struct host {
    pid_t holder;
    char enter[96];   // words that run a program there
    char cleave[512]; // and with CLEAVE after them
} host;

// The first of a test. Skips the test where the system forbids namespaces.
host first_host(void);

host another_host(const host *first);

// Runs lines of ip(8) there, made as by printf.
__attribute__((format(printf, 2, 3))) void configure(const host *self, const char *format, ...);

// A cable from a new interface `port` of `hub` to the eth0 of `self`, which gets `address`/24.
void plug(const host *self, const char *address, const host *hub, const char *port);

#endif
