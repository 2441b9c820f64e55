// The network library on a kernel that refuses what Linux 3.4, or Android's rules for apps, would.
#include "link/interfaces.h"
#include "support/folder.h"
#include "support/refuse.h"
#include "support/rig.h"

#include <cleave/node.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { MANY_ADDRESSES = 200 };

static cleave_runtime *new_runtime(void) {
    cleave_runtime *runtime = NULL;
    cr_assert(!cleave_runtime_create(&(cleave_runtime_desc){.devices = "host"}, &runtime));
    return runtime;
}

Test(sandbox, a_group_file_needs_neither_links_nor_renameat2) {
    char folder[] = "/tmp/cleave-sandbox-XXXXXX";
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
#ifdef SYS_link
    refuse(SYS_link, ANY, EACCES);
#endif
    refuse(SYS_linkat, ANY, EACCES);
    refuse(SYS_renameat2, ANY, ENOSYS);
    cleave_runtime *runtime = new_runtime();
    cleave_group first;
    cleave_group second;
    cr_assert(!cleave_group_create(runtime, "key"), "%s", cleave_last_error(runtime));
    cr_assert(link("key", "other") != 0 && !cleave_group_load(runtime, "key", &first));

    cr_assert_eq(cleave_group_create(runtime, "key"), CLEAVE_SYSTEM);
    assert_mentions(cleave_last_error(runtime), "already exists");
    cr_assert(!cleave_group_load(runtime, "key", &second));
    cr_assert_arr_eq(first.key, second.key, sizeof first.key);
    struct stat facts;
    cr_assert(stat("key", &facts) == 0 && (facts.st_mode & 0777) == 0600 && count_files(".") == 1);
    cr_assert(unlink("key") == 0 && rmdir(folder) == 0);
    cleave_runtime_destroy(runtime);
}

Test(sandbox, nodes_meet_without_timers_on_the_boot_clock) {
    refuse(SYS_timerfd_create, CLOCK_BOOTTIME, EINVAL);
    cr_assert_lt(timerfd_create(CLOCK_BOOTTIME, 0), 0);
    const cleave_group group = {{1, 2, 3}};
    cleave_runtime *runtimes[] = {new_runtime(), new_runtime()};
    cleave_node *nodes[2] = {0};
    cleave_node_info founder;
    cleave_node_desc desc = {.group = &group, .listen = "127.0.0.1:0"};
    cr_assert(!cleave_node_create(runtimes[0], &desc, &nodes[0]));
    cleave_node_describe(nodes[0], &founder);
    desc.join = founder.address;
    cr_assert(!cleave_node_create(runtimes[1], &desc, &nodes[1]));
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        cr_assert(!cleave_node_wait(nodes[i], 1, 60), "%s", cleave_last_error(runtimes[i]));
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        cleave_node_destroy(nodes[i]);
        cleave_runtime_destroy(runtimes[i]);
    }
}

// In a network namespace of the test's own. There are more addresses than fit in one reply.
static void make_interfaces(void) {
    if (unshare(CLONE_NEWNET) != 0) {
        cr_skip_test("this process may not make a network namespace");
    }
    FILE *ip = popen("ip -batch -", "w");
    cr_assert(ip);
    fputs("link set lo up\n"
          "link add near type veth peer name far\n"
          "link add unused type veth peer name spare\n"
          "link set near addrgenmode none\n"
          "link set far addrgenmode none\n"
          "link set near up\n"
          "link set far up\n"
          "address add 10.1.0.1/20 dev near\n"
          "address add 10.2.0.1 peer 10.2.0.2 dev near label near:1\n"
          "address add 10.3.0.1/24 dev unused\n"
          "address add fe80::7/64 dev near nodad\n"
          "address add fd00::7/48 dev far nodad\n",
          ip);
    for (int i = 1; i <= MANY_ADDRESSES; i++) {
        fprintf(ip, "address add 10.4.0.%d/24 dev far\n", i);
    }
    if (pclose(ip) != 0) {
        cr_skip_test("this system cannot make interfaces with IPv6");
    }
}

typedef struct comparison {
    const struct ifaddrs *expected;
    int family;
    unsigned count;
} comparison;

static void skip_unlisted(comparison *self) {
    while (self->expected &&
           !(self->expected->ifa_addr && self->expected->ifa_addr->sa_family == self->family &&
             self->expected->ifa_flags & IFF_UP)) {
        self->expected = self->expected->ifa_next;
    }
}

static void compare(void *user, const clv_interface *interface) {
    comparison *self = user;
    skip_unlisted(self);
    cr_assert(self->expected);
    const clv_endpoint address = clv_endpoint_from(self->expected->ifa_addr);
    const clv_endpoint mask = clv_endpoint_from(self->expected->ifa_netmask);
    unsigned bits = __builtin_popcount(mask.v4.sin_addr.s_addr);
    for (int i = 0; self->family == AF_INET6 && i < 4; i++) {
        bits += __builtin_popcount(mask.v6.sin6_addr.s6_addr32[i]);
    }
    cr_assert_arr_eq(&interface->address, &address, sizeof address);
    cr_assert_eq(interface->prefix_bits, bits);
    const unsigned kind = IFF_UP | IFF_BROADCAST | IFF_LOOPBACK | IFF_MULTICAST;
    cr_assert_eq(interface->flags & kind, self->expected->ifa_flags & kind);
    self->expected = self->expected->ifa_next;
    self->count++;
}

Test(sandbox, interfaces_are_those_of_getifaddrs_with_no_socket_bound) {
    make_interfaces();
    struct ifaddrs *list = NULL;
    cr_assert_eq(getifaddrs(&list), 0);
    refuse(SYS_bind, ANY, EACCES);
    comparison v4 = {list, AF_INET, 0};
    comparison v6 = {list, AF_INET6, 0};
    clv_interfaces_visit(AF_INET, compare, &v4);
    clv_interfaces_visit(AF_INET6, compare, &v6);
    cr_assert_eq(v4.count, 3 + MANY_ADDRESSES);
    cr_assert_eq(v6.count, 3);
    freeifaddrs(list);
}
