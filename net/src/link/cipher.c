#include "link/cipher.h"

#include <openssl/hmac.h>
#include <string.h>

// These never change, so that nodes of different versions get far enough to say so.
#define TLS_LABEL "cleave tls"
#define DISCOVERY_LABEL "cleave discovery"
#define IDENTITY "cleave" // travels in clear, so it is the same for every group

// The default suites prefer SHA-384, with which a SHA-256 key is ignored.
#define SUITES "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256"

// Nodes connect in the middle of a task. With P-384 first, as some systems have it, each handshake
// would cost several times as much.
#define GROUPS "X25519:P-256"

enum { READ_AHEAD = 64 << 10 };

bool clv_keyed_hash(const uint8_t key[CLV_KEY_SIZE], const void *data, size_t size,
                    uint8_t hash[CLV_KEY_SIZE]) {
    return HMAC(EVP_sha256(), key, CLV_KEY_SIZE, data, size, hash, NULL) != NULL;
}

static SSL_SESSION *keyed_session(SSL *ssl) {
    const clv_cipher *cipher = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    const SSL_CIPHER *suite = SSL_CIPHER_find(ssl, (const unsigned char[]){0x13, 0x01});
    SSL_SESSION *session = SSL_SESSION_new();
    if (session && suite && SSL_SESSION_set1_master_key(session, cipher->tls_key, CLV_KEY_SIZE) &&
        SSL_SESSION_set_cipher(session, suite) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION)) {
        return session;
    }
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *size,
                     SSL_SESSION **session) {
    (void)digest; // both suites have the same
    *identity = (const unsigned char *)IDENTITY;
    *size = strlen(IDENTITY);
    *session = keyed_session(ssl);
    return *session != NULL;
}

static int find_key(SSL *ssl, const unsigned char *identity, size_t size, SSL_SESSION **session) {
    const bool known = size == strlen(IDENTITY) && memcmp(identity, IDENTITY, size) == 0;
    *session = known ? keyed_session(ssl) : NULL;
    return 1;
}

static int append(BIO *bio, const char *data, int size) {
    return evbuffer_add(BIO_get_data(bio), data, (size_t)size) == 0 ? size : -1;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

bool clv_cipher_open(clv_cipher *cipher, const cleave_group *group) {
    SSL_CTX *context = cipher->context = SSL_CTX_new(TLS_method());
    cipher->to_buffer = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "evbuffer");
    if (!context || !cipher->to_buffer) {
        return false;
    }
    BIO_meth_set_write(cipher->to_buffer, append);
    BIO_meth_set_ctrl(cipher->to_buffer, control);

    SSL_CTX_set_psk_use_session_callback(context, offer_key);
    SSL_CTX_set_psk_find_session_callback(context, find_key);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    // The system's configuration might have set these. A close must be told from a cut.
    SSL_CTX_clear_options(context, SSL_OP_ALLOW_NO_DHE_KEX | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD);
    // Without tickets, a session counts as reused only if the peer has the key.
    return SSL_CTX_set_num_tickets(context, 0) && SSL_CTX_set_app_data(context, cipher) &&
           SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
           SSL_CTX_set_ciphersuites(context, SUITES) && SSL_CTX_set1_groups_list(context, GROUPS) &&
           clv_keyed_hash(group->key, TLS_LABEL, strlen(TLS_LABEL), cipher->tls_key) &&
           clv_keyed_hash(group->key, DISCOVERY_LABEL, strlen(DISCOVERY_LABEL),
                          cipher->discovery_key);
}

void clv_cipher_close(clv_cipher *cipher) {
    SSL_CTX_free(cipher->context);
    BIO_meth_free(cipher->to_buffer);
    OPENSSL_cleanse(cipher, sizeof *cipher);
}

SSL *clv_cipher_session(const clv_cipher *cipher, bool dials, int fd, struct evbuffer *output) {
    SSL *ssl = SSL_new(cipher->context);
    BIO *writer = BIO_new(cipher->to_buffer);
    if (!ssl || !writer || !SSL_set_rfd(ssl, fd)) {
        SSL_free(ssl);
        BIO_free(writer);
        return NULL;
    }
    BIO_set_data(writer, output);
    BIO_set_init(writer, 1);
    SSL_set0_wbio(ssl, writer);
    if (dials) {
        // No root is trusted, so a server that answers with a certificate is refused.
        SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
        SSL_set_connect_state(ssl);
    } else {
        SSL_set_accept_state(ssl);
    }
    return ssl;
}
