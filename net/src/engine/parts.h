// What the files of the adapter share.
#ifndef CLV_ENGINE_PARTS_H
#define CLV_ENGINE_PARTS_H

#include "engine/adapter.h"
#include "engine/dock.h"
#include "protocol/work/job.h"
#include <cleave/cleave.h>
#include <pthread.h>
#include <sys/queue.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "buffers travel as they are in memory");

struct clv_adapter {
    cleave_runtime *runtime;
    const cleave_kernel **kernels;
    clv_dock *dock;
    uint64_t salt; // added to the runtime's ids, which makes them unique in the tree
    int fd;        // watches the ledgers' descriptor and `bell`
    int bell;
    bool is_keeper;
    LIST_HEAD(, clv_offered) offered;
    LIST_HEAD(, clv_errand) errands;

    // For what workers and the app's threads hand over.
    pthread_mutex_t lock;
    pthread_cond_t answered;
    STAILQ_HEAD(, clv_errand) finished;
    SLIST_HEAD(, clv_wish) wishes;
    bool is_closed;
};

void clv_adapter_ring(const clv_adapter *adapter);

// appraise.c
void clv_appraisal_provide(clv_engine *engine);

// kernels.c
// What its source comes to; 0 for plain C.
uint64_t clv_kernel_hash(const cleave_kernel *kernel);
uint64_t clv_hash_bytes(const void *bytes, size_t size);

// This node's kernel for a step of a job. Otherwise null, and `why` (optional) says why.
const cleave_kernel *clv_kernel_for(const clv_adapter *adapter, const Clv__Job *job, size_t step,
                                    char *why, size_t why_size);
void clv_kernels_provide(clv_engine *engine);

// tasks.c: the runtime's own tasks.
void clv_tasks_offer(clv_adapter *adapter, clv_protocol *protocol, double now);

// The kernel of a step of such a task, or null if the job is none of them.
const cleave_kernel *clv_tasks_kernel(const clv_adapter *adapter, const Clv__Job *job, size_t step);
void clv_tasks_provide(clv_engine *engine);

// errands.c: the tasks that it runs for others. With no protocol, they are cancelled and waited
// for.
void clv_errands_reap(clv_adapter *adapter, clv_protocol *protocol, double now);
void clv_errands_provide(clv_engine *engine);

#endif
