#include "protocol/tree/place.h"

#include "protocol/tree/survey.h"
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { DEFAULT_CHILDREN = 4, DEFAULT_LOSS_SECONDS = 3 };

#define UNMEASURED_ROUND_TRIP 0.001

void clv_adopt_limits(clv_protocol *protocol, const Clv__Limits *limits) {
    protocol->node.cell_size = limits->cell_size;
    protocol->node.coordinators = limits->coordinators;
    protocol->node.children = limits->children;
    protocol->node.loss_seconds = limits->loss_seconds;
    protocol->timeout = limits->loss_seconds * 5 / 6;
}

// Others would refuse a roster with limits out of bounds.
static Clv__Limits limits_of(const cleave_node_desc *node) {
    Clv__Limits limits = CLV__LIMITS__INIT;
    const unsigned size = node->cell_size ? node->cell_size : CLEAVE_DEFAULT_CELL_SIZE;
    const double loss = node->loss_seconds > 0 ? node->loss_seconds : DEFAULT_LOSS_SECONDS;
    limits.cell_size = MIN(MAX(size, 2), CLEAVE_MAX_CELL_SIZE);
    limits.coordinators = MIN(MAX(node->coordinators, 2), limits.cell_size);
    limits.children = MIN(node->children ? node->children : DEFAULT_CHILDREN, CLEAVE_MAX_CHILDREN);
    limits.loss_seconds = MIN(MAX(loss, CLV_MIN_LOSS), CLV_MAX_LOSS);
    return limits;
}

bool clv_tree_create(clv_protocol *protocol, const clv_protocol_desc *desc) {
    const Clv__Limits limits = limits_of(&protocol->node);
    clv_adopt_limits(protocol, &limits);
    clv_tree *tree = protocol->tree = malloc(sizeof *tree);
    if (!tree) {
        return false;
    }
    *tree = (clv_tree){
        .member = desc->founds && !protocol->node.visitor,
        .leads = true,
        .keeps_coordinators = desc->keeps_coordinators,
        .drains_until = -INFINITY,
        .office = {.stays_until = -INFINITY, .hushed_until = -INFINITY},
        .due = protocol->now,
        .cell = clv_random(protocol) | 1,
        .serial = 1,
        .succession = CLV__SUCCESSION__INIT,
        .beaten = -INFINITY,
        .seek_due = protocol->now,
        .neighbours = malloc(sizeof *tree->neighbours),
        .round_trip = UNMEASURED_ROUND_TRIP,
    };
    return tree->neighbours;
}

void clv_tree_destroy(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    if (!tree) {
        return;
    }
    for (unsigned i = 0; i < tree->follower_count; i++) {
        clv__cell__free_unpacked(tree->followers[i].cell, NULL);
    }
    clv__roster__free_unpacked(tree->superior.roster, NULL);
    free(tree->followers);
    free(tree->strays);
    free(tree->neighbours);
    free(tree);
}

void clv_send_tree(clv_protocol *protocol, clv_id to, Clv__Tree *message, clv_effort effort) {
    clv_send(protocol, to, CLV_ENVELOPE(TREE, tree, message), effort);
}

void clv_send_parting(clv_protocol *protocol, clv_id to) {
    Clv__Parting parting = CLV__PARTING__INIT;
    if (protocol->now >= protocol->tree->office.hushed_until) {
        CLV_SEND_TREE(protocol, to, PARTING, parting, &parting, CLV_TRY);
    }
}

double clv_jitter(clv_protocol *protocol, double seconds) {
    return seconds * (0.75 + (double)(clv_random(protocol) >> 32) * 0x1p-33);
}

void clv_list_neighbours(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    unsigned count = 0;
    if (tree->superior.id && !tree->superior.left) {
        tree->neighbours[count++] = (clv_neighbour){tree->superior.id, !tree->leads, false};
    }
    for (unsigned i = 0; i < tree->follower_count; i++) {
        const bool in_cell = i < tree->member_count;
        tree->neighbours[count++] = (clv_neighbour){tree->followers[i].id, in_cell, in_cell};
    }
    tree->neighbour_count = count;
    tree->neighbour_serial++;
}

