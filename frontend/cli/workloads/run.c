// cleave run
#include "base/console.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "harness/workload.h"
#include "options/command.h"
#include "session/signing.h"
#include "workloads/arguments.h"
#include "workloads/source.h"

#include <cleave/buffer.h>
#include <cleave/image.h>
#include <cleave/task.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// What a piece's launch would report otherwise than one launch of the whole range.
#define WHOLE_RANGE_MACROS                                                                         \
    "#define get_global_size(d) ((size_t)((d) == 0 ? %uU : 1U))\n"                                 \
    "#define get_num_groups(d) (get_global_size(d) / get_local_size(d))\n"                         \
    "#define get_group_id(d) (get_global_id(d) / get_local_size(d))\n"                             \
    "#define get_global_offset(d) ((size_t)0)\n"                                                   \
    "#define get_global_linear_id() get_global_id(0)\n"

static struct {
    unsigned count, local;
    const char *build_options;
    bool cut;
} settings;

static const option options[] = {
    {"--count", "N", "Run the indices from 0 to N - 1", parse_count, .target = &settings.count,
     .min = 1, .max = UINT32_MAX, .alias = "-n"},
    {"--local", "N", "Indices in a work-group, for a kernel that uses those", parse_count,
     .target = &settings.local, .min = 1, .max = 1 << 16},
    {"--cut", NULL, "Cut the range although the source uses its size, groups or atomics",
     .target = &settings.cut},
    {"--build-options", "TEXT", "For the OpenCL compiler, such as '-D STEPS=100'", parse_text,
     .target = &settings.build_options},
    SIGN_ROW,
    TRUST_ROW,
    {0},
};

typedef struct launch {
    const char *path;
    const char *const *words;
    size_t word_count;
    cleave_kernel kernel;
    argument args[CLEAVE_MAX_ARGS];
    cleave_task_desc task;
    char *no_device; // why this node cannot run the kernel, if it cannot
    bool is_misused;
} launch;

static cleave_status complain_of_count(cleave_runtime *runtime, const launch *self,
                                       const cleave_opencl_param *params, unsigned count) {
    cleave_fail(runtime, CLEAVE_INVALID, "%s takes %u argument%s, but is given %zu",
                self->kernel.name, count, count == 1 ? "" : "s", self->word_count);
    for (unsigned i = 0; i < MIN(count, CLEAVE_MAX_ARGS) && params[i].kind; i++) {
        cleave_fail(runtime, CLEAVE_INVALID, "%s%s %s %s", cleave_last_error(runtime),
                    i ? "," : "; they are", params[i].type, params[i].name);
    }
    return CLEAVE_INVALID;
}

// Without a device the arguments go unchecked, until the runtime of another node checks them.
static cleave_status build_and_match(cleave_runtime *runtime, launch *self) {
    cleave_opencl_param params[CLEAVE_MAX_ARGS] = {0};
    unsigned count = (unsigned)self->word_count;
    cleave_status status = cleave_inspect(runtime, &self->kernel, params, &count);
    if (status == CLEAVE_NO_DEVICE && self->kernel.cuttable) {
        self->no_device = format_text("%s", cleave_last_error(runtime));
        status = CLEAVE_OK;
    }
    if (status == CLEAVE_OK && count != self->word_count) {
        return complain_of_count(runtime, self, params, count);
    }
    for (size_t i = 0; i < count && status == CLEAVE_OK; i++) {
        status = argument_match(runtime, &self->args[i], &params[i]);
    }
    return status;
}

static uint64_t size_of_rows(const argument *file) {
    return howmany((uint64_t)settings.count, file->indices_per_row) * file->size;
}

// With null `bytes`, it is zeroed.
static cleave_status fill(cleave_buffer *buffer, const void *bytes) {
    void *data = NULL;
    cleave_status status = cleave_buffer_acquire(buffer, CLEAVE_ALL, CLEAVE_WRITE, &data);
    if (status != CLEAVE_OK) {
        return status;
    }
    if (bytes) {
        memcpy(data, bytes, cleave_buffer_size(buffer));
    } else {
        memset(data, 0, cleave_buffer_size(buffer));
    }
    return cleave_buffer_release(buffer, CLEAVE_ALL);
}

static cleave_status check_size(cleave_runtime *runtime, const argument *input, size_t size) {
    if (input->size > 0 && size != size_of_rows(input)) {
        return cleave_fail(runtime, CLEAVE_BAD_FILE,
                           "%s has %zu bytes, but '%s' needs %llu for %u indices", input->path,
                           size, input->word, (unsigned long long)size_of_rows(input),
                           settings.count);
    }
    if (size == 0) {
        return cleave_fail(runtime, CLEAVE_BAD_FILE, "%s is empty", input->path);
    }
    if (size % MAX(input->element_size, 1)) {
        return cleave_fail(runtime, CLEAVE_BAD_FILE,
                           "%s has %zu bytes, which is no whole number of %zu-byte elements",
                           input->path, size, input->element_size);
    }
    return CLEAVE_OK;
}

