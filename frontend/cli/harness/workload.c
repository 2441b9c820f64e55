#include "harness/workload.h"

#include "base/clock.h"
#include "base/console.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/progress.h"
#include "harness/report.h"
#include "harness/timeline.h"
#include "options/command.h"
#include "options/values.h"

#include <cleave/image.h>
#include <cleave/task.h>
#include <stdlib.h>
#include <string.h>

static unsigned repeat = 1;
static const char *trace_path;
static const rehearsal *rehearsed;

const option workload_options[] = {
    {"--repeat", "N", "Compute N times, read and write once", parse_count, .target = &repeat,
     .min = 1, .max = 1e9},
    {"--trace", "FILE", "Write a timeline that Perfetto opens", parse_text, .target = &trace_path},
    {0},
};

static bool outputs_are_writable(workload *work, path_list outputs) {
    cleave_status status = CLEAVE_OK;
    for (size_t i = 0; i < outputs.count && status == CLEAVE_OK; i++) {
        interrupt_hold();
        status = cleave_image_check_writable(work->runtime, outputs.paths[i]);
        interrupt_release();
    }
    return engine_check(work->runtime, status);
}

// Wherever the host takes part it starts at once, and nothing should wait for a compiler.
static bool prepare(workload *work, const workload_desc *desc) {
    cleave_device_info host;
    cleave_device_describe(work->runtime, CLEAVE_HOST, &host);
    return !desc->prepare || (host.chosen && !desc->always_prepares) ||
           engine_check(work->runtime, desc->prepare(work->runtime, desc->user));
}

static void observe(void *user, const cleave_event *event) {
    workload *work = user;
    tally_observe(&work->tally, event);
    if (work->trace) {
        cleave_trace_observe(work->trace, event);
    }
}

static FILE *summary_stream(const workload *work, const workload_desc *desc) {
    if (!desc->prints_data) {
        return stdout;
    }
    fflush(stdout); // both may go to one file
    return work->node || engine_is_verbose() ? stderr : NULL;
}

static bool run_and_report(workload *work, const workload_desc *desc, double start) {
    json_t *result = json_object();
    progress_start(desc->name, (uint64_t)desc->computations * repeat);
    bool succeeded = durable_begin(work->runtime, desc->inputs, desc->computations) &&
                     desc->run(work, result, desc->user);
    clear_status();
    bool has_trace = true;
    // A workload that failed in part has a result to tell.
    if (succeeded || json_object_size(result) > 0) {
        report_print(&(report){work->runtime, work->node, &work->tally, now_seconds() - start,
                               work->compute_seconds, result, summary_stream(work, desc)});
        has_trace = !work->trace || timeline_save(work->trace, work->runtime, trace_path);
    }
    json_decref(result);
    return durable_end(work->node, desc->outputs, succeeded) && has_trace && !work->has_rejected;
}

static int run_linked(workload *work, const workload_desc *desc, double start) {
    cleave_node_desc node = member_desc();
    node.observe = tally_observe_node;
    node.user = &work->tally;
    int status = link_open(work->runtime, &node, &work->node);
    if (work->node) {
        work->tally.own_node = member_describe(work->node).id;
        if (status != EXIT_SUCCESS) {
            durable_miss_tree();
        }
    }
    if (status == EXIT_SUCCESS &&
        !(team_recruit(work->runtime, work->node) && run_and_report(work, desc, start))) {
        status = EXIT_FAILURE;
    }
    link_close(work->node);
    return status;
}

