// Frames that no sound node would send, handed to a simulated one.
#include "grove.h"

#include "protocol/tree/place.h"
#include <math.h>

enum { STRANGER = 77, OTHER = 78, BULK = 50000 };

static grove *g;

static void plant_pair(void) {
    g = plant(1, FIGURE, 2);
}

static void assert_unharmed(void) {
    run(g, 5);
    settle(g, 0.1);
    clear(g);
}

TestSuite(frames, .init = plant_pair, .fini = assert_unharmed);

static Clv__Envelope envelope_from(clv_id from) {
    Clv__Envelope envelope = CLV__ENVELOPE__INIT;
    envelope.version = CLV_WIRE_VERSION;
    envelope.from = from;
    envelope.incarnation = 1;
    return envelope;
}

static const char *hand_to(clv_sim_node *to, clv_id from, const Clv__Envelope *envelope) {
    static uint8_t frame[2 * BULK];
    const char *fault = clv_sim_inject(to, from, frame, clv__envelope__pack(envelope, frame));
    return fault ? fault : "";
}

static const char *hand(clv_id from, const Clv__Envelope *envelope) {
    return hand_to(node_at(g, 0), from, envelope);
}

static const char *hand_beat(Clv__Beat *beat, clv_id *route, size_t route_size) {
    Clv__Tree tree = CLV__TREE__INIT;
    tree.body_case = CLV__TREE__BODY_BEAT;
    tree.beat = beat;
    Clv__Envelope envelope = envelope_from(STRANGER);
    envelope.body_case = CLV__ENVELOPE__BODY_TREE;
    envelope.tree = &tree;
    envelope.route = route;
    envelope.n_route = route_size;
    return hand(route ? OTHER : STRANGER, &envelope);
}

Test(frames, another_version_is_named_even_if_the_rest_does_not_decode) {
    const uint8_t frame[] = {0x08, CLV_WIRE_VERSION + 1, 0xFF, 0xFF, 0xFF};
    const char *fault = clv_sim_inject(node_at(g, 0), STRANGER, frame, sizeof frame);
    cr_assert_str_eq(fault, "another version of the protocol");
    Clv__Envelope envelope = envelope_from(STRANGER);
    envelope.version = 0;
    cr_assert_str_eq(hand(STRANGER, &envelope), fault);
}

Test(frames, garbage_and_empty_frames_are_refused) {
    cr_assert_not_null(clv_sim_inject(node_at(g, 0), STRANGER, "garbage", 7));
    cr_assert_not_null(clv_sim_inject(node_at(g, 0), STRANGER, "", 0));
    const Clv__Envelope envelope = envelope_from(STRANGER);
    cr_assert_str_eq(hand(STRANGER, &envelope), "a message of an unknown kind");
    cr_assert_str_eq(hand(OTHER, &envelope), "a frame in another's name");
}

Test(frames, a_bad_message_costs_its_sender_but_not_a_relay) {
    Clv__Beat beat = CLV__BEAT__INIT;
    cr_assert_str_eq(hand_beat(&beat, NULL, 0), "");
    beat.stamp = NAN;
    cr_assert_str_eq(hand_beat(&beat, NULL, 0), "a malformed beat");
    cr_assert_str_eq(hand_beat(&beat, (clv_id[]){OTHER, clv_sim_id(node_at(g, 0))}, 2), "");
    beat.stamp = 0;
    beat.roster = &(Clv__Roster)CLV__ROSTER__INIT;
    cr_assert_str_eq(hand_beat(&beat, NULL, 0), "a malformed beat");
}

Test(frames, a_route_may_not_loop_or_skip) {
    const clv_id here = clv_sim_id(node_at(g, 0));
    clv_id routes[][3] = {{OTHER, here, OTHER},
                          {OTHER, here, STRANGER},
                          {OTHER, here, 0},
                          {OTHER, 5, here},
                          {OTHER, 5, 6}};
    Clv__Beat beat = CLV__BEAT__INIT;
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        cr_assert_str_eq(hand_beat(&beat, routes[i], 3), "a malformed route");
    }
}

Test(frames, a_goodbye_from_an_earlier_life_is_ignored) {
    const clv_id member = clv_sim_id(node_at(g, 1));
    Clv__Envelope envelope = envelope_from(member);
    envelope.body_case = CLV__ENVELOPE__BODY_GOODBYE;
    envelope.goodbye = &(Clv__Goodbye)CLV__GOODBYE__INIT;
    envelope.incarnation = 0;
    hand(member, &envelope);
    cr_assert_eq(clv_sim_standing(node_at(g, 0)).members, 2);
    envelope.incarnation = 1;
    hand(member, &envelope);
    cr_assert_eq(clv_sim_standing(node_at(g, 0)).members, 1);
}