static cleave_status read_input(cleave_runtime *runtime, const argument *input,
                                cleave_buffer **buffer) {
    size_t size = 0;
    char *bytes = read_whole_file(input->path, &size);
    if (!bytes) {
        return cleave_fail(runtime, CLEAVE_SYSTEM, "%s: cannot read: %s", input->path,
                           strerror(errno));
    }
    cleave_status status = check_size(runtime, input, size);
    status = status ? status : cleave_buffer_create(runtime, size, buffer);
    status = status ? status : fill(*buffer, bytes);
    free(bytes);
    return status;
}

// An output is read too, so that bytes which the kernel leaves alone are zero on every device.
static cleave_status make_arg(cleave_runtime *runtime, const argument *given, cleave_arg *arg) {
    if (!given->path) {
        *arg = given->role == ROLE_LOCAL
                   ? cleave_local(given->size)
                   : cleave_arg_of_size(CLEAVE_ARG_VALUE, given->value, given->size);
        return CLEAVE_OK;
    }
    const bool is_input = given->role == ROLE_INPUT;
    cleave_buffer *buffer = NULL;
    cleave_status status =
        is_input
            ? read_input(runtime, given, &buffer)
            : cleave_buffer_create(runtime, (size_t)MIN(size_of_rows(given), SIZE_MAX), &buffer);
    const cleave_slice rows = {.length = given->size, .indices_per_row = given->indices_per_row};
    *arg = given->size == 0
               ? cleave_in(buffer)
               : cleave_sliced(buffer, is_input ? CLEAVE_READ : CLEAVE_READ_WRITE, rows);
    return status;
}

static cleave_status prepare(cleave_runtime *runtime, void *user) {
    launch *self = user;
    cleave_status status = signing_load(runtime);
    for (size_t i = 0; i < self->word_count && status == CLEAVE_OK; i++) {
        status = argument_parse(runtime, self->words[i], &self->args[i]);
    }
    status = status ? status : build_and_match(runtime, self);
    self->is_misused = status == CLEAVE_INVALID;
    for (size_t i = 0; i < self->word_count && status == CLEAVE_OK; i++) {
        status = make_arg(runtime, &self->args[i], &self->task.args[i]);
    }
    return status;
}

static cleave_status submit(cleave_runtime *runtime, const void *desc, cleave_task **task) {
    const launch *self = desc;
    cleave_status status = CLEAVE_OK;
    for (size_t i = 0; i < self->word_count && workload_repeats() && status == CLEAVE_OK; i++) {
        if (self->args[i].role == ROLE_OUTPUT) {
            status = fill(self->task.args[i].buffer, NULL);
        }
    }
    return status ? status : cleave_submit(runtime, &self->task, task);
}

static cleave_status write_output(cleave_runtime *runtime, const char *path, cleave_buffer *buffer,
                                  json_t *written) {
    void *data = NULL;
    cleave_status status = cleave_buffer_acquire(buffer, CLEAVE_ALL, CLEAVE_READ, &data);
    if (status != CLEAVE_OK) {
        return status;
    }
    const size_t size = cleave_buffer_size(buffer);
    interrupt_hold();
    status = cleave_file_write(runtime, path, data, size);
    interrupt_release();
    cleave_buffer_release(buffer, CLEAVE_ALL);
    json_array_append_new(
        written, json_pack("{s:o, s:I}", "output", json_foreign(path), "bytes", (json_int_t)size));
    if (status == CLEAVE_OK && !wants_json) {
        say("%s: %zu bytes", path, size);
    }
    return status;
}

static bool compute(workload *work, json_t *result, void *user) {
    launch *self = user;
    if (self->no_device) {
        complain("%s%s", self->no_device, work->node ? "; leaving it to the other nodes" : "");
        if (!work->node) {
            return false;
        }
    }
    self->task.durable = durable_id();
    self->task.lend_only = self->no_device != NULL;
    cleave_status status = workload_compute(work, submit, self);
    json_t *written = json_array();
    for (size_t i = 0; i < self->word_count && status == CLEAVE_OK; i++) {
        if (self->args[i].role == ROLE_OUTPUT) {
            status =
                write_output(work->runtime, self->args[i].path, self->task.args[i].buffer, written);
        }
    }
    if (status == CLEAVE_OK) {
        json_object_update_new(result, json_pack("{s:o, s:I, s:b, s:O}", "kernel",
                                                 json_foreign(self->kernel.name), "count",
                                                 (json_int_t)settings.count, "cuttable",
                                                 self->kernel.cuttable, "outputs", written));
    }
    json_decref(written);
    return engine_check(work->runtime, status);
}

