// The signature is of the very bytes that travel, so nothing reads them before it has been checked.
#include "ship/shipment.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define PURPOSE "cleave-kernel 1"

enum {
    SIGNATURE_SIZE = 64,
    COMPRESSION_LEVEL = 6, // higher ones would hold up the node's thread
    LARGEST_CONTENTS = CLEAVE_MAX_SHIPPED_SOURCE + (64 << 10), // with the name and options
};

typedef struct statement {
    char purpose[sizeof PURPOSE];
    uint8_t digest[SHA256_DIGEST_LENGTH];
} statement;

typedef struct sealed {
    Clv__Shipment shipment;
    cleave_signer signer;
    uint8_t signature[SIGNATURE_SIZE];
    uint8_t contents[];
} sealed;

static bool state(ProtobufCBinaryData contents, statement *stated) {
    memcpy(stated->purpose, PURPOSE, sizeof PURPOSE);
    return SHA256(contents.data, contents.len, stated->digest);
}

static EVP_PKEY *secret_key(const cleave_signing_key *key) {
    return EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, key->secret, sizeof key->secret);
}

bool clv_signer_of(const cleave_signing_key *key, cleave_signer *signer) {
    EVP_PKEY *pair = secret_key(key);
    const bool derived =
        pair && EVP_PKEY_get_raw_public_key(pair, signer->key, &(size_t){sizeof signer->key}) == 1;
    EVP_PKEY_free(pair);
    return derived;
}

static bool sign(sealed *made, const cleave_signing_key *key) {
    EVP_PKEY *pair = secret_key(key);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    statement stated;
    const bool is_signed =
        pair && context && state(made->shipment.contents, &stated) &&
        EVP_PKEY_get_raw_public_key(pair, made->signer.key, &(size_t){sizeof made->signer}) == 1 &&
        EVP_DigestSignInit(context, NULL, NULL, NULL, pair) == 1 &&
        EVP_DigestSign(context, made->signature, &(size_t){SIGNATURE_SIZE}, (uint8_t *)&stated,
                       sizeof stated) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(pair);
    made->shipment.signer = (ProtobufCBinaryData){sizeof made->signer, made->signer.key};
    made->shipment.signature = (ProtobufCBinaryData){SIGNATURE_SIZE, made->signature};
    return is_signed;
}

static bool is_genuine(const Clv__Shipment *shipment) {
    EVP_PKEY *key = EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, shipment->signer.data,
                                                shipment->signer.len);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    statement stated;
    const bool genuine = key && context && state(shipment->contents, &stated) &&
                         EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) == 1 &&
                         EVP_DigestVerify(context, shipment->signature.data, SIGNATURE_SIZE,
                                          (uint8_t *)&stated, sizeof stated) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    return genuine;
}

static Clv__Shipment *withhold(Clv__Shipment__Withheld why) {
    Clv__Shipment *shipment = malloc(sizeof *shipment);
    if (shipment) {
        clv__shipment__init(shipment);
        shipment->withheld = why;
    }
    return shipment;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): messages have no const, but are only read
#define AS_FIELD(text) ((char *)(uintptr_t)((text) ? (text) : ""))

static sealed *compress(const Clv__ShippedKernel *shipped, size_t size) {
    const size_t bound = ZSTD_compressBound(size);
    uint8_t *plain = malloc(size);
    sealed *made = plain ? malloc(sizeof *made + bound) : NULL;
    const size_t packed =
        made ? ZSTD_compress(made->contents, bound, plain,
                             clv__shipped_kernel__pack(shipped, plain), COMPRESSION_LEVEL)
             : 0;
    free(plain);
    if (!made || ZSTD_isError(packed)) {
        free(made);
        return NULL;
    }
    clv__shipment__init(&made->shipment);
    made->shipment.contents = (ProtobufCBinaryData){packed, made->contents};
    return made;
}

