// cleave key, and the options that use its keys.
#include "session/signing.h"

#include "base/console.h"
#include "options/command.h"
#include "session/engine.h"
#include "session/new_key.h"

#include <stdlib.h>
#include <string.h>

signing_choices signing;

static struct {
    cleave_signing_key key;
    bool signs;
    cleave_signer signers[sizeof signing.trust.items / sizeof *signing.trust.items];
    size_t signer_count;
} loaded;

cleave_status signing_load(cleave_runtime *runtime) {
    cleave_status status =
        signing.sign ? cleave_signing_key_load(runtime, signing.sign, &loaded.key) : CLEAVE_OK;
    for (size_t i = 0; i < signing.trust.count && status == CLEAVE_OK; i++) {
        status = cleave_signer_load(runtime, signing.trust.items[i], &loaded.signers[i]);
    }
    loaded.signs = signing.sign && status == CLEAVE_OK;
    loaded.signer_count = status == CLEAVE_OK ? signing.trust.count : 0;
    return status;
}

void signing_fill(cleave_node_desc *desc) {
    desc->sign = loaded.signs ? &loaded.key : NULL;
    desc->trust = loaded.signers;
    desc->trust_count = loaded.signer_count;
}

static cleave_status create_key(cleave_runtime *runtime, const char *path) {
    cleave_signer signer;
    const cleave_status status = cleave_signing_key_create(runtime, path, &signer);
    if (status == CLEAVE_OK) {
        char text[CLEAVE_SIGNER_TEXT_SIZE];
        cleave_signer_format(&signer, text);
        complain("keep %s secret, for --sign. Its public key, for --trust, is in %s.pub", path,
                 path);
        say("%s", text);
    }
    return status;
}

static int run(const char *const *operands, size_t count) {
    (void)count;
    return run_new_key(operands, create_key);
}

const command key_command = {
    .name = "key",
    .synopsis = "new FILE",
    .summary = "Make a key for signing kernels",
    .details = "Writes the secret key to FILE and the public key to FILE.pub, and prints the\n"
               "latter. Nothing is overwritten. A node that trusts the public key runs whatever\n"
               "code the secret one signs.\n",
    .examples = "key new me.key\n",
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
