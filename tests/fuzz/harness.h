// What the fuzzers of file parsers share.
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <cleave/cleave.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

cleave_runtime *fuzz_runtime(void);

// The path of a file that holds the bytes, until the next call.
const char *fuzz_file(const uint8_t *data, size_t size);

// Whether the input was taken. Aborts unless that or CLEAVE_BAD_FILE is the status.
bool fuzz_is_accepted(cleave_status status);

void fuzz_require(bool holds, const char *what);

#endif
