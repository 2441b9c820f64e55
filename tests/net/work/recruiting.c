// Who is chosen, who then works, and who takes the place of one that fails.
#include "protocol/recruit/state.h"
#include "sim/sim.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MOST_NODES = 200, FEW = 6 };

static clv_sim *sim;
static clv_sim_node *nodes[MOST_NODES];
static size_t committed[MOST_NODES];
static unsigned frames[CLV__RECRUIT__BODY_PROFILE + 1];

static void count_commit(void *user, const cleave_node_event *event) {
    (void)user;
    committed[event->node_id % CLV_SIM_MAX_NODES] += event->indices.end - event->indices.begin;
}

static void count_frame(void *user, clv_sim_node *from, clv_sim_node *to, const void *frame,
                        size_t size) {
    (void)user, (void)from, (void)to;
    Clv__Envelope *envelope = clv__envelope__unpack(NULL, size, frame);
    if (envelope->body_case == CLV__ENVELOPE__BODY_RECRUIT) {
        frames[envelope->recruit->body_case]++;
    }
    clv__envelope__free_unpacked(envelope, NULL);
}

static void await(bool (*holds)(void *), void *subject) {
    cr_assert(clv_sim_run_until(sim, holds, subject, 100), "%s", clv_sim_failure(sim));
}

// Each node is faster than the one before, and has less memory free. The last has another kernel.
static void grow(unsigned count) {
    sim = clv_sim_create(&(clv_sim_desc){.seed = 1, .tap = count_frame});
    for (unsigned i = 0; i < count; i++) {
        nodes[i] = clv_sim_add(sim, &(clv_sim_node_desc){.node = {.cell_size = count > FEW ? 8 : 3,
                                                                  .observe = count_commit},
                                                         .join = {nodes[0]},
                                                         .speed = 1 + i,
                                                         .free_memory = 1e9 * (count - i),
                                                         .kernel_version = i == count - 1});
    }
    await(clv_sim_is_one_tree, sim);
}

static void finish(void) {
    clv_sim_stop(sim);
    cr_assert_null(clv_sim_failure(sim), "%s", clv_sim_failure(sim));
    clv_sim_destroy(sim);
}

TestSuite(recruiting, .fini = finish);

// The digits of the nodes that are chosen, or that have committed. 24 is n2 and n4.
static unsigned team(void) {
    unsigned digits = 0;
    for (unsigned i = 1; i < FEW; i++) {
        const bool is_chosen =
            clv_team_has(clv_team_own(clv_sim_protocol(nodes[0], NULL)), clv_sim_id(nodes[i]));
        digits = is_chosen ? 10 * digits + i : digits;
    }
    return digits;
}

static unsigned workers(void) {
    unsigned digits = 0;
    for (unsigned i = 1; i < FEW; i++) {
        digits = committed[i] > 0 ? 10 * digits + i : digits;
        committed[i] = 0;
    }
    return digits;
}

static unsigned recruit(cleave_recruit_desc wish) {
    clv_sim_recruit(nodes[0], &wish);
    await(clv_sim_has_recruited, nodes[0]);
    return team();
}

static clv_sim_task *submit(double seconds, unsigned rounds) {
    return clv_sim_submit(nodes[0],
                          &(clv_sim_task_desc){.count = 500, .seconds = seconds, .rounds = rounds});
}

Test(recruiting, nothing_is_sent_unless_somebody_recruits) {
    grow(FEW);
    await(clv_sim_has_ended, submit(10, 1));
    cr_assert_eq(workers(), 1234);
    cr_assert_eq(frames[1] + frames[2] + frames[3], 0);
}

Test(recruiting, fit_takes_the_least_to_spare_and_mps_the_fastest) {
    grow(FEW);
    cleave_recruit_desc wish = {2, CLEAVE_POLICY_MPS, .least[CLEAVE_RESOURCE_MEMORY] = 2e9};
    cr_assert_eq(recruit(wish), 34);
    wish.policy = CLEAVE_POLICY_AUTO;
    wish.least[CLEAVE_RESOURCE_SPEED] = 3e9; // n2, n3 and n4 have 1, 4/3 and 5/3 of it
    cr_assert_eq(recruit(wish), 34);         // and 2, 3/2 and 1 of the memory
    wish.weights[CLEAVE_RESOURCE_SPEED] = 2;
    cr_assert_eq(recruit(wish), 23);
    wish.helpers = 0;
    cr_assert_eq(recruit(wish), 234);

    cleave_candidate *list = NULL;
    size_t count = 0;
    cr_assert(clv_team_list(clv_sim_protocol(nodes[0], NULL), &list, &count) && count == FEW - 1);
    for (size_t i = 0; i < count; i++) {
        cr_assert_eq(list[i].chosen, i < 3, "those that fall short come last");
    }
    free(list);
}

