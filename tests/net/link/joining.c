// Getting into a tree, and what a node says when it cannot.
#include "mock.h"

#include <unistd.h>

Test(joining, a_founder_is_a_member_at_once) {
    test_node seed = start_node((cleave_node_desc){.name = "first"});
    cr_assert(seed.info.id && seed.info.member && seed.info.coordinator && seed.info.nodes == 1);
    cr_assert_str_eq(seed.info.name, "first");
    assert_ok(&seed, cleave_node_wait(seed.node, 0, 0));
    assert_fails(&seed, cleave_node_wait(seed.node, 2, 0.01), CLEAVE_TIMEOUT, "0 of the 2");
    assert_fails(&seed, cleave_node_wait(seed.node, 0, NAN), CLEAVE_INVALID, "`seconds`");
    stop_node(&seed);
}

Test(joining, over_ipv4_and_by_name) {
    test_node seed = start_node((cleave_node_desc){0});
    assert_can_join(&seed, seed.info.address);
    assert_can_join(&seed, text_of("localhost:%u", port_of(seed.info.address)));
    cleave_node_describe(seed.node, &seed.info);
    cr_assert(seed.info.bytes_sent && seed.info.bytes_received);
    stop_node(&seed);
}

Test(joining, over_ipv6) {
    skip_without_ipv6();
    test_node seed = start_node((cleave_node_desc){.listen = "[::1]:0"});
    assert_mentions(seed.info.address, "[::1]:");
    assert_can_join(&seed, seed.info.address);
    stop_node(&seed);
}

Test(joining, one_good_address_among_several_is_enough) {
    mock refusing = mock_reserve();
    mock silent = mock_listen();
    test_node foreign = start_node((cleave_node_desc){.group = &other_group});
    test_node seed = start_node((cleave_node_desc){0});
    assert_can_join(&seed, text_of("%s,%s, %s , %s", refusing.address, silent.address,
                                   foreign.info.address, seed.info.address));
    stop_node(&seed);
    stop_node(&foreign);
}

Test(joining, a_visitor_sees_the_tree_and_stays_out) {
    test_node seed = start_node((cleave_node_desc){.name = "seed"});
    test_node second = start_node((cleave_node_desc){.name = "second", .join = seed.info.address});
    assert_ok(&second, cleave_node_wait(second.node, 1, INFINITY));
    test_node visitor =
        start_node((cleave_node_desc){.visitor = true, .join = second.info.address});
    test_node *askers[] = {&visitor, &seed, &visitor};
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        cleave_cell *cells = NULL;
        size_t count = 0;
        assert_ok(askers[i], cleave_node_survey(askers[i]->node, &cells, &count));
        cr_assert(count == 1 && cells->member_count == 2);
        cr_assert_str_eq(cells->members[cells->members[0].id == seed.info.id].name, "second");
        free(cells);
    }
    assert_fails(&visitor, cleave_node_wait(visitor.node, 0, 1), CLEAVE_INVALID, "`visitor`");
    stop_node(&visitor);
    stop_node(&second);
    stop_node(&seed);
}

Test(joining, a_seed_may_start_a_moment_late) {
    mock port = mock_reserve();
    station *early = open_station(
        (clv_tls_limits){.patience_seconds = PATIENCE},
        &(cleave_node_desc){.group = &our_group, .listen = "127.0.0.1:0", .join = port.address});
    early->link.transport.seek(early->link.transport.self);
    spin_for(0.1);
    test_node seed = start_node((cleave_node_desc){.listen = port.address});
    spin_until(early->found);
    cr_assert_eq(early->missed, 0);
    close_station(early);
    stop_node(&seed);
}