static int run_with_outputs(const workload_desc *desc, path_list outputs) {
    double start = now_seconds();
    if (wants_durable && repeat > 1) {
        complain("--repeat cannot go with --durable, which computes nothing twice");
        return EXIT_USAGE;
    }
    if (!team_options_agree() || !outputs_are_distinct(desc->inputs, outputs) ||
        !link_options_agree(outputs)) {
        return EXIT_USAGE;
    }
    workload work = {
        .desc = desc,
        .trace = trace_path ? require_memory(cleave_trace_create()) : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    tally_start(&work.tally, desc->kernels, desc->owned_indices);
    int status = engine_start(observe, &work, &work.runtime);
    if (status == EXIT_SUCCESS) {
        bool ready = outputs_are_writable(&work, outputs) && prepare(&work, desc);
        status = ready ? run_linked(&work, desc, start) : EXIT_FAILURE;
        engine_stop(work.runtime);
    }
    cleave_trace_destroy(work.trace);
    tally_free(&work.tally);
    return status;
}

void workload_rehearse(const rehearsal *given) {
    rehearsed = given;
    engine_expect_cancels(given != NULL);
}

const rehearsal *workload_rehearsal(void) {
    return rehearsed;
}

// It never succeeds, so that a workload clears away what it has made for its outputs.
static int rehearse(const workload_desc *desc) {
    workload work = {desc, rehearsed->runtime, .lock = PTHREAD_MUTEX_INITIALIZER};
    json_t *result = json_object();
    if (prepare(&work, desc)) {
        desc->run(&work, result, desc->user);
    }
    json_decref(result);
    return EXIT_FAILURE;
}

int workload_run(const workload_desc *desc) {
    if (rehearsed) {
        return rehearse(desc);
    }
    size_t count = desc->outputs.count;
    const char **outputs = allocate((count + 1) * sizeof *outputs);
    for (size_t i = 0; i < count; i++) {
        outputs[i] = desc->outputs.paths[i];
    }
    outputs[count] = trace_path;
    int status = run_with_outputs(desc, (path_list){outputs, count + (trace_path != NULL)});
    free(outputs);
    return status;
}

// The clock runs while any thread computes, so work side by side is not counted twice.
static void start_clock(workload *work) {
    pthread_mutex_lock(&work->lock);
    if (work->computing++ == 0) {
        work->computing_since = now_seconds();
    }
    pthread_mutex_unlock(&work->lock);
}

static void stop_clock(workload *work) {
    pthread_mutex_lock(&work->lock);
    if (--work->computing == 0) {
        work->compute_seconds += now_seconds() - work->computing_since;
    }
    pthread_mutex_unlock(&work->lock);
}

cleave_status workload_repeat(workload *work, compute_fn *compute, void *user) {
    cleave_status status = CLEAVE_OK;
    unsigned rounds_left = repeat;
    start_clock(work);
    for (; rounds_left > 0 && status == CLEAVE_OK; rounds_left--) {
        status = compute(work->runtime, user);
        interrupt_yield();
        progress_advance(1);
    }
    stop_clock(work);
    if (work->node) {
        member_describe(work->node); // which brings the tally up to date
    }
    progress_advance(rounds_left);
    return status;
}

typedef struct submission {
    submit_fn *submit;
    const void *desc;
} submission;

static cleave_status submit_and_wait(cleave_runtime *runtime, void *user) {
    const submission *given = user;
    cleave_task *task = NULL;
    cleave_status status = given->submit(runtime, given->desc, &task);
    if (status == CLEAVE_OK) {
        status = progress_wait(task);
    }
    cleave_task_release(task);
    return status;
}

cleave_status workload_compute(workload *work, submit_fn *submit, const void *desc) {
    if (rehearsed) {
        return rehearsed->compute(rehearsed->user, work, submit, desc);
    }
    return workload_repeat(work, submit_and_wait, &(submission){submit, desc});
}

bool workload_repeats(void) {
    return repeat > 1;
}

void workload_skip(void) {
    durable_skip();
    progress_advance(repeat);
}

void workload_reject(workload *work) {
    work->has_rejected = true;
}

cleave_status workload_write(workload *work, const char *path, const cleave_image *image) {
    if (rehearsed) {
        return CLEAVE_CANCELLED;
    }
    interrupt_hold();
    cleave_status status = cleave_image_write(work->runtime, path, image);
    interrupt_release();
    return status;
}