Clv__Shipment *clv_shipment_seal(const cleave_kernel *kernel, const cleave_signing_key *key,
                                 size_t room) {
    if (!key) {
        return withhold(CLV__SHIPMENT__WITHHELD__UNSIGNED);
    }
    Clv__ShippedKernel shipped = CLV__SHIPPED_KERNEL__INIT;
    shipped.name = AS_FIELD(kernel->name);
    shipped.source = AS_FIELD(kernel->opencl);
    shipped.options = AS_FIELD(kernel->options);
    shipped.cuttable = kernel->cuttable;
    shipped.fp64 = kernel->fp64;
    shipped.int64 = kernel->int64;
    shipped.exact = kernel->exact;
    shipped.uneven = kernel->uneven;
    const size_t size = clv__shipped_kernel__get_packed_size(&shipped);
    if (strlen(shipped.source) > CLEAVE_MAX_SHIPPED_SOURCE || size > LARGEST_CONTENTS) {
        return withhold(CLV__SHIPMENT__WITHHELD__TOO_LARGE);
    }
    sealed *made = compress(&shipped, size);
    const bool is_too_large = made && made->shipment.contents.len > room;
    if (!made || is_too_large || !sign(made, key)) {
        free(made);
        return is_too_large ? withhold(CLV__SHIPMENT__WITHHELD__TOO_LARGE) : NULL;
    }
    return &made->shipment;
}

bool clv_shipment_is_sound(const Clv__Shipment *shipment) {
    if (shipment->withheld) {
        return (unsigned)shipment->withheld <= CLV__SHIPMENT__WITHHELD__TOO_LARGE &&
               shipment->contents.len == 0;
    }
    return shipment->contents.len > 0 && shipment->contents.len <= CLEAVE_MAX_SHIPPED_BYTES &&
           shipment->signer.len == sizeof(cleave_signer) &&
           shipment->signature.len == SIGNATURE_SIZE;
}

static bool is_trusted(const Clv__Step *step, clv_trust trust, char *why, size_t why_size) {
    cleave_signer signer;
    memcpy(&signer, step->shipment->signer.data, sizeof signer);
    for (size_t i = 0; i < trust.count; i++) {
        if (memcmp(&trust.signers[i], &signer, sizeof signer) == 0) {
            return true;
        }
    }
    char text[CLEAVE_SIGNER_TEXT_SIZE];
    cleave_signer_format(&signer, text);
    snprintf(why, why_size,
             "it does not trust the signer of the kernel %s; if that key is yours, start the node "
             "with --trust %s",
             step->kernel, text);
    return false;
}

static Clv__ShippedKernel *unpack(ProtobufCBinaryData contents) {
    const unsigned long long size = ZSTD_getFrameContentSize(contents.data, contents.len);
    uint8_t *plain = size > 0 && size <= LARGEST_CONTENTS ? malloc((size_t)size) : NULL;
    Clv__ShippedKernel *shipped =
        plain && ZSTD_decompress(plain, (size_t)size, contents.data, contents.len) == size
            ? clv__shipped_kernel__unpack(NULL, (size_t)size, plain)
            : NULL;
    free(plain);
    return shipped;
}

Clv__ShippedKernel *clv_shipment_open(const Clv__Step *step, clv_trust trust, char *why,
                                      size_t why_size) {
    const Clv__Shipment *shipment = step->shipment;
    if (shipment->withheld == CLV__SHIPMENT__WITHHELD__UNSIGNED) {
        snprintf(why, why_size,
                 "the kernel %s is unsigned; sign it with --sign FILE, and start the node with "
                 "--trust FILE.pub",
                 step->kernel);
        return NULL;
    }
    if (shipment->withheld) {
        snprintf(why, why_size,
                 "the kernel %s is too large to ship: a source may have %u KiB, and a task's %u "
                 "KiB once compressed; pass large tables as inputs",
                 step->kernel, CLEAVE_MAX_SHIPPED_SOURCE >> 10, CLEAVE_MAX_SHIPPED_BYTES >> 10);
        return NULL;
    }
    if (!is_trusted(step, trust, why, why_size)) {
        return NULL;
    }
    const bool genuine = is_genuine(shipment);
    Clv__ShippedKernel *shipped = genuine ? unpack(shipment->contents) : NULL;
    if (shipped && strcmp(shipped->name, step->kernel) == 0) {
        return shipped;
    }
    snprintf(why, why_size,
             genuine && !shipped
                 ? "it cannot unpack the kernel %s"
                 : "the kernel %s was altered after it was signed; look for a faulty "
                   "or hostile member, and give the others a new group key",
             step->kernel);
    clv__shipped_kernel__free_unpacked(shipped, NULL);
    return NULL;
}

cleave_kernel clv_shipped_kernel(const Clv__ShippedKernel *shipped) {
    return (cleave_kernel){.name = shipped->name,
                           .opencl = shipped->source,
                           .options = shipped->options,
                           .cuttable = shipped->cuttable,
                           .fp64 = shipped->fp64,
                           .int64 = shipped->int64,
                           .exact = shipped->exact,
                           .uneven = shipped->uneven};
}