// Returns how many it has found.
static size_t find_paths(const launch *self, const char *prefix, const char **paths) {
    size_t count = 0;
    for (size_t i = 0; i < self->word_count; i++) {
        count += (paths[count] = argument_path(self->words[i], prefix)) != NULL;
    }
    return count;
}

static int run_kernel(launch *self, const source *code) {
    const char *outputs[CLEAVE_MAX_ARGS];
    const size_t output_count = find_paths(self, "out:", outputs);
    // The key is not among the inputs, of which a durable run keeps checksums.
    if (signing.sign &&
        !outputs_are_distinct((path_list){&signing.sign, 1}, (path_list){outputs, output_count})) {
        return EXIT_USAGE;
    }
    const char **inputs = allocate((code->path_count + CLEAVE_MAX_ARGS) * sizeof *inputs);
    memcpy(inputs, code->paths, code->path_count * sizeof *inputs);
    const size_t input_count =
        code->path_count + find_paths(self, "in:", inputs + code->path_count);
    self->task = (cleave_task_desc){
        .kernel = &self->kernel, .count = settings.count, .work = {.local = {settings.local}}};
    int status = workload_run(&(workload_desc){
        .name = "run",
        .kernels = (const char *[]){self->kernel.name, NULL},
        .computations = 1,
        .inputs = {inputs, input_count},
        .outputs = {outputs, output_count},
        .prepare = prepare,
        .always_prepares = true,
        .run = compute,
        .user = self,
    });
    free(inputs);
    free(self->no_device);
    return self->is_misused ? EXIT_USAGE : status;
}

static int run_source(launch *self, source *code) {
    if (settings.build_options) {
        source_note_options(code, settings.build_options);
    }
    if (code->spans_group && !settings.local) {
        complain("%s uses work-groups (%s), so it needs their size: --local N", self->path,
                 code->spans_group);
        return EXIT_USAGE;
    }
    const char *spanning = code->spans_range ? code->spans_range : code->spans_group;
    if (spanning && !settings.cut) {
        complain("%s uses %s, so it runs uncut, on one device of this machine. If each index "
                 "keeps to its own rows of the files, add --cut",
                 self->path, spanning);
    }
    char *text = spanning && settings.cut
                     ? format_text(WHOLE_RANGE_MACROS "%s", settings.count, code->text)
                     : NULL;
    self->kernel.opencl = text ? text : code->text;
    self->kernel.cuttable = !spanning || settings.cut;
    int status = run_kernel(self, code);
    free(text);
    return status;
}

static int run(const char *const *operands, size_t count) {
    if (!settings.count) {
        complain("run needs --count N");
        return EXIT_USAGE;
    }
    if (settings.local && settings.count % settings.local) {
        complain("--count: %u is not a multiple of --local, %u", settings.count, settings.local);
        return EXIT_USAGE;
    }
    launch self = {
        .path = operands[0],
        .words = operands + 2,
        .word_count = count - 2,
        .kernel = {.name = operands[1], .options = settings.build_options, .uneven = true},
    };
    source code;
    int status = source_load(self.path, &code) ? run_source(&self, &code) : EXIT_FAILURE;
    source_free(&code);
    return status;
}

const command run_command = {
    .name = "run",
    .synopsis = "FILE.cl KERNEL --count N ARG... [OPTION...]",
    .summary = "Run your own OpenCL kernel",
    .details = "There is an ARG for each of the kernel's parameters, up to 16:\n"
               "  2.5, float:2.5, int2:3,4   a value; a bare one takes its parameter's type\n"
               "  in:FILE                    a file, of which any index may read any byte\n"
               "  in:SIZE:FILE               a file of SIZE an index; each reads only its own\n"
               "  out:SIZE:FILE              likewise, for each index to write\n"
               "  local:SIZE                 __local memory\n"
               "A SIZE is bytes, a type or several: 12, float, 3xfloat. In a file, SIZE/N is for\n"
               "every N indices. Other nodes take part if they --trust the key of --sign.\n",
    .examples = "run saxpy.cl saxpy -n 1000000 2.5 in:float:x.bin in:float:y.bin out:float:z.bin\n"
                "run pi.cl pi -n 65536 7 100000 out:uint:hits.bin --group lab.key --discover "
                "--sign me.key\n",
    .options = {options, WORKLOAD_OPTIONS},
    .min_operands = 2,
    .max_operands = 2 + CLEAVE_MAX_ARGS,
    .run = run,
};
