// A real node meets a peer that breaks the rules. That costs the one connection: a member that was
// there stays, and a new one gets in.
#include "mock.h"

#include <endian.h>

static test_node seed, member;
static const char garbage[] = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF garbage";

static void start_tree(void) {
    seed = start_node((cleave_node_desc){.loss_seconds = PATIENCE});
    member = start_node((cleave_node_desc){.loss_seconds = PATIENCE, .join = seed.info.address});
    assert_ok(&member, cleave_node_wait(member.node, 1, PATIENCE));
}

static void assert_tree_serves(void) {
    test_node joiner = start_node((cleave_node_desc){.join = seed.info.address});
    assert_ok(&joiner, cleave_node_wait(joiner.node, 2, PATIENCE));
    stop_node(&joiner);
    stop_node(&member);
    stop_node(&seed);
}

TestSuite(strangers, .init = start_tree);

// The node's deadline for a half-sent frame is longer than the wait.
static void assert_cut_alone(mock *peer) {
    mock_await_end(peer);
    mock_close(peer);
    assert_tree_serves();
}

static mock secure_stranger(void) {
    mock peer = mock_connect(seed.info.address);
    cr_assert(mock_secure(&peer, &our_group, true));
    return peer;
}

Test(strangers, without_the_key) {
    mock peer = mock_connect(seed.info.address);
    cr_assert_not(mock_secure(&peer, NULL, true));
    mock_close(&peer);
    peer = mock_connect(seed.info.address);
    cr_assert_not(mock_secure(&peer, &other_group, true));
    assert_cut_alone(&peer);
}

Test(strangers, garbage_for_a_handshake) {
    mock peer = mock_connect(seed.info.address);
    mock_write(&peer, garbage, sizeof garbage);
    assert_cut_alone(&peer);
}

Test(strangers, garbage_for_a_record) {
    mock peer = mock_member(seed.info.address);
    mock_write(&(mock){.fd = peer.fd}, garbage, sizeof garbage);
    assert_cut_alone(&peer);
}

Test(strangers, garbage_for_a_frame) {
    mock peer = mock_member(seed.info.address);
    mock_frame(&peer, garbage, sizeof garbage);
    assert_cut_alone(&peer);
}

Test(strangers, an_oversized_frame_is_refused_by_its_length) {
    mock peer = mock_member(seed.info.address);
    mock_write(&peer, &(uint32_t){htole32(CLV_MAX_FRAME + 1)}, sizeof(uint32_t));
    assert_cut_alone(&peer);
}

Test(strangers, a_flood_of_idle_connections) {
    enum { FLOOD = 400 };
    static mock idle[FLOOD];
    for (size_t i = 0; i < FLOOD; i++) {
        idle[i] = mock_connect(seed.info.address);
    }
    mock_await_end(&idle[FLOOD / 2]);
    assert_tree_serves();
}

Test(strangers, garbage_for_a_greeting) {
    mock peer = secure_stranger();
    mock_frame(&peer, garbage, sizeof garbage);
    assert_cut_alone(&peer);
}
