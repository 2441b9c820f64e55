// Every built-in kernel, and the portable header, must compile for the least that a phone's driver
// may offer: OpenCL C 1.1 in the embedded profile, with 32-bit addresses. Clang is that compiler.
#include "support/rig.h"

#include "twins.cl.h"

#include <cleave/kernels.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// The embedded profile's minima, in bytes.
enum { ARGUMENT_BYTES = 256, CONSTANT_BYTES = 1024, LOCAL_BYTES = 1024 };

typedef struct findings {
    bool compiles, has_int64, has_fp64;
    size_t constant_bytes, local_bytes;
    char first_error[256];
} findings;

// Of a variable's type in LLVM's notation, such as "[256 x <2 x i32>]". Structs count as too large.
static size_t size_of_type(const char *type) {
    size_t count = 1;
    for (char *rest = NULL; (type[0] == '[' || type[0] == '<') && isdigit(type[1]);
         type = rest + strlen(" x ")) {
        count *= strtoul(type + 1, &rest, 10);
    }
    return count * (*type == 'i'   ? strtoul(type + 1, NULL, 10) / 8
                    : *type == 'f' ? sizeof(float)
                    : *type == 'd' ? sizeof(double)
                                   : CONSTANT_BYTES + 1);
}

static size_t size_declared(const char *line, const char *declaration) {
    const char *at = line[0] == '@' ? strstr(line, declaration) : NULL;
    return at ? size_of_type(at + strlen(declaration)) : 0;
}

static void read_line(findings *found, char *line) {
    if (strstr(line, "error: ") && !found->first_error[0]) {
        snprintf(found->first_error, sizeof found->first_error, "%s", line);
    }
    if (line[0] != '@' && line[0] != ' ' && line[0] != '%' && line[0] != 'd') {
        return; // not a variable, an instruction, a type or a function
    }
    // On any target Clang has an i64 for a struct's size, a branch's counter and a lane's number.
    if (strstr(line, "@llvm.mem") || strstr(line, " zext i1 ")) {
        return;
    }
    if (strstr(line, " insertelement ") || strstr(line, " extractelement ")) {
        *strrchr(line, ',') = '\0';
    }
    found->has_int64 |= strstr(line, " i64") || strstr(line, "(i64");
    found->has_fp64 |= strstr(line, " double") || strstr(line, "(double");
    found->constant_bytes += size_declared(line, "addrspace(2) constant ");
    const size_t local_bytes = size_declared(line, "addrspace(3) global "); // of one kernel
    found->local_bytes = local_bytes > found->local_bytes ? local_bytes : found->local_bytes;
}

// Warnings are errors, since one of them is for a constant that lacks its F.
static findings compile(const char *source, const char *options, bool fp64, bool int64) {
    char path[] = TEST_CACHE_DIR "/embedded-XXXXXX";
    const int fd = mkstemp(path);
    cr_assert(fd >= 0 && dprintf(fd, "%s", source) > 0 && close(fd) == 0);
    cr_assert(setenv("SOURCE", path, 1) == 0 && setenv("CLANG", TEST_CLANG, 1) == 0);
    char command[1024];
    snprintf(command, sizeof command,
             "\"$CLANG\" -x cl -cl-std=CL1.1 -target spir -D__EMBEDDED_PROFILE__=1 -Werror "
             "-pedantic -O0 -S -emit-llvm -o - -Xclang -cl-ext=-all%s %s %s \"$SOURCE\" 2>&1",
             fp64 ? ",+cl_khr_fp64" : "", int64 ? "-Dcles_khr_int64" : "", options);
    FILE *output = popen(command, "r");
    cr_assert_not_null(output);
    findings found = {0};
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, output) > 0;) {
        read_line(&found, line);
    }
    free(line);
    found.compiles = pclose(output) == 0;
    unlink(path);
    return found;
}

// Null if the source is fit. A device with doubles has 64-bit integers too.
static const char *fault_in(const findings *found, bool fp64, bool int64) {
    return !found->compiles                                   ? found->first_error
           : found->has_fp64 && !fp64                         ? "it uses doubles"
           : found->has_int64 && !int64 && !fp64              ? "it uses 64-bit integers"
           : found->constant_bytes > CONSTANT_BYTES           ? "it has too much constant memory"
           : found->local_bytes > (size_t)LOCAL_BYTES << fp64 ? "it has too much local memory"
                                                              : NULL;
}