const clv_neighbour *clv_tree_neighbours(const clv_protocol *protocol, unsigned *count,
                                         uint64_t *serial) {
    *count = protocol->tree->neighbour_count;
    *serial = protocol->tree->neighbour_serial;
    return protocol->tree->neighbours;
}

bool clv_tree_is_neighbour(const clv_protocol *protocol, clv_id peer) {
    return peer == protocol->tree->superior.id || clv_find_follower(protocol->tree, peer);
}

clv_id clv_tree_any_mate(clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    const Clv__Roster *roster = tree->superior.roster;
    const size_t count = tree->leads ? tree->member_count : roster->n_members - 1;
    if (!count) {
        return 0;
    }
    const size_t chosen = (size_t)(clv_random(protocol) % count);
    if (tree->leads) {
        return tree->followers[chosen].id;
    }
    clv_peers_learn(protocol, roster->members[chosen + 1]);
    return roster->members[chosen + 1]->id;
}

bool clv_tree_learn_from_roster(clv_protocol *protocol, clv_id peer) {
    const Clv__Roster *roster = protocol->tree->superior.roster;
    const size_t seat = roster ? clv_seat_of(roster, peer) : 0;
    return roster && seat < roster->n_members && clv_peers_learn(protocol, roster->members[seat]);
}

double clv_tree_round_trip(const clv_protocol *protocol) {
    return protocol->tree->round_trip;
}

// The harmonic mean, which one slow link does not spoil.
static void average_round_trips(clv_tree *tree) {
    double sum = 0;
    unsigned count = 0;
    for (unsigned i = 0; i <= tree->follower_count; i++) {
        const double seconds = i ? tree->followers[i - 1].round_trip : tree->superior.round_trip;
        if (seconds > 0) {
            sum += 1 / seconds;
            count++;
        }
    }
    if (count) {
        tree->round_trip = count / sum;
    }
}

unsigned clv_tree_depth(const clv_tree *tree) {
    return tree->superior.id ? (unsigned)tree->superior.roster->n_ancestors + tree->leads : 0;
}

unsigned clv_subtree_size(const clv_tree *tree) {
    unsigned size = 1;
    for (unsigned i = 0; i < tree->follower_count; i++) {
        size += tree->followers[i].size;
    }
    return MIN(size, CLV_MAX_COUNT);
}

clv_standing clv_protocol_standing(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    clv_standing standing = {
        .evictions = tree->evictions,
        .appointments = tree->office.appointments,
        .handovers = tree->office.handovers,
        .bytes_sent = protocol->bytes_sent,
        .bytes_received = protocol->bytes_received,
    };
    if (!tree->member) {
        return standing;
    }
    standing.member = true;
    standing.round_trip = tree->round_trip;
    standing.nodes = tree->superior.outside + clv_subtree_size(tree);
    standing.root = clv_tree_rank(tree).root;
    standing.superior = tree->superior.id;
    standing.depth = clv_tree_depth(tree);
    if (tree->leads) {
        standing.coordinator = true;
        standing.cell = tree->cell;
        standing.leader = protocol->id;
        standing.members = tree->member_count + 1;
        standing.children = tree->follower_count - tree->member_count;
    } else {
        const Clv__Roster *roster = tree->superior.roster;
        standing.coordinator = clv_seat_of(roster, protocol->id) < roster->limits->coordinators;
        standing.cell = roster->cell;
        standing.leader = tree->superior.id;
        standing.members = (unsigned)roster->n_members;
        standing.children = (unsigned)roster->n_children;
    }
    return standing;
}

