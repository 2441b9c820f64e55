// A kernel's arguments, as the command line spells them.
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <cleave/runtime.h>

// One of OpenCL's scalar or vector types.
typedef struct opencl_type {
    const struct scalar *scalar; // null for none
    unsigned lanes;
} opencl_type;

typedef enum argument_role { ROLE_VALUE, ROLE_LOCAL, ROLE_INPUT, ROLE_OUTPUT } argument_role;

typedef struct argument {
    const char *word;
    argument_role role;
    opencl_type type; // if the word names one
    const char *path;
    size_t size;              // of a value, local memory or a row; 0 for a whole file or bare value
    uint32_t indices_per_row; // of a file
    size_t element_size;      // of the parameter, where that is known
    unsigned char value[16 * sizeof(double)];
} argument;

// These explain a failure with cleave_fail().
cleave_status argument_parse(cleave_runtime *runtime, const char *word, argument *parsed);

// Also gives a bare value its type. `param` is all zero if nothing is known of it.
cleave_status argument_match(cleave_runtime *runtime, argument *given,
                             const cleave_opencl_param *param);

// The path in a word that starts with `prefix`, which is "in:" or "out:". Otherwise null.
const char *argument_path(const char *word, const char *prefix);

#endif