// The founder's own roster, but with its child's leader named as the root's.
Test(cycles, a_leader_that_is_its_own_ancestor_breaks_off) {
    g = plant(1, FIGURE, 6);
    clv_sim_node *child = node_at(g, 5);
    clv_protocol *founder = clv_sim_protocol(node_at(g, 0), NULL);
    clv_roster_draft draft;
    Clv__Beat beat = CLV__BEAT__INIT;
    beat.roster = clv_draft_roster(founder, &draft);
    beat.roster->serial++;
    beat.roster->ancestors = beat.roster->children;
    beat.roster->n_ancestors = 1;
    Clv__Tree tree = CLV__TREE__INIT;
    tree.body_case = CLV__TREE__BODY_BEAT;
    tree.beat = &beat;
    Clv__Envelope envelope = envelope_from(founder->id);
    envelope.body_case = CLV__ENVELOPE__BODY_TREE;
    envelope.tree = &tree;

    cr_assert_eq(clv_sim_standing(child).superior, founder->id);
    cr_assert_str_eq(hand_to(child, founder->id, &envelope), "");
    cr_assert_eq(clv_sim_standing(child).superior, 0);
    assert_unharmed();
}

Test(frames, a_relay_holds_only_so_much_for_a_slow_node) {
    static uint8_t bulk[BULK];
    Clv__Payload payload = CLV__PAYLOAD__INIT;
    payload.data = (ProtobufCBinaryData){sizeof bulk, bulk};
    Clv__Fetched fetched = CLV__FETCHED__INIT;
    fetched.payload = &payload;
    Clv__Work work = CLV__WORK__INIT;
    work.body_case = CLV__WORK__BODY_FETCHED;
    work.fetched = &fetched;
    clv_id route[] = {clv_sim_id(node_at(g, 0)), clv_sim_id(node_at(g, 1))};
    Clv__Envelope envelope = envelope_from(STRANGER);
    envelope.body_case = CLV__ENVELOPE__BODY_WORK;
    envelope.work = &work;
    envelope.route = route;
    envelope.n_route = 2;

    const uint64_t before = clv_sim_standing(node_at(g, 0)).bytes_sent;
    for (unsigned i = 0; i < 100; i++) {
        cr_assert_str_eq(hand(STRANGER, &envelope), "");
    }
    const uint64_t relayed = clv_sim_standing(node_at(g, 0)).bytes_sent - before;
    cr_assert(relayed > 1 << 19 && relayed < 1 << 20);
}

Test(frames, what_is_known_of_a_peer_only_grows_until_it_is_forgotten) {
    clv_protocol *protocol = clv_sim_protocol(node_at(g, 0), NULL);
    char *addresses[] = {(char[]){"first"}, (char[]){"second"}};
    Clv__Contact contact = CLV__CONTACT__INIT;
    contact.id = STRANGER;
    contact.addresses = addresses;
    contact.n_addresses = 1;
    contact.name = (char[]){"phone"};
    cr_assert(clv_peers_learn(protocol, &contact));
    contact.name = (char[]){""};
    contact.addresses++;
    cr_assert(clv_peers_learn(protocol, &contact));
    const Clv__Contact *known = clv_peers_contact(protocol, STRANGER);
    cr_assert_str_eq(known->name, "phone");
    cr_assert_eq(known->n_addresses, 2);
    cr_assert_str_eq(known->addresses[0], "first");

    run(g, 700);
    cr_assert_null(clv_peers_find(protocol, STRANGER));
    cr_assert_str_eq(clv_peers_find(protocol, clv_sim_id(node_at(g, 1)))->contact.name, "n1");
}

Test(text, names_are_short_utf8_without_controls) {
    cr_assert(clv_is_text("", 0));
    cr_assert(clv_is_text("Jo\xC3\xA3o \xE2\x82\xAC \xF0\x9F\x93\xB1", 14));
    const char *bad[] = {"line\n",           "\x1B[2J",   "\x7F",           "\xC2\x9B",
                         "\xC0\xAF",         "\xE2\x82",  "\x80",           "\xED\xA0\x80",
                         "\xF4\x90\x80\x80", "123456789", "1234567\xC3\xA3"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        cr_assert_not(clv_is_text(bad[i], 8), "%zu", i);
    }
}