Test(recruiting, random_can_take_anyone) {
    grow(FEW);
    unsigned seen = 0;
    for (int i = 0; i < 40; i++) {
        seen |= 1U << recruit((cleave_recruit_desc){.helpers = 1, .policy = CLEAVE_POLICY_RANDOM});
    }
    cr_assert_eq(seen, 0x3E);
}

Test(recruiting, mce_goes_by_past_tasks_and_then_by_speed) {
    grow(FEW);
    cr_assert_eq(recruit((cleave_recruit_desc){2, .least[CLEAVE_RESOURCE_MEMORY] = 4e9}), 12);
    await(clv_sim_has_ended, submit(10, 2));
    cr_assert_eq(workers(), 12);
    clv_protocol *origin = clv_sim_protocol(nodes[0], NULL);
    cr_assert_float_eq(clv_efficiency_of(origin, clv_sim_id(nodes[1])), 1, 1e-9);
    cr_assert_float_eq(clv_efficiency_of(origin, clv_sim_id(nodes[2])), 2.0 / 3, 0.05);
    cr_assert_eq(recruit((cleave_recruit_desc){.helpers = 1}), 2);
    cr_assert_eq(recruit((cleave_recruit_desc){.helpers = 3}), 125);
    clv_sim_recruit(nodes[0], NULL);
    await(clv_sim_has_ended, submit(10, 1));
    cr_assert_eq(workers(), 1234);
}

Test(recruiting, a_helper_that_declines_overheats_or_is_lost_is_replaced) {
    grow(FEW);
    cr_assert_eq(recruit((cleave_recruit_desc){.helpers = 1, .policy = CLEAVE_POLICY_MPS}), 5);
    clv_sim_task *task = submit(60, 1);
    void (*const mishaps[])(clv_sim_node *) = {clv_sim_unplug, clv_sim_crash};
    clv_sim_run(sim, 1);
    cr_assert_eq(workers(), 4);
    clv_sim_restrain(nodes[4], CLEAVE_LENDING_WITHDRAWN);
    for (unsigned i = 0; i < 2; i++) {
        clv_sim_run(sim, 4);
        cr_assert_eq(team(), 3 - i);
        mishaps[i](nodes[3 - i]);
    }
    await(clv_sim_has_ended, task);
    cr_assert_eq(workers(), 123);
}

Test(recruiting, a_short_team_takes_a_node_that_comes_later) {
    grow(FEW);
    clv_sim_restrain(nodes[2], CLEAVE_LENDING_STOPPED);
    cr_assert_eq(recruit((cleave_recruit_desc){3, .least[CLEAVE_RESOURCE_MEMORY] = 4e9}), 1);
    clv_sim_restrain(nodes[2], CLEAVE_LENDING_FULL);
    await(clv_sim_has_ended, submit(15, 1));
    cr_assert_eq(workers(), 12);
}

static unsigned enquiries_to_find_the_last(unsigned seeker) {
    frames[CLV__RECRUIT__BODY_ENQUIRY] = 0;
    clv_sim_recruit(nodes[seeker],
                    &(cleave_recruit_desc){1, .least[CLEAVE_RESOURCE_SPEED] = 1e9 * MOST_NODES});
    await(clv_sim_has_recruited, nodes[seeker]);
    cr_assert(clv_team_has(clv_team_own(clv_sim_protocol(nodes[seeker], NULL)),
                           clv_sim_id(nodes[MOST_NODES - 1])));
    return frames[CLV__RECRUIT__BODY_ENQUIRY];
}

Test(recruiting, blackboards_shorten_the_next_search) {
    grow(MOST_NODES);
    cr_assert_gt(enquiries_to_find_the_last(0), MOST_NODES / 2);
    cr_assert_lt(enquiries_to_find_the_last(1), 5);
}

static const char *inject(Clv__Recruit__BodyCase kind, void *body) {
    Clv__Recruit message = CLV__RECRUIT__INIT;
    message.body_case = kind;
    message.offer = body; // all bodies share this place
    Clv__Envelope *envelope = CLV_ENVELOPE(RECRUIT, recruit, &message);
    envelope->version = CLV_WIRE_VERSION;
    envelope->from = clv_sim_id(nodes[1]);
    envelope->incarnation = 1;
    uint8_t frame[1024];
    return clv_sim_inject(nodes[0], envelope->from, frame, clv__envelope__pack(envelope, frame));
}

