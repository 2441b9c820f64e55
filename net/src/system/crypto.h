#ifndef CLV_NODE_CRYPTO_H
#define CLV_NODE_CRYPTO_H

#include <openssl/crypto.h>

// Comes before any other use of OpenSSL, which would otherwise free its state at exit, under the
// thread of a node that is still at work. Only the first use in a process has a say. If this fails,
// so does the next call.
static inline void clv_crypto_start(void) {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

#endif
