#include "base/interrupt.h"

#include "base/clock.h"
#include "base/console.h"

#include <cleave/task.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// A write may be stuck for good, on a dead mount or a pipe that nobody reads.
#define PATIENCE_SECONDS 5

static sigset_t awaited;
static atomic_bool started, quiet, expected, interrupted;
static sem_t stop_requested;
static atomic_uint holders;
static pthread_mutex_t runtime_lock = PTHREAD_MUTEX_INITIALIZER;
static cleave_runtime *current_runtime;
static cleave_node *current_node;
static farewell_fn *current_farewell;

// A holder may submit more tasks before it notices, hence the loop.
static void cancel_until_released(bool cancels) {
    double deadline = now_seconds() + PATIENCE_SECONDS;
    while (current_runtime) {
        if (cancels) {
            cleave_cancel_all(current_runtime);
        }
        if (holders == 0 || now_seconds() > deadline) {
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static void *await_signal(void *unused) {
    // Only a Ctrl-C cuts the goodbye short, since timeout(1) and shells send the others twice.
    sigset_t impatient;
    sigemptyset(&impatient);
    sigaddset(&impatient, SIGINT);
    int number = 0;
    sigwait(&awaited, &number);
    if (expected) {
        sem_post(&stop_requested);
        sigwait(&impatient, &number);
    }
    interrupted = true;
    pthread_mutex_lock(&runtime_lock);
    const bool cancels = number == SIGINT || !current_farewell;
    cancel_until_released(cancels);
    if (cancels && !quiet && ftrylockfile(stderr) == 0) { // its holder may be stuck on a full pipe
        complain("cancelled");
        funlockfile(stderr);
    }

    signal(SIGINT, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &impatient, NULL);
    if (current_farewell) {
        current_farewell(current_node, cancels);
    }
    if (holders == 0) {
        cleave_node_destroy(current_node);
    }

    // Dying by the signal, rather than exiting, is what stops a shell's loop.
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &awaited, NULL);
    raise(number);
    return unused;
}

bool interrupt_start(void) {
    if (atomic_exchange(&started, true)) {
        return true;
    }
    sem_init(&stop_requested, 0, 0);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) { // as it is under nohup
        sigaddset(&awaited, SIGHUP);
    }
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGXFSZ); // a limit on file size is then an ordinary write error
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);

    pthread_t thread;
    int error = pthread_create(&thread, NULL, await_signal, NULL);
    if (error) {
        complain("cannot start a thread: %s", strerror(error));
        return false;
    }
    pthread_detach(thread);
    return true;
}

void interrupt_quietly(void) {
    quiet = true;
}

void interrupt_expect(void) {
    expected = true;
}

void interrupt_await(void) {
    while (sem_wait(&stop_requested) != 0) {
    }
}

void interrupt_set_node(cleave_node *node) {
    pthread_mutex_lock(&runtime_lock);
    current_node = node;
    pthread_mutex_unlock(&runtime_lock);
    interrupt_yield();
}

void interrupt_set_farewell(farewell_fn *farewell) {
    pthread_mutex_lock(&runtime_lock);
    current_farewell = farewell;
    pthread_mutex_unlock(&runtime_lock);
    interrupt_yield();
}

void interrupt_set_runtime(cleave_runtime *runtime) {
    pthread_mutex_lock(&runtime_lock);
    current_runtime = runtime;
    pthread_mutex_unlock(&runtime_lock);
    interrupt_yield();
}

void interrupt_hold(void) {
    holders++;
    if (interrupted) {
        interrupt_release();
    }
}

void interrupt_release(void) {
    holders--;
    interrupt_yield();
}

bool interrupt_has_come(void) {
    return interrupted;
}

void interrupt_yield(void) {
    while (interrupted) {
        pause();
    }
}
