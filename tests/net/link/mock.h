// A peer on loopback that follows docs/trust.md, or breaks it, with none of the link's code. While
// it waits it calls spin().
#ifndef LINK_MOCK_H
#define LINK_MOCK_H

#include "station.h"

enum { MOCK_ID = 77 };

typedef struct mock {
    int fd;
    SSL *ssl;
    char address[32]; // of a server
    char *addresses[1];
} mock;

// A port that refuses connections, and one that completes them and says nothing until asked to.
mock mock_reserve(void);
mock mock_listen(void);
Clv__Contact mock_contact(mock *server);

mock mock_accept(const mock *server);
mock mock_connect(const char *address);
void mock_close(mock *peer);

// These return whether the handshake succeeded on this side.
bool mock_secure(mock *peer, const cleave_group *group, bool dials);
bool mock_show_certificate(mock *peer);

// Sends the first message of a handshake, which mock_secure() goes on with.
void mock_say_hello(mock *peer, const cleave_group *group);

// Connected, secure and greeted both ways as MOCK_ID.
mock mock_member(const char *address);

// In clear unless the peer is secure. They stop without complaint if the connection is cut.
void mock_write(mock *peer, const void *data, size_t size);
void mock_frame(mock *peer, const void *frame, uint32_t size);
void mock_greet(mock *peer, uint32_t version, clv_id id);

// Reads until the other side ends the connection. Returns how many bytes came: of plain text, if
// the peer is secure.
size_t mock_await_end(mock *peer);
bool mock_has_ended(const mock *peer);

#endif