// The spy notes the options, and then fails the build, which is not needed.
static void check_as_built(const cleave_kernel *kernel, unsigned cpu_lanes) {
    const spy_disguise disguise = {"OpenCL 1.1", "cl_khr_fp64 cles_khr_int64", cpu_lanes,
                                   .embedded = true};
    test_rig *rig = rig_create("oclgrind");
    rig->spy->disguise = &disguise;
    rig->spy->failing_function = "clBuildProgram";
    assert_ok(rig, rig_start(rig, NULL));
    assert_status(rig, cleave_prepare(rig->runtime, kernel), CLEAVE_BUILD_FAILED);
    const char *options = rig->spy->options;
    cr_assert(strncmp(options, "-w ", 3) == 0, "%s", options);
    const findings found = compile(kernel->opencl, options + 3, kernel->fp64, kernel->int64);
    const char *fault = fault_in(&found, kernel->fp64, kernel->int64);
    cr_expect_null(fault, "%s, with %s: %s", kernel->name, options, fault);
    rig->spy->refused = NULL; // it has no log of a build that it never saw
    rig_close(rig);
}

static void check_every_form(const cleave_kernel *kernel) {
    static const unsigned cpu_lanes[] = {0, 4, 8, 16};
    for (size_t i = 0; i < COUNT_OF(cpu_lanes); i++) {
        check_as_built(kernel, cpu_lanes[i]);
    }
}

Test(embedded, every_built_in_kernel_compiles) {
    const char *checked = NULL; // kernels of one source are neighbours
    for (const cleave_kernel *const *kernel = cleave_builtin_kernels(); *kernel; kernel++) {
        if ((*kernel)->opencl && (*kernel)->opencl != checked) {
            check_every_form(*kernel);
        }
        checked = (*kernel)->opencl;
    }
}

Test(embedded, random_numbers_reductions_and_halos_compile) {
    check_every_form(&twins_draw);
}

Test(embedded, only_mandelbrot_in_double_and_orbits_ask_for_64_bits) {
    for (const cleave_kernel *const *kernel = cleave_builtin_kernels(); *kernel; kernel++) {
        const bool may = strcmp((*kernel)->name, "mandelbrot_f64_count") == 0 ||
                         strcmp((*kernel)->name, "orbits_fly") == 0;
        cr_expect(may || !((*kernel)->fp64 || (*kernel)->int64), "%s", (*kernel)->name);
    }
}

// Each is taken to be padded to the 16 bytes that the widest needs. Memory comes with a layout.
Test(embedded, the_arguments_of_every_built_in_kernel_fit) {
    for (const cleave_kernel *const *kernel = cleave_builtin_kernels(); *kernel; kernel++) {
        const cleave_portable *portable = (*kernel)->portable;
        size_t bytes = 16;
        for (unsigned i = 0; portable && i < portable->param_count; i++) {
            const cleave_param *param = &portable->params[i];
            bytes += param->kind == CLEAVE_ARG_VALUE ? (param->size + 15) / 16 * 16 : 32;
        }
        cr_expect_leq(bytes, ARGUMENT_BYTES, "%s", (*kernel)->name);
    }
}

Test(embedded, the_check_rejects_what_such_a_driver_may_lack) {
#define KERNEL(body) "__kernel void k(__global int *x) { " body " }\n"
    static const char *const cases[][2] = {
        {KERNEL("*x = *x * 0.1F;"), NULL},
        {KERNEL("*x = *x * 0.1;"), "double"},
        {KERNEL("double d = *x; *x = d;"), "double"},
        {KERNEL("*x = (long)*x * *x >> 32;"), "64-bit"},
        {KERNEL("*x = convert_ulong2(vload2(0, x)).y;"), "64-bit"},
        {KERNEL("*x = popcount(*x);"), "popcount"},
        {KERNEL("printf(\"%d\", *x);"), "printf"},
        {"static int f(void) { return 1; }\n" KERNEL("*x = f();"), "static"},
        {"#define F(...) __VA_ARGS__\n" KERNEL("*x = F(1);"), "variadic"},
        {"__constant int t[2] = {1, 2};\n" KERNEL("*x = t[*x];"), NULL},
        {"__constant int t[257] = {0};\n" KERNEL("*x = t[*x];"), "constant memory"},
        {KERNEL("__local int2 t[129]; *x = t[*x].x;"), "local memory"},
    };
    rig_close(rig_create("oclgrind")); // which makes the folder
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const findings found = compile(cases[i][0], "", false, false);
        const char *fault = fault_in(&found, false, false);
        cr_expect(cases[i][1] ? fault && strstr(fault, cases[i][1]) : !fault, "%s: %s", cases[i][0],
                  fault ? fault : "passed");
    }
}
