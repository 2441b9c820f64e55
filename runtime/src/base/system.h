// What the runtime needs from the operating system and the CPU.
#ifndef CLV_SYSTEM_H
#define CLV_SYSTEM_H

#include <cleave/kernel.h>
#include <pthread.h>
#include <stdatomic.h>

#define CLV_CACHE_LINE 64
#define CLV_BUFFER_ALIGNMENT 128
#define CLV_NEVER UINT64_MAX

uint64_t clv_now_ns(void);
uint64_t clv_thread_cpu_ns(void);

static inline double clv_seconds(uint64_t ns) {
    return (double)ns * 1e-9;
}

// Any longer time counts as this one, so that adding it to the clock cannot overflow.
#define CLV_LONGEST_SECONDS 1e9

static inline uint64_t clv_ns(double seconds) {
    return (uint64_t)(int64_t)((seconds < CLV_LONGEST_SECONDS ? seconds : CLV_LONGEST_SECONDS) *
                               1e9);
}

static inline uint64_t clv_earlier(uint64_t a_ns, uint64_t b_ns) {
    return a_ns < b_ns ? a_ns : b_ns;
}

static inline uint64_t clv_later(uint64_t a_ns, uint64_t b_ns) {
    return a_ns > b_ns ? a_ns : b_ns;
}

// Tells the CPU that this is a spin loop.
static inline void clv_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__) || defined(__arm__)
    __asm__ volatile("yield");
#endif
}

// For sections of well under a microsecond, where sleeping would cost more than the section.
typedef struct clv_spinlock {
    atomic_bool held;
} clv_spinlock;

void clv_spinlock_contend(clv_spinlock *lock);

static inline void clv_spinlock_take(clv_spinlock *lock) {
    if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire)) {
        clv_spinlock_contend(lock);
    }
}

static inline void clv_spinlock_drop(clv_spinlock *lock) {
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

// Where one thread sleeps until another rings. A ring that comes first is kept.
typedef struct clv_bell {
    atomic_uint state;
} clv_bell;

enum { CLV_BELL_QUIET, CLV_BELL_RUNG, CLV_BELL_SLEEPER };

static inline void clv_bell_reset(clv_bell *bell) {
    atomic_store_explicit(&bell->state, CLV_BELL_QUIET, memory_order_relaxed);
}

static inline bool clv_bell_has_rung(clv_bell *bell) {
    return atomic_load_explicit(&bell->state, memory_order_relaxed) == CLV_BELL_RUNG;
}

// True if there is a sleeper, who then needs clv_bell_wake(). That is safe even once it is gone.
static inline bool clv_bell_ring(clv_bell *bell) {
    return atomic_exchange(&bell->state, CLV_BELL_RUNG) == CLV_BELL_SLEEPER;
}

void clv_bell_wake(clv_bell *bell);

// May return early.
void clv_bell_sleep(clv_bell *bell, uint64_t until_ns);

// A descriptor that an event loop can watch. `fd` is -1 until opened.
typedef struct clv_flag {
    int fd;
    bool raised;
} clv_flag;

bool clv_flag_open(clv_flag *flag);
void clv_flag_set(clv_flag *flag, bool raised);
void clv_flag_close(clv_flag *flag);

// Zeroed memory aligned to CLV_BUFFER_ALIGNMENT, on huge pages if it is large.
void *clv_pages_allocate(size_t size);
void clv_pages_free(void *memory, size_t size);

// Gives the system the whole pages between two offsets of such memory, which stays usable.
void clv_pages_discard(void *memory, size_t size, size_t begin, size_t end);

// Uninitialised memory aligned to CLV_BUFFER_ALIGNMENT, for free().
void *clv_allocate_aligned(size_t size);

// The cores that affinity and cgroup quota let this process use, with a phone's sleeping ones.
unsigned clv_cpu_count(void);

// The best instruction set that this CPU has, up to `limit`.
cleave_isa clv_cpu_isa(cleave_isa limit);
const char *clv_isa_name(cleave_isa isa);

#endif
