// Checks a task's description, and works out what follows from it alone.
#ifndef CLV_CHECK_H
#define CLV_CHECK_H

#include <cleave/task.h>

// The first step stands in the description itself, and the others apart; this views either.
typedef struct clv_step_view {
    const cleave_kernel *kernel;
    const cleave_arg *args;
    const cleave_work *work;
} clv_step_view;

static inline clv_step_view clv_step_at(const cleave_task_desc *desc, unsigned position) {
    if (position == 0) {
        return (clv_step_view){desc->kernel, desc->args, &desc->work};
    }
    const cleave_step *step = &desc->then[position - 1];
    return (clv_step_view){step->kernel, step->args, &step->work};
}

static inline unsigned clv_count_args(const cleave_arg *args) {
    unsigned count = 0;
    while (count < CLEAVE_MAX_ARGS && args[count].kind != CLEAVE_ARG_NONE) {
        count++;
    }
    return count;
}

static inline bool clv_has_work(const cleave_work *work) {
    return work->dimensions || work->global[0] || work->local[0];
}

// Values are copied to such addresses, so that kernels can read them in place.
static inline size_t clv_pad_value(size_t size) {
    return (size + 15) & ~(size_t)15;
}

typedef struct clv_plan {
    size_t count, grain, block;
    cleave_range part;
    unsigned arg_count, buffer_count;
    size_t copied_bytes; // values, reducers and work sizes
    size_t largest_partial;
    bool uncut, reduces, borrowed, exact, portable, has_host_code, has_opencl_code;
    bool can_travel;
    bool is_bundle; // for the caller to set
} clv_plan;

// Both unlocked.
cleave_status clv_check_task(cleave_runtime *rt, const cleave_task_desc *desc, clv_plan *plan);
cleave_status clv_check_kernel(cleave_runtime *rt, const cleave_kernel *kernel);

// What is wrong with `work` for a piece of `indices`, or null.
const char *clv_fault_in_work(const cleave_work *work, size_t indices, bool uncut);

#endif
