// Frames arrive whole and in order, and the host hears of it whenever some may not have.
#include "mock.h"
#include "support/folder.h"

#include <endian.h>

static const clv_tls_limits usual = {0};

static void close_unharmed(station *a, station *b) {
    spin_until(a->received == b->sent && b->received == a->sent);
    cr_assert_eq(a->broken + a->unreachable + b->broken + b->unreachable, 0);
    close_station(a);
    close_station(b);
}

Test(connections, frames_of_every_size_under_changing_keys) {
    static const size_t sizes[] = {4, 5, 16379, 16380, 16381, 32764, 32765, CLV_MAX_FRAME, 100};
    station *a = open_station((clv_tls_limits){.records_per_key = 5}, NULL);
    station *b = open_station(usual, NULL);
    for (int round = 0; round < 4; round++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            send_numbered(a, &b->contact, sizes[i]);
        }
        cr_assert(round > 0 || queued_for(a, b->contact.id) > CLV_MAX_FRAME);
        spin_until(b->received == a->sent);
    }
    cr_assert_eq(queued_for(a, b->contact.id), 0);
    close_unharmed(a, b);
}

Test(connections, answers_use_the_callers_connection) {
    station *a = open_station(usual, NULL);
    station *b = open_station(usual, NULL);
    send_numbered(a, &b->contact, 10);
    spin_until(b->received);
    send_numbered(b, &(Clv__Contact){.id = a->contact.id}, 10);
    close_unharmed(a, b);
}

Test(connections, both_may_dial_at_once) {
    for (int head_start = 0; head_start < 12; head_start++) {
        station *a = open_station(usual, NULL);
        station *b = open_station(usual, NULL);
        for (int turn = 0; turn < 30; turn++) {
            send_numbered(a, &b->contact, turn % 3 ? 10 : 40000);
            if (turn >= head_start) {
                send_numbered(b, &a->contact, turn % 3 ? 10 : 40000);
            }
            spin();
        }
        close_unharmed(a, b);
    }
}

Test(connections, an_idle_one_closes_quietly_and_comes_back) {
    station *a = open_station((clv_tls_limits){.idle_seconds = 0.02}, NULL);
    station *b = open_station(usual, NULL);
    const size_t descriptors = count_files("/proc/self/fd");
    for (int round = 0; round < 2; round++) {
        send_numbered(a, &b->contact, 10);
        send_numbered(b, &a->contact, 10);
        spin_until(peer_count(a) + peer_count(b) == 0);
        spin_until(count_files("/proc/self/fd") == descriptors);
    }
    close_unharmed(a, b);
}

Test(connections, frames_that_cross_a_close_keep_their_order) {
    station *a = open_station((clv_tls_limits){.idle_seconds = 1e-4}, NULL);
    station *b = open_station((clv_tls_limits){.idle_seconds = 2e-4}, NULL);
    unsigned seed = 1;
    for (int turn = 0; turn < 1000; turn++) {
        seed = seed * 1103515245 + 12345;
        const size_t size = seed >> 28 ? 10 : CLV_MAX_FRAME;
        if ((seed >> 16) % 8 == 0) {
            send_numbered(a, &b->contact, size);
        }
        if ((seed >> 20) % 8 == 0) {
            send_numbered(b, &a->contact, size);
        }
        spin();
    }
    close_unharmed(a, b);
}

Test(connections, the_last_frames_get_out_and_the_end_is_a_break) {
    station *a = open_station(usual, NULL);
    station *b = open_station(usual, NULL);
    send_numbered(a, &b->contact, 10);
    spin_until(b->received);
    send_numbered(a, &b->contact, 10);
    send_numbered(b, &a->contact, 10);
    close_station(a);
    spin_until(b->broken);
    cr_assert(b->received == 2 && peer_count(b) == 0);
    close_station(b);
}

Test(connections, an_objection_cuts_the_connection) {
    station *a = open_station(usual, NULL);
    station *b = open_station(usual, NULL);
    b->objection = "a range outside the task";
    send_numbered(a, &b->contact, 10);
    send_numbered(a, &b->contact, 10);
    spin_until(a->broken && b->broken);
    cr_assert_eq(b->received, 1);
    assert_mentions(b->warning, "a range outside the task");
    close_station(a);
    close_station(b);
}

Test(connections, only_the_node_that_was_meant_gets_frames) {
    station *a = open_station(usual, NULL);
    station *b = open_station(usual, NULL);
    station *wrong = open_station(usual, NULL);
    mock refusing = mock_reserve();
    mock silent = mock_listen();
    char *addresses[] = {refusing.address, wrong->contact.addresses[0], a->contact.addresses[0],
                         silent.address, b->contact.addresses[0]};
    Clv__Contact contact = {.id = b->contact.id, .addresses = addresses, .n_addresses = 3};
    send_numbered(a, &contact, 10);
    spin_until(a->unreachable);

    a->sent = a->unreachable = 0;
    contact.n_addresses = COUNT_OF(addresses);
    send_numbered(a, &contact, 10);
    close_unharmed(a, b);
    cr_assert_eq(wrong->received + wrong->broken, 0);
    close_station(wrong);
}

Test(connections, a_dial_gives_up) {
    station *a = open_station((clv_tls_limits){.dial_seconds = 0.05}, NULL);
    mock silent = mock_listen();
    const Clv__Contact contact = mock_contact(&silent);
    send_numbered(a, &contact, 10);
    send_numbered(a, &(Clv__Contact){.id = MOCK_ID + 1}, 10);
    spin_until(a->unreachable == 2);
    cr_assert(a->broken == 0 && peer_count(a) == 0);
    close_station(a);
}

Test(connections, a_peer_that_dials_again_has_lost_its_old_connection) {
    station *a = open_station(usual, NULL);
    mock old = mock_member(a->link.address);
    spin_until(peer_count(a));
    mock fresh = mock_member(a->link.address);
    mock_await_end(&old);
    mock_frame(&fresh, &(uint32_t){0}, sizeof(uint32_t));
    spin_until(a->received);
    cr_assert_eq(a->broken, 1);
    mock_close(&old);
    mock_close(&fresh);
    close_station(a);
}

Test(connections, a_bad_greeting_is_refused) {
    station *a = open_station(usual, NULL);
    const struct {
        uint32_t version;
        clv_id id;
    } cases[] = {{CLV_WIRE_VERSION, a->contact.id}, {CLV_WIRE_VERSION, 0}, {99, MOCK_ID}};
    for (size_t i = 0; i <= COUNT_OF(cases); i++) {
        mock peer = mock_connect(a->link.address);
        cr_assert(mock_secure(&peer, &our_group, true));
        if (i < COUNT_OF(cases)) {
            mock_greet(&peer, cases[i].version, cases[i].id);
        } else {
            mock_write(&peer, &(uint32_t){htole32(CLV_MAX_FRAME)}, sizeof(uint32_t));
        }
        mock_frame(&peer, &(uint32_t){0}, sizeof(uint32_t));
        mock_await_end(&peer);
        mock_close(&peer);
    }
    cr_assert_eq(a->received + a->broken, 0);
    close_station(a);
}