void clv_tree_tick(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    // What one part changes may make another due, so they go round until all are content.
    while (protocol->now >= tree->due) {
        const uint64_t serial = tree->serial;
        double due = clv_follow_tick(protocol);
        due = fmin(due, clv_lead_tick(protocol));
        due = fmin(due, clv_join_tick(protocol));
        due = fmin(due, clv_hail_tick(protocol));
        average_round_trips(tree);
        if (serial == tree->serial) {
            tree->due = due;
            break;
        }
    }
    clv_wake_by(protocol, tree->due);
}

static void on_parting(clv_protocol *protocol, clv_id from) {
    clv_follower *follower = clv_find_follower(protocol->tree, from);
    if (follower) {
        clv_give_up_follower(protocol, follower);
    }
    if (from == protocol->tree->superior.id) {
        clv_become_root(protocol);
    }
}

void clv_tree_receive(clv_protocol *protocol, clv_id from, Clv__Tree *message) {
    protocol->tree->due = protocol->now;
    switch (message->body_case) {
    case CLV__TREE__BODY_BEAT:
        clv_on_beat(protocol, from, message->beat);
        break;
    case CLV__TREE__BODY_ECHO:
        clv_on_echo(protocol, from, message->echo);
        break;
    case CLV__TREE__BODY_PARTING:
        on_parting(protocol, from);
        break;
    case CLV__TREE__BODY_HAIL:
        clv_on_hail(protocol, from, message->hail);
        break;
    case CLV__TREE__BODY_JOIN:
        clv_on_join(protocol, from, message->join);
        break;
    case CLV__TREE__BODY_REDIRECT:
        clv_on_redirect(protocol, from, message->redirect);
        break;
    case CLV__TREE__BODY_PING:
        clv_on_ping(protocol, from, message->ping);
        break;
    case CLV__TREE__BODY_HANDOVER:
        clv_on_handover(protocol, from, message->handover);
        break;
    case CLV__TREE__BODY_QUESTION:
        clv_survey_on_question(protocol, from, message->question);
        break;
    default:
        clv_survey_on_answer(protocol, message->answer->question, message->answer->roster);
    }
}

void clv_tree_become_member(clv_protocol *protocol) {
    protocol->tree->member = !protocol->node.visitor;
}

void clv_tree_lose(clv_protocol *protocol, clv_id peer) {
    clv_tree *tree = protocol->tree;
    tree->due = protocol->now;
    if (clv_peers_has_left(protocol, peer)) {
        clv_forget_stray(tree, peer);
    }
    clv_follower *follower = clv_find_follower(tree, peer);
    if (follower) {
        clv_tell(protocol, CLEAVE_LOG_INFO, "%s left", clv_peers_name(protocol, peer));
        clv_remove_follower(protocol, follower);
    }
    if (peer == tree->superior.id && !tree->superior.left) {
        tree->superior.left = true;
        tree->superior.heard = protocol->now;
        clv_list_neighbours(protocol);
    }
}

static void say_goodbye(clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    Clv__Envelope *goodbye = CLV_ENVELOPE(GOODBYE, goodbye, &(Clv__Goodbye)CLV__GOODBYE__INIT);
    for (unsigned i = 0; i < tree->neighbour_count; i++) {
        clv_send(protocol, tree->neighbours[i].id, goodbye, CLV_TRY);
    }
    clv_send(protocol, tree->attempt.target, goodbye, CLV_TRY); // it may have admitted this node
}

void clv_tree_start_anew(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    say_goodbye(protocol);
    tree->due = protocol->now;
    tree->attempt.target = 0;
    while (tree->follower_count) {
        clv_give_up_follower(protocol, tree->followers);
    }
    tree->leads = false; // so that it gets a new cell
    clv_become_root(protocol);
}

void clv_tree_leave(clv_protocol *protocol) {
    if (protocol->tree->has_news) {
        protocol->tree->beaten = -INFINITY;
        clv_lead_tick(protocol);
    }
    say_goodbye(protocol);
}