Test(joining, a_refused_node_says_so_and_goes_on_trying) {
    mock port = mock_reserve();
    test_node node = start_node((cleave_node_desc){.join = port.address});
    assert_fails(&node, cleave_node_wait(node.node, 0, PATIENCE), CLEAVE_UNREACHABLE,
                 text_of("%s: Connection refused", port.address));
    test_node seed = start_node((cleave_node_desc){.listen = port.address});
    spin_until(cleave_node_wait(node.node, 1, PATIENCE) == CLEAVE_OK);
    stop_node(&node);
    stop_node(&seed);
}

// No query can be made of a name with an empty label, so none leaves this machine.
Test(joining, an_unknown_host) {
    test_node node = start_node((cleave_node_desc){.join = "no..such:9"});
    assert_join_fails(&node, CLEAVE_UNREACHABLE, "no..such:9", "unknown host");
}

Test(joining, a_silent_port) {
    mock server = mock_listen();
    test_node node = start_node((cleave_node_desc){.join = server.address});
    assert_join_fails(&node, CLEAVE_UNREACHABLE, server.address, "no answer");
}

Test(joining, another_kind_of_server) {
    mock server = mock_listen();
    test_node node = start_node((cleave_node_desc){.join = server.address});
    mock peer = mock_accept(&server);
    mock_write(&peer, "HTTP/1.1 400 Bad Request\r\n\r\n", 28);
    assert_join_fails(&node, CLEAVE_UNREACHABLE, server.address, "not a Cleave node");
}

Test(joining, a_server_with_a_certificate_and_no_key) {
    mock server = mock_listen();
    test_node node = start_node((cleave_node_desc){.join = server.address});
    mock peer = mock_accept(&server);
    cr_assert_not(mock_show_certificate(&peer));
    assert_join_fails(&node, CLEAVE_UNREACHABLE, server.address, "not a Cleave node");
    mock_close(&peer);
}

Test(joining, a_wrong_key) {
    test_node seed = start_node((cleave_node_desc){0});
    cleave_node_desc desc = {.group = &other_group, .join = seed.info.address};
    test_node node = start_node(desc);
    assert_join_fails(&node, CLEAVE_WRONG_KEY, seed.info.address, "key of another group");

    desc.visitor = true;
    test_node visitor = start_node(desc);
    cleave_cell *cells = NULL;
    assert_fails(&visitor, cleave_node_survey(visitor.node, &cells, &(size_t){0}), CLEAVE_WRONG_KEY,
                 seed.info.address);
    stop_node(&visitor);
    assert_can_join(&seed, seed.info.address);
    stop_node(&seed);
}

Test(joining, a_wrong_version) {
    mock server = mock_listen();
    test_node node = start_node((cleave_node_desc){.join = server.address});
    mock peer = mock_accept(&server);
    cr_assert(mock_secure(&peer, &our_group, false));
    mock_greet(&peer, 99, MOCK_ID);
    cr_assert_eq(mock_await_end(&peer), 0);
    assert_join_fails(&node, CLEAVE_WRONG_VERSION, server.address, "version 99");
    mock_close(&peer);
}

// False once `from` has ended.
static bool pass_on(const mock *from, mock *to) {
    char bytes[4096];
    const ssize_t got = read(from->fd, bytes, sizeof bytes);
    if (got > 0) {
        mock_write(to, bytes, (size_t)got);
    }
    return got > 0 || !mock_has_ended(from);
}

Test(joining, a_connection_reflected_to_its_sender) {
    mock mirror = mock_listen();
    test_node node = start_node((cleave_node_desc){.join = mirror.address});
    mock out = mock_accept(&mirror);
    mock back = mock_connect(node.info.address);
    spin_until(!pass_on(&out, &back) || !pass_on(&back, &out));
    assert_fails(&node, cleave_node_wait(node.node, 0, PATIENCE), CLEAVE_UNREACHABLE,
                 "this node itself");

    mock_close(&mirror);
    test_node seed = start_node((cleave_node_desc){.listen = mirror.address});
    assert_ok(&seed, cleave_node_wait(seed.node, 1, PATIENCE));
    stop_node(&seed);
    stop_node(&node);
}
