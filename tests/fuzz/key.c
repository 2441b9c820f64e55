// The three kinds of key file, of which a file is at most one.
#include "harness.h"

#include <cleave/node.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cleave_runtime *runtime = fuzz_runtime();
    const char *path = fuzz_file(data, size);
    int kinds = fuzz_is_accepted(cleave_group_load(runtime, path, &(cleave_group){0}));
    kinds += fuzz_is_accepted(cleave_signing_key_load(runtime, path, &(cleave_signing_key){0}));
    kinds += fuzz_is_accepted(cleave_signer_load(runtime, path, &(cleave_signer){0}));
    fuzz_require(kinds <= 1, "one kind of key");
    return 0;
}
