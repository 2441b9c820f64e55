// Each test has a network namespace of its own with only loopback in it, so no probe gets out.
#include "station.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void isolate(void) {
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) {
        cr_skip_test("this process may not make a network namespace");
    }
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    cr_assert_eq(ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}),
                 0);
    close(fd);
}

Test(discovery, finds_a_node_that_only_listens) {
    isolate();
    test_node foreign = start_node((cleave_node_desc){.listen = ":0", .group = &other_group});
    test_node seed = start_node((cleave_node_desc){.listen = ":0"});
    test_node second = start_node((cleave_node_desc){.listen = ":0", .discover = true});
    test_node third = start_node((cleave_node_desc){.discover = true});
    assert_ok(&second, cleave_node_wait(second.node, 2, PATIENCE));
    stop_node(&third);
    stop_node(&second);
    stop_node(&seed);
    stop_node(&foreign);
}

Test(discovery, neither_another_group_nor_a_node_on_loopback_answers) {
    isolate();
    test_node foreign = start_node((cleave_node_desc){.listen = ":0", .group = &other_group});
    test_node hidden = start_node((cleave_node_desc){0});
    test_node node = start_node((cleave_node_desc){.discover = true});
    assert_join_fails(&node, CLEAVE_UNREACHABLE, "discovery", "no member of this group answered");
    stop_node(&hidden);
    stop_node(&foreign);
}

Test(discovery, nodes_that_start_together_end_in_one_tree) {
    isolate();
    test_node nodes[3];
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        nodes[i] = start_node((cleave_node_desc){.discover = true, .may_found = true});
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        assert_ok(&nodes[i], cleave_node_wait(nodes[i].node, 2, PATIENCE));
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        stop_node(&nodes[i]);
    }
}

Test(discovery, the_default_is_both_families) {
    isolate();
    skip_without_ipv6();
    test_node seed = {.runtime = new_runtime()};
    const cleave_node_desc desc = {.group = &our_group};
    assert_ok(&seed, cleave_node_create(seed.runtime, &desc, &seed.node));
    cleave_node_describe(seed.node, &seed.info);
    assert_can_join(&seed, seed.info.address);
    assert_can_join(&seed, text_of("[::1]:%u", port_of(seed.info.address)));
    stop_node(&seed);
}

static station *open_prober(uint64_t tree) {
    const cleave_node_desc desc = {.group = &our_group, .listen = ":0", .discover = true};
    station *made = open_station((clv_tls_limits){0}, &desc);
    made->tree = tree;
    return made;
}

Test(discovery, a_member_finds_only_other_trees) {
    isolate();
    station *member = open_prober(1);
    station *other = open_prober(1);
    member->link.transport.seek(member->link.transport.self);
    spin_until(member->missed);
    cr_assert_eq(member->found, 0);
    other->tree = 2;
    spin_until((member->link.transport.seek(member->link.transport.self), member->found));
    close_station(other);
    close_station(member);
}

Test(discovery, a_probe_is_answered_once_and_at_its_own_size) {
    isolate();
    clv_endpoint port = clv_endpoint_wildcard(CLEAVE_DEFAULT_PORT);
    const int tap = clv_socket_bind(&port, SOCK_DGRAM);
    station *prober = open_prober(0);
    prober->link.transport.seek(prober->link.transport.self);
    uint8_t probes[2][256];
    ssize_t size = 0;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        spin_until((size = recv(tap, probes[i], sizeof probes[i], 0)) > 0);
    }
    close(tap);
    close_station(prober);

    station *member = open_prober(1);
    clv_endpoint here;
    cr_assert(clv_address_numeric(&(clv_address){"127.0.0.1", CLEAVE_DEFAULT_PORT}, &here));
    const int fd = clv_socket_open(&here, SOCK_DGRAM);
    cr_assert_eq(connect(fd, &here.any, sizeof here.v4), 0);
    for (ssize_t i = 0; i < size; i++) {
        probes[1][i] ^= 1;
        send(fd, probes[1], (size_t)size, 0);
        probes[1][i] ^= 1;
        spin();
    }
    for (size_t i = 0; i < 3; i++) {
        send(fd, probes[i / 2], (size_t)size, 0);
    }
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        uint8_t answer[256];
        ssize_t got = 0;
        spin_until((got = recv(fd, answer, sizeof answer, 0)) > 0);
        cr_assert_eq(got, size);
        cr_assert_arr_eq(answer, probes[i], 16, "answer %zu has another nonce", i);
    }
    close_station(member);
}
