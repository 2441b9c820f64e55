// Each bound of the link costs the connection that meets it, and nothing else.
#include "mock.h"

#include <endian.h>
#include <sys/resource.h>
#include <unistd.h>

static void assert_still_serves(station *serving) {
    station *good = open_station((clv_tls_limits){0}, NULL);
    serving->sent = 0;
    good->sent = serving->received;
    send_numbered(good, &serving->contact, 10);
    spin_until(serving->received == good->sent);
    send_numbered(serving, &good->contact, 10);
    spin_until(good->received);
    close_station(good);
    close_station(serving);
}

Test(limits, a_handshake_has_a_deadline) {
    station *a = open_station((clv_tls_limits){.handshake_seconds = 0.5}, NULL);
    mock mute = mock_connect(a->link.address);
    mock halfway = mock_connect(a->link.address);
    mock_say_hello(&halfway, &our_group);
    spin_until(mock_has_ended(&mute) && mock_has_ended(&halfway));
    mock_close(&halfway);
    assert_still_serves(a);
}

Test(limits, a_half_sent_frame_has_a_deadline) {
    station *a = open_station((clv_tls_limits){.stall_seconds = 0.5}, NULL);
    mock peer = mock_member(a->link.address);
    mock_write(&peer, (uint32_t[]){htole32(100), 0}, 2 * sizeof(uint32_t));
    spin_until(a->broken);
    assert_mentions(a->warning, "middle of a frame");
    mock_close(&peer);
    assert_still_serves(a);
}

Test(limits, a_stalled_reader_has_a_deadline) {
    station *a = open_station((clv_tls_limits){.stall_seconds = 0.5}, NULL);
    mock peer = mock_member(a->link.address);
    spin_until(peer_count(a));
    while (queued_for(a, MOCK_ID) < CLV_MAX_QUEUE / 4) {
        send_numbered(a, &(Clv__Contact){.id = MOCK_ID}, CLV_MAX_FRAME);
    }
    spin_until(a->broken);
    mock_close(&peer);
    assert_still_serves(a);
}

static void overfill(station *from, const Clv__Contact *to) {
    for (int i = 0; i < 2 * CLV_MAX_QUEUE / CLV_MAX_FRAME; i++) {
        send_numbered(from, to, CLV_MAX_FRAME);
        cr_assert_leq(queued_for(from, to->id), CLV_MAX_QUEUE + 1024);
    }
}

Test(limits, a_queue_is_bounded) {
    station *a = open_station((clv_tls_limits){0}, NULL);
    mock peer = mock_member(a->link.address);
    spin_until(peer_count(a));
    overfill(a, &(Clv__Contact){.id = MOCK_ID});
    spin_until(a->broken);
    assert_mentions(a->warning, "unread");
    mock_close(&peer);

    station *b = open_station((clv_tls_limits){0}, NULL);
    overfill(a, &b->contact);
    spin_until(a->broken == 2);
    close_station(b);
    assert_still_serves(a);
}

Test(limits, a_flood_does_not_push_out_a_members_handshake) {
    enum { STRANGERS = 4, FLOOD = 40 };
    station *a = open_station((clv_tls_limits){.strangers = STRANGERS}, NULL);
    mock member = mock_connect(a->link.address);
    mock_say_hello(&member, &our_group);
    char first = 0;
    spin_until(recv(member.fd, &first, 1, MSG_PEEK) == 1);
    mock idle[FLOOD];
    for (size_t i = 0; i < FLOOD; i++) {
        idle[i] = mock_connect(a->link.address);
    }
    spin_until(mock_has_ended(&idle[FLOOD - STRANGERS]));
    cr_assert(mock_secure(&member, &our_group, true));
    mock_greet(&member, CLV_WIRE_VERSION, MOCK_ID);
    spin_until(peer_count(a));
    mock_close(&member);
    assert_still_serves(a);
}

Test(limits, a_busy_connection_lets_others_in) {
    enum { FRAMES = 2000 };
    station *a = open_station((clv_tls_limits){0}, NULL);
    station *b = open_station((clv_tls_limits){0}, NULL);
    mock busy = mock_member(a->link.address);
    send_numbered(b, &a->contact, 10);
    spin_until(a->received && peer_count(a) == 2);

    static uint32_t frames[FRAMES][2];
    for (size_t i = 0; i < FRAMES; i++) {
        frames[i][0] = htole32(sizeof(uint32_t));
        frames[i][1] = OTHER_FRAME;
    }
    mock_write(&busy, frames, sizeof frames);
    spin_until(a->others);
    send_numbered(b, &a->contact, 10);
    spin_until(a->others == FRAMES && a->received == 2);
    cr_assert_lt(a->others_before_last_numbered, FRAMES);
    mock_close(&busy);
    close_station(b);
    close_station(a);
}

Test(limits, accepting_rests_while_descriptors_have_run_out) {
    station *a = open_station((clv_tls_limits){0}, NULL);
    mock peer = mock_connect(a->link.address);
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max});
    unsigned turns = 0;
    for (const double end = clv_uptime() + 0.2; clv_uptime() < end || !*a->warning; turns++) {
        spin();
    }
    setrlimit(RLIMIT_NOFILE, &before);
    cr_assert_lt(turns, 1000, "the loop did not sleep");
    assert_mentions(a->warning, "Too many open files");
    cr_assert(mock_secure(&peer, &our_group, true));
    mock_close(&peer);
    assert_still_serves(a);
}
