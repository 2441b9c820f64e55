#include "fixture.h"

#include "link/address.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const cleave_group our_group = {{1, 2, 3}}, other_group = {{1, 2, 3, [31] = 1}};

cleave_runtime *new_runtime(void) {
    cleave_runtime *runtime = NULL;
    const cleave_runtime_desc desc = {.devices = "host", .threads = 1};
    cr_assert_eq(cleave_runtime_create(&desc, &runtime), CLEAVE_OK);
    return runtime;
}

test_node start_node(cleave_node_desc desc) {
    desc.group = desc.group ? desc.group : &our_group;
    desc.listen = desc.listen || desc.visitor ? desc.listen : "127.0.0.1:0";
    test_node made = {.runtime = new_runtime()};
    assert_ok(&made, cleave_node_create(made.runtime, &desc, &made.node));
    cleave_node_describe(made.node, &made.info);
    return made;
}

void stop_node(test_node *node) {
    cleave_node_destroy(node->node);
    cleave_runtime_destroy(node->runtime);
}

void assert_can_join(const test_node *seed, const char *address) {
    test_node joiner = start_node((cleave_node_desc){.join = address});
    assert_ok(&joiner, cleave_node_wait(joiner.node, 1, PATIENCE));
    assert_ok(seed, cleave_node_wait(seed->node, 1, PATIENCE));
    stop_node(&joiner);
}

void assert_join_fails(test_node *node, cleave_status status, const char *address,
                       const char *words) {
    assert_fails(node, cleave_node_wait(node->node, 0, PATIENCE), status, words);
    assert_mentions(cleave_last_error(node->runtime), address);
    stop_node(node);
}

const char *text_of(const char *format, ...) {
    static char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

unsigned port_of(const char *address) {
    return (unsigned)atoi(strrchr(address, ':') + 1);
}

void skip_without_ipv6(void) {
    clv_endpoint loopback = {.v6 = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
    const int fd = clv_socket_bind(&loopback, SOCK_STREAM);
    if (fd < 0) {
        cr_skip_test("this machine has no ::1");
    }
    close(fd);
}
