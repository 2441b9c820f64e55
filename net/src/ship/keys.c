// Signing keys and signers, as files and as text.
#include "ship/shipment.h"
#include "system/crypto.h"
#include "system/keyfile.h"
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DIGITS = CLEAVE_SIGNER_TEXT_SIZE - 1 };

static const clv_key_kind secret_file = {"cleave-secret-key", "secret key file"};
static const clv_key_kind public_file = {"cleave-public-key", "public key file"};

cleave_status cleave_signing_key_load(cleave_runtime *runtime, const char *path,
                                      cleave_signing_key *key) {
    if (!path || !key) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`%s` is null", path ? "key" : "path");
    }
    return clv_key_load(runtime, &secret_file, path, key->secret);
}

cleave_status cleave_signer_of(cleave_runtime *runtime, const cleave_signing_key *key,
                               cleave_signer *signer) {
    if (!key || !signer) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`%s` is null", key ? "signer" : "key");
    }
    clv_crypto_start();
    return clv_signer_of(key, signer)
               ? CLEAVE_OK
               : cleave_fail(runtime, CLEAVE_SYSTEM, "OpenSSL cannot make an Ed25519 key");
}

static cleave_status publish(cleave_runtime *runtime, const char *path, cleave_signer *signer) {
    char public_path[PATH_MAX + sizeof ".pub"];
    snprintf(public_path, sizeof public_path, "%s.pub", path);
    cleave_signing_key key;
    cleave_status status = cleave_signing_key_load(runtime, path, &key);
    status = status ? status : cleave_signer_of(runtime, &key, signer);
    OPENSSL_cleanse(&key, sizeof key);
    return status ? status : clv_key_save(runtime, &public_file, public_path, signer->key);
}

cleave_status cleave_signing_key_create(cleave_runtime *runtime, const char *path,
                                        cleave_signer *signer) {
    cleave_status status = clv_key_create(runtime, &secret_file, path);
    if (!status && (status = publish(runtime, path, signer ? signer : &(cleave_signer){{0}}))) {
        unlink(path);
    }
    return status;
}

cleave_status cleave_signer_load(cleave_runtime *runtime, const char *text_or_path,
                                 cleave_signer *signer) {
    if (!text_or_path || !signer) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`%s` is null",
                           signer ? "text_or_path" : "signer");
    }
    const size_t digits = strspn(text_or_path, CLV_KEY_DIGITS);
    if (digits > 0 && !text_or_path[digits] && (digits == DIGITS || access(text_or_path, F_OK))) {
        return clv_key_parse(text_or_path, signer->key)
                   ? CLEAVE_OK
                   : cleave_fail(runtime, CLEAVE_INVALID,
                                 "%s is no file, and has %zu digits where a public key has %d",
                                 text_or_path, digits, DIGITS);
    }
    cleave_signing_key mistaken;
    if (cleave_signing_key_load(runtime, text_or_path, &mistaken) == CLEAVE_OK) {
        OPENSSL_cleanse(&mistaken, sizeof mistaken);
        return cleave_fail(
            runtime, CLEAVE_BAD_FILE,
            "%s is a secret key, which stays with its owner; its public key is %s.pub",
            text_or_path, text_or_path);
    }
    return clv_key_load(runtime, &public_file, text_or_path, signer->key);
}

void cleave_signer_format(const cleave_signer *signer, char text[CLEAVE_SIGNER_TEXT_SIZE]) {
    clv_key_format(signer->key, text);
}
