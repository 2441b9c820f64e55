#include "base/system.h"

#include <cleave/thread.h>
#include <linux/futex.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000U
#define HUGE_PAGE ((size_t)2 << 20)
#define SMALLEST_MAPPING ((size_t)128 << 10)

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clv_now_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clv_thread_cpu_ns(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

// Backing off leaves the lock's cache line with its holder. A holder that has lost its core gets it
// back through the yields, or through the sleeps if its priority is lower.
void clv_spinlock_contend(clv_spinlock *lock) {
    enum { LONGEST_BACKOFF = 8, SPINS = 64, YIELDS = 128 };
    for (unsigned tries = 1;; tries++) {
        if (tries < SPINS) {
            for (unsigned i = 0; i < tries && i < LONGEST_BACKOFF; i++) {
                clv_relax();
            }
        } else if (tries < SPINS + YIELDS) {
            sched_yield();
        } else {
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        }
        if (!atomic_load_explicit(&lock->held, memory_order_relaxed) &&
            !atomic_exchange_explicit(&lock->held, true, memory_order_acquire)) {
            return;
        }
    }
}

void clv_bell_wake(clv_bell *bell) {
    syscall(SYS_futex, &bell->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void clv_bell_sleep(clv_bell *bell, uint64_t until_ns) {
    unsigned quiet = CLV_BELL_QUIET;
    if (!atomic_compare_exchange_strong(&bell->state, &quiet, CLV_BELL_SLEEPER)) {
        return;
    }
    // This system call takes two longs, whatever size time_t has.
    const long until[2] = {(long)(until_ns / NS_PER_SECOND), (long)(until_ns % NS_PER_SECOND)};
    syscall(SYS_futex, &bell->state, FUTEX_WAIT_BITSET_PRIVATE, CLV_BELL_SLEEPER,
            until_ns == CLV_NEVER ? NULL : until, NULL, FUTEX_BITSET_MATCH_ANY);
}

bool clv_flag_open(clv_flag *flag) {
    if (flag->fd < 0) {
        flag->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    }
    return flag->fd >= 0;
}

void clv_flag_set(clv_flag *flag, bool raised) {
    if (flag->fd < 0 || flag->raised == raised) {
        return;
    }
    flag->raised = raised;
    eventfd_t count = 0;
    if (raised) {
        eventfd_write(flag->fd, 1);
    } else {
        eventfd_read(flag->fd, &count);
    }
}

void clv_flag_close(clv_flag *flag) {
    if (flag->fd >= 0) {
        close(flag->fd);
    }
}

int cleave_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    // Faults stay unblocked, or they would kill the app before its crash handler ran.
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error) {
        pthread_setname_np(*thread, name);
    }
    return error;
}

void *clv_allocate_aligned(size_t size) {
    return memalign(CLV_BUFFER_ALIGNMENT, size ? size : 1); // Android 5 has no aligned_alloc
}

void *clv_pages_allocate(size_t size) {
    if (size < SMALLEST_MAPPING) {
        void *memory = clv_allocate_aligned(size);
        return memory ? memset(memory, 0, size) : NULL;
    }
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) { // NOLINT(performance-no-int-to-ptr)
        return NULL;
    }
    // Faulting in small pages costs more than most kernels do.
    if (size >= 2 * HUGE_PAGE) {
        madvise(memory, size, MADV_HUGEPAGE);
    }
    return memory;
}

void clv_pages_free(void *memory, size_t size) {
    if (size < SMALLEST_MAPPING) {
        free(memory);
    } else {
        munmap(memory, size);
    }
}

void clv_pages_discard(void *memory, size_t size, size_t begin, size_t end) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    begin = (begin + page - 1) / page * page;
    end = end / page * page;
    if (size >= SMALLEST_MAPPING && begin < end) {
        madvise((char *)memory + begin, end - begin, MADV_DONTNEED);
    }
}
