// Reading addresses and choosing among them. Nothing here opens a connection.
#include "fixture.h"
#include "link/address.h"

#include <stdio.h>

Test(addresses, every_form_is_read) {
    static const struct {
        const char *text, *host;
        unsigned port;
    } cases[] = {
        {"phone.example:80", "phone.example", 80},
        {"phone", "phone", CLEAVE_DEFAULT_PORT},
        {"192.0.2.1:65535", "192.0.2.1", 65535},
        {"[2001:db8::1]:9", "2001:db8::1", 9},
        {"[::1]", "::1", CLEAVE_DEFAULT_PORT},
        {"2001:db8::1", "2001:db8::1", CLEAVE_DEFAULT_PORT},
        {"[fe80::1%lo]:9", "fe80::1%lo", 9},
        {":9", "", 9},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        clv_address address;
        cr_assert_null(clv_address_parse(cases[i].text, &address), "%s", cases[i].text);
        cr_assert_str_eq(address.host, cases[i].host);
        cr_assert_eq(address.port, cases[i].port);
    }
}

Test(addresses, nonsense_is_refused) {
    static const char *const texts[] = {
        "",     "7447",  "a:",     "a:65536", "a:-1",
        "a:1x", "[::1",  "[::1]9", "[a]",     "tcp://a:1",
        "a b",  "a:1:2", "::1]:9", "[]",      "a:99999999999999999999999"};
    clv_address address;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        cr_assert_not_null(clv_address_parse(texts[i], &address), "%s", texts[i]);
    }
    cr_assert_not_null(clv_address_parse(text_of("a%0300d", 0), &address));
    cr_assert_not_null(clv_address_parse("[fe80::1]:9", &address));
}

static void assert_order(char **addresses, size_t count, const char *expected) {
    clv_endpoints own = {.count = 1};
    cr_assert(clv_address_numeric(&(clv_address){"192.0.2.1", 5}, own.at));
    const Clv__Contact contact = {.addresses = addresses, .n_addresses = count};
    clv_endpoints order = {0};
    clv_endpoints_add_contact(&order, &contact, &own);
    char all[512] = "";
    for (unsigned i = 0; i < order.count; i++) {
        char text[CLV_MAX_ADDRESS + 1];
        clv_endpoint_format(&order.at[i], text);
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s ", text);
    }
    cr_assert_str_eq(all, expected);
}

Test(addresses, loopback_is_dialed_only_where_it_may_be_the_peers) {
    assert_order((char *[]){"192.0.2.1:9", "127.0.0.1:9"}, 2, "127.0.0.1:9 192.0.2.1:9 ");
    assert_order((char *[]){"192.0.2.2:9", "[2001:db8::1]:9", "127.0.0.1:9"}, 3,
                 "192.0.2.2:9 [2001:db8::1]:9 ");
    assert_order((char *[]){"[::1]:9"}, 1, "[::1]:9 ");
}

Test(addresses, a_contact_never_causes_a_lookup) {
    assert_order((char *[]){"localhost:9", "", "[", "192.0.2.2:9"}, 4, "192.0.2.2:9 ");
}

Test(addresses, a_socket_on_loopback_advertises_nothing_else) {
    clv_endpoint bound;
    cr_assert(clv_address_numeric(&(clv_address){"127.0.0.1", 9}, &bound));
    cr_assert_eq(clv_endpoints_of_socket(&bound).count, 1);

    bound = clv_endpoint_wildcard(9);
    const clv_endpoints all = clv_endpoints_of_socket(&bound);
    for (unsigned i = 0; i < all.count; i++) {
        cr_assert(clv_endpoint_port(&all.at[i]) == 9 && !clv_endpoint_is_wildcard(&all.at[i]));
        cr_assert_eq(clv_endpoint_is_loopback(&all.at[i]), i == all.count - 1);
    }
}
