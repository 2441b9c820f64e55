// What takes more than loopback: default ports, discovery, a partition and relaying.
#include "hosts.h"
#include "results.h"

#include <stdio.h>

NetworkSuite(namespaces);

#define ANYWHERE "--group key " ONE_WORKER

// Host i is 10.0.0.(i + 1), on port i of the bridge "left".
static host make_lan(host *hosts, int count) {
    host lan = first_host();
    configure(&lan, "link add name left up type bridge\nlink add name right up type bridge\n");
    for (int i = 0; i < count; i++) {
        char address[32], port[16];
        snprintf(address, sizeof address, "10.0.0.%d", i + 1);
        snprintf(port, sizeof port, "port%d", i);
        hosts[i] = another_host(&lan);
        plug(&hosts[i], address, &lan, port);
        configure(&lan, "link set %s master left\n", port);
    }
    return lan;
}

static node start_on(const host *self, const char *name, const char *options) {
    return await_listening(launch(self->cleave, "node " ANYWHERE " --name %s %s", name, options));
}

static void assert_helped(const host *self, const char *options, const char *helper) {
    pid_t origin = launch(self->cleave, PICTURE " " ANYWHERE " -o a.pgm " SLOW " %s", options);
    json_t *report = json_of(finish_with(0, origin));
    assert_same_picture("a.pgm", report);
    cr_assert(indices_of(report, helper) > 0, "%s took no part", helper);
}

Test(namespaces, a_founder_has_the_default_port_and_joiners_beside_it_do_not_clash) {
    host only;
    make_lan(&only, 1);
    node founder = start_on(&only, "founder", "");
    assert_says(founder.address, ":7447");
    start_on(&only, "joiner", "--join 10.0.0.1");
    start_on(&only, "finder", "--discover");
    await_tree(only.cleave, &(node){.address = "localhost"}, 3);
}

Test(namespaces, discovery_founds_a_tree_and_then_finds_it) {
    host hosts[3];
    make_lan(hosts, 3);
    start_on(&hosts[0], "first", "--discover " SLOW);
    start_on(&hosts[1], "second", "--discover");
    assert_helped(&hosts[2], "--discover --wait-for 2", "second");
    const outcome *done = finish_with(0, launch(hosts[2].cleave, "status --group key --discover"));
    assert_says(done->out, "first\n");
}

Test(namespaces, discovery_does_not_find_another_group) {
    host hosts[2];
    make_lan(hosts, 2);
    start_on(&hosts[0], "first", "");
    run(0, "group new other");
    const outcome *done =
        finish_with(1, launch(hosts[1].cleave, "status --group other --discover"));
    assert_says(done->err, "answer");
}

Test(namespaces, parted_halves_carry_on_and_merge) {
    host hosts[4];
    host lan = make_lan(hosts, 4);
    const node left = {.address = "10.0.0.1"}, right = {.address = "10.0.0.4"};
    start_on(&hosts[0], "left", "");
    start_on(&hosts[1], "left", "--join 10.0.0.1");
    start_on(&hosts[2], "right", "--join 10.0.0.1");
    start_on(&hosts[3], "right", "--join 10.0.0.1 --listen 10.0.0.4");

    configure(&lan, "link set port2 master right\nlink set port3 master right\n");
    await_tree(hosts[0].cleave, &left, 2);
    await_tree(hosts[3].cleave, &right, 2);
    assert_helped(&hosts[1], "--join 10.0.0.1 --wait-for 2", "left");
    assert_helped(&hosts[2], "--join 10.0.0.4 --wait-for 2", "right");

    configure(&lan, "link set port2 master left\nlink set port3 master left\n");
    await_tree(hosts[0].cleave, &left, 4);
    await_tree(hosts[3].cleave, &right, 4);
}

// Neither spoke has a route to the other.
Test(namespaces, a_hub_relays_between_its_spokes) {
    host hub = first_host();
    host near = another_host(&hub), far = another_host(&hub);
    plug(&near, "10.0.1.2", &hub, "near");
    plug(&far, "10.0.2.2", &hub, "far");
    configure(&hub, "address add 10.0.1.1/24 dev near\naddress add 10.0.2.1/24 dev far\n");
    start_on(&hub, "hub", SLOW);
    start_on(&far, "far", "--join 10.0.2.1");
    assert_helped(&near, "--join 10.0.1.1 --wait-for 2", "far");
}
