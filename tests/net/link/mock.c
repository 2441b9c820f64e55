#include "mock.h"

#include "greeting.pb-c.h"
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

static struct sockaddr_in loopback(unsigned port) {
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
}

mock mock_reserve(void) {
    mock server = {.fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)};
    clv_socket_set(server.fd, SOL_SOCKET, SO_REUSEADDR, true);
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    cr_assert_eq(bind(server.fd, (struct sockaddr *)&address, size), 0);
    cr_assert_eq(getsockname(server.fd, (struct sockaddr *)&address, &size), 0);
    snprintf(server.address, sizeof server.address, "127.0.0.1:%u", ntohs(address.sin_port));
    return server;
}

mock mock_listen(void) {
    const mock server = mock_reserve();
    cr_assert_eq(listen(server.fd, 16), 0);
    return server;
}

Clv__Contact mock_contact(mock *server) {
    Clv__Contact contact = CLV__CONTACT__INIT;
    server->addresses[0] = server->address;
    contact.id = MOCK_ID;
    contact.addresses = server->addresses;
    contact.n_addresses = 1;
    return contact;
}

// Only this thread ignores the signal, so a node that let it through would still end the test.
static mock connected(int fd) {
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return (mock){.fd = fd};
}

mock mock_accept(const mock *server) {
    int fd = -1;
    spin_until((fd = accept(server->fd, NULL, NULL)) >= 0);
    return connected(fd);
}

mock mock_connect(const char *address) {
    const struct sockaddr_in to = loopback(port_of(address));
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert_eq(connect(fd, (const struct sockaddr *)&to, sizeof to), 0);
    return connected(fd);
}

void mock_close(mock *peer) {
    SSL_free(peer->ssl);
    close(peer->fd);
}

static bool must_wait(const mock *peer, int result) {
    const int kind = SSL_get_error(peer->ssl, result);
    ERR_clear_error();
    return kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE;
}

static unsigned give_key(SSL *ssl, const char *identity, unsigned char *key, unsigned most) {
    const cleave_group *group = SSL_get_app_data(ssl);
    HMAC(EVP_sha256(), group->key, sizeof group->key, (const unsigned char *)"cleave tls", 10, key,
         &most);
    return strcmp(identity, "cleave") == 0 ? most : 0;
}

static unsigned offer_key(SSL *ssl, const char *hint, char *identity, unsigned identity_size,
                          unsigned char *key, unsigned most) {
    (void)hint;
    snprintf(identity, identity_size, "cleave");
    return give_key(ssl, identity, key, most);
}

static void start_tls(mock *peer, const cleave_group *group, bool dials) {
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set1_groups_list(context, "X25519"); // the system's choice might cost a second hello
    SSL_CTX_set_num_tickets(context, 0);
    peer->ssl = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_fd(peer->ssl, peer->fd);
    (dials ? SSL_set_connect_state : SSL_set_accept_state)(peer->ssl);
    if (group) {
        SSL_set_app_data(peer->ssl, (void *)group);
        SSL_set_psk_client_callback(peer->ssl, offer_key);
        SSL_set_psk_server_callback(peer->ssl, give_key);
    }
}

static bool shake_hands(mock *peer) {
    int result = 0;
    spin_until((result = SSL_do_handshake(peer->ssl)) == 1 || !must_wait(peer, result));
    return result == 1;
}

void mock_say_hello(mock *peer, const cleave_group *group) {
    start_tls(peer, group, true);
    SSL_do_handshake(peer->ssl);
}

bool mock_secure(mock *peer, const cleave_group *group, bool dials) {
    if (!peer->ssl) {
        start_tls(peer, group, dials);
    }
    return shake_hands(peer);
}

bool mock_show_certificate(mock *peer) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                               (const unsigned char *)"localhost", -1, -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
    X509_set_pubkey(certificate, key);
    cr_assert(X509_sign(certificate, key, EVP_sha256()));
    start_tls(peer, NULL, false);
    cr_assert(SSL_use_certificate(peer->ssl, certificate) && SSL_use_PrivateKey(peer->ssl, key));
    X509_free(certificate);
    EVP_PKEY_free(key);
    return shake_hands(peer);
}

mock mock_member(const char *address) {
    mock peer = mock_connect(address);
    cr_assert(mock_secure(&peer, &our_group, true));
    uint8_t greeting[1024];
    int got = 0;
    spin_until((got = SSL_read(peer.ssl, greeting, sizeof greeting)) > 0 || !must_wait(&peer, got));
    cr_assert(got > 4 && greeting[0] == got - 4);
    mock_greet(&peer, CLV_WIRE_VERSION, MOCK_ID);
    return peer;
}

void mock_write(mock *peer, const void *data, size_t size) {
    int result = 0;
    if (peer->ssl) {
        spin_until((result = SSL_write(peer->ssl, data, (int)size)) > 0 ||
                   !must_wait(peer, result));
    } else {
        spin_until(write(peer->fd, data, size) >= 0 || errno != EAGAIN);
    }
}

void mock_frame(mock *peer, const void *frame, uint32_t size) {
    mock_write(peer, &(uint32_t){htole32(size)}, sizeof size);
    mock_write(peer, frame, size);
}

void mock_greet(mock *peer, uint32_t version, clv_id id) {
    Clv__Greeting greeting = CLV__GREETING__INIT;
    greeting.version = version;
    greeting.id = id;
    uint8_t packed[32];
    mock_frame(peer, packed, (uint32_t)clv__greeting__pack(&greeting, packed));
}

static bool read_to_end(mock *peer, size_t *total) {
    char ignored[1 << 14];
    for (;;) {
        const int got = peer->ssl ? SSL_read(peer->ssl, ignored, sizeof ignored)
                                  : (int)read(peer->fd, ignored, sizeof ignored);
        if (got <= 0) {
            return peer->ssl ? !must_wait(peer, got) : got == 0 || errno != EAGAIN;
        }
        *total += (size_t)got;
    }
}

size_t mock_await_end(mock *peer) {
    size_t total = 0;
    spin_until(read_to_end(peer, &total));
    return total;
}

bool mock_has_ended(const mock *peer) {
    return poll(&(struct pollfd){.fd = peer->fd, .events = POLLRDHUP}, 1, 0) == 1;
}