#define assert_refused_with(KIND, sound, field, value)                                             \
    do {                                                                                           \
        __typeof__(sound) spoiled = (sound);                                                       \
        spoiled.field = (value);                                                                   \
        cr_assert_not_null(inject(CLV__RECRUIT__BODY_##KIND, &spoiled), #field);                   \
    } while (0)

Test(recruiting, messages_are_checked_and_the_blackboard_is_bounded) {
    grow(2);
    double zeros[CLEAVE_RESOURCES] = {0}, nonsense[CLEAVE_RESOURCES] = {NAN};
    clv_id sender = clv_sim_id(nodes[1]), recipient = clv_sim_id(nodes[0]);
    Clv__Enquiry enquiry = CLV__ENQUIRY__INIT;
    enquiry.id = enquiry.n_path = 1;
    enquiry.path = &sender;
    enquiry.least = enquiry.weights = zeros;
    enquiry.n_least = enquiry.n_weights = CLEAVE_RESOURCES;
    cr_assert_null(inject(CLV__RECRUIT__BODY_ENQUIRY, &enquiry));
    assert_refused_with(ENQUIRY, enquiry, hops, CLV_MOST_HOPS);
    assert_refused_with(ENQUIRY, enquiry, n_path, 0);
    assert_refused_with(ENQUIRY, enquiry, n_least, 1);
    assert_refused_with(ENQUIRY, enquiry, weights, nonsense);
    assert_refused_with(ENQUIRY, enquiry, policy, 9);

    Clv__Contact contact = CLV__CONTACT__INIT;
    Clv__Offer offer = CLV__OFFER__INIT;
    offer.node = &contact;
    offer.amounts = zeros;
    offer.n_amounts = CLEAVE_RESOURCES;
    offer.path = &recipient;
    while (++contact.id < 2 * (clv_id)CLV_BLACKBOARD_SIZE) {
        cr_assert_null(inject(CLV__RECRUIT__BODY_OFFER, &offer));
    }
    cr_assert_eq(clv_sim_protocol(nodes[0], NULL)->recruit->blackboard.count, CLV_BLACKBOARD_SIZE);
    assert_refused_with(OFFER, offer, node, NULL);
    assert_refused_with(OFFER, offer, amounts, nonsense);
    assert_refused_with(OFFER, offer, n_path, 1);
    assert_refused_with(OFFER, offer, restraint, (char[]){"\033[2J"});
    Clv__Summons summons = CLV__SUMMONS__INIT;
    assert_refused_with(SUMMONS, summons, origin, &contact);
}

Test(recruiting, a_profile_is_checked_and_asked_for_once_a_second) {
    grow(2);
    clv_protocol *asker = clv_sim_protocol(nodes[0], NULL);
    cleave_profile heard = {.id = clv_sim_id(nodes[1])};
    for (int call = 0; call < 15; call++) {
        clv_profiles_get(clv_sim_protocol(nodes[0], NULL), &heard, 1);
        cr_assert_eq(heard.is_known, call > 0);
        clv_sim_run(sim, 0.1);
    }
    cr_assert(heard.speed > 0 && heard.device_count == 1);
    cr_assert_eq(frames[CLV__RECRUIT__BODY_INTERVIEW], 2);
    clv_profiles_get(clv_sim_protocol(nodes[0], NULL), &heard, 0);
    clv_sim_run(sim, 0.1);
    cr_assert_eq(asker->recruit->dossiers.count, 0);

    Clv__Profile__Device device = CLV__PROFILE__DEVICE__INIT, *devices[CLEAVE_MAX_DEVICES + 1];
    for (size_t i = 0; i <= CLEAVE_MAX_DEVICES; i++) {
        devices[i] = &device;
    }
    Clv__Profile profile = CLV__PROFILE__INIT;
    profile.devices = devices;
    profile.n_devices = CLEAVE_MAX_DEVICES;
    cr_assert_null(inject(CLV__RECRUIT__BODY_PROFILE, &profile));
    assert_refused_with(PROFILE, profile, n_devices, CLEAVE_MAX_DEVICES + 1);
    assert_refused_with(PROFILE, profile, speed, NAN);
    assert_refused_with(PROFILE, profile, supply, 3);
    assert_refused_with(PROFILE, profile, lending, 4);
    device.number = CLEAVE_MAX_DEVICES;
    cr_assert_not_null(inject(CLV__RECRUIT__BODY_PROFILE, &profile));
}
