// TLS 1.3 with a key that is derived from the group's, and no certificates.
#ifndef CLV_CIPHER_H
#define CLV_CIPHER_H

#include <cleave/node.h>
#include <event2/buffer.h>
#include <openssl/ssl.h>

enum { CLV_KEY_SIZE = 32 };

// It must stay where it is while it is open.
typedef struct clv_cipher {
    SSL_CTX *context;
    BIO_METHOD *to_buffer;
    uint8_t tls_key[CLV_KEY_SIZE], discovery_key[CLV_KEY_SIZE];
} clv_cipher;

// Closing wipes the keys, and is needed after a failure too.
bool clv_cipher_open(clv_cipher *cipher, const cleave_group *group);
void clv_cipher_close(clv_cipher *cipher);

// A session that reads `fd`. It writes to `output`, and so never waits to write.
SSL *clv_cipher_session(const clv_cipher *cipher, bool dials, int fd, struct evbuffer *output);

// HMAC-SHA-256.
bool clv_keyed_hash(const uint8_t key[CLV_KEY_SIZE], const void *data, size_t size,
                    uint8_t hash[CLV_KEY_SIZE]);

#endif
