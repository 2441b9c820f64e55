// A kernel is named code: a C function, OpenCL C, or both. cleave_add_kernels() in CMake makes
// both from one portable source; see <cleave/portable.h>.
#ifndef CLEAVE_KERNEL_H
#define CLEAVE_KERNEL_H

#include <cleave/args.h>
#include <cleave/base.h>
#include <cleave/device.h>
#include <cleave/portable/random.h>
#include <cleave/portable/rows.h>

// What a C kernel is asked to do: indices `begin` to `end` of a task's `count`. In a task with a
// reduction that is always exactly one block.
typedef struct cleave_piece {
    size_t begin, end, count;
    unsigned worker; // below the host's `units`; no two pieces with the same number run at once
    // For each argument: the value, the scratch memory, the whole buffer, row 0 of the slice (so
    // the task's own indices apply), or this block's partial.
    void *args[CLEAVE_MAX_ARGS];
    cleave_rows rows[CLEAVE_MAX_ARGS]; // slices only
    const char **why;                  // a kernel that fails may point it at a reason that lasts
    cleave_task *task;                 // for the function below alone
} cleave_piece;

// Whether the task has failed or been cancelled. It is one load, so a kernel with long indices can
// ask often, and then return CLEAVE_CANCELLED at once. Any thread may ask while the kernel runs.
CLEAVE_API bool cleave_piece_is_stopped(const cleave_piece *piece);

// The row of `index` in slice `arg`. Within the halo, `index` may lie beyond the task's ends.
static inline void *cleave_piece_row(const cleave_piece *piece, unsigned arg, ptrdiff_t index) {
    return (char *)piece->args[arg] + cleave_row_offset(piece->rows[arg], index);
}

// Anything but CLEAVE_OK fails the task with that status.
typedef cleave_status cleave_host_fn(const cleave_piece *piece);

// Work sizes of a plain OpenCL kernel. The task's indices run along the last dimension.
typedef struct cleave_work {
    unsigned dimensions; // 1 (default) to 3
    size_t global[3];    // the last defaults to the piece's indices, and must if the task is cut
    size_t local[3];     // default: the driver's choice
} cleave_work;

// What `configure` sees and sets, for one piece on one device.
typedef struct cleave_launch {
    const cleave_device_info *device; // without its note
    size_t begin, end, count;
    size_t block;                  // indices in a block: partial i / block belongs to index i
    void *values[CLEAVE_MAX_ARGS]; // this launch's copy of each value, to read or change
    size_t sizes[CLEAVE_MAX_ARGS]; // bytes of each scratch and local argument, to change
    cleave_work work;              // the task's, to change; a piece's global offset is `begin`
} cleave_launch;

typedef enum cleave_isa {
    CLEAVE_ISA_BEST,
    CLEAVE_ISA_BASELINE, // SSE2 on x86-64, NEON on arm64
    CLEAVE_ISA_NEON,     // on 32-bit ARM
    CLEAVE_ISA_AVX2,
    CLEAVE_ISA_AVX512,
    CLEAVE_ISA_END,
} cleave_isa;

// What the generator knows of a portable kernel. It lives in static storage.
typedef struct cleave_param {
    const char *name;
    cleave_arg_kind kind; // VALUE, REDUCTION, or SLICE for any other memory
    cleave_mode mode;
    size_t size, alignment; // of a value or an element
} cleave_param;

typedef struct cleave_portable {
    cleave_host_fn *host[CLEAVE_ISA_END];
    const cleave_param *params;
    unsigned param_count;
    const char *hash; // SHA-256 of the source, which includes the parameters
} cleave_portable;

// The runtime copies a kernel when it first sees it, strings included.
typedef struct cleave_kernel {
    const char *name;     // for OpenCL, that of the __kernel function
    uint32_t version;     // of plain C code, which stays on its node unless this is above 0
    cleave_host_fn *host; // plain C
    const char *opencl;   // plain OpenCL C source
    const char *options;  // for the OpenCL compiler

    // Runs before each piece, on the worker that got it. Anything but CLEAVE_OK fails the task.
    cleave_status (*configure)(cleave_launch *launch);

    // For indices of uneven cost: where to cut `range`, which has no device, so that the part from
    // there to its end has `share` of the cost. It is asked when a node lends, and must be quick.
    // One block's time then says nothing of the next, so host workers take them one by one.
    size_t (*cut)(const cleave_launch *range, double share);

    // Plain OpenCL runs uncut unless this is set. It gets its buffers from byte 0, whatever the
    // slice, a reduction as the array of all partials, and a piece as a global offset.
    bool cuttable;
    bool fp64;  // the OpenCL code needs doubles
    bool int64; // or 64-bit integers
    bool exact; // host and OpenCL code give the same bits wherever arithmetic follows IEEE 754
    // Its cost may change many times over with the index or the values. So on a GPU that draws the
    // screen, one task's times are never trusted for the next.
    bool uneven;

    const cleave_portable *portable; // set by the generator
} cleave_kernel;

// Whether another process could tell that it has the same kernel.
static inline bool cleave_kernel_can_travel(const cleave_kernel *kernel) {
    return kernel->portable || !kernel->host || kernel->version > 0;
}

// Tasks never wait for a compiler while another device can run them. This does wait, until `kernel`
// is built on every chosen OpenCL device that can build it, and fails if no device can run it.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_prepare(cleave_runtime *runtime,
                                                       const cleave_kernel *kernel);

// A parameter of a plain OpenCL kernel. Drivers before OpenCL 1.2 tell nothing, and leave it zero.
typedef struct cleave_opencl_param {
    cleave_arg_kind kind; // VALUE, LOCAL, or WHOLE for any buffer
    bool read_only;       // it points to const or __constant
    char type[64];        // as in "uint" or "float4*"
    char name[64];
} cleave_opencl_param;

// As cleave_prepare(), and then lists the parameters. `*count` may be more than the array holds.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_inspect(cleave_runtime *runtime,
                                                       const cleave_kernel *kernel,
                                                       cleave_opencl_param params[CLEAVE_MAX_ARGS],
                                                       unsigned *count);

// Frees the runtime's copy of `kernel`, with its programs and timings. CLEAVE_BUSY means that it is
// being built, or that a task or a task's handle still has it.
CLEAVE_API cleave_status cleave_forget(cleave_runtime *runtime, const cleave_kernel *kernel);

#endif
