// A follower's side of the heartbeat, and what it does when the beats stop.
#include "protocol/tree/place.h"

#include <math.h>
#include <sys/param.h>

bool clv_superior_is_suspect(const clv_protocol *protocol) {
    const clv_superior *superior = &protocol->tree->superior;
    return superior->id && (superior->left || clv_is_overdue(protocol, superior->heard));
}

static uint64_t report_digest(const Clv__Echo *echo) {
    const Clv__Room *room = echo->room;
    const uint32_t counts[] = {echo->size,  echo->arrivals,   room->all_seats, room->seat_depth,
                               room->seats, room->slot_depth, room->slots};
    uint64_t digest = clv_cell_digest(0, echo->cell);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        digest = clv_digest(digest, counts[i]);
    }
    return digest;
}

// Answers `beat`. Without one, it sends only news of the subtree, unless it `must` send.
static void send_echo(clv_protocol *protocol, const Clv__Beat *beat, bool must) {
    clv_tree *tree = protocol->tree;
    Clv__Echo echo = CLV__ECHO__INIT;
    echo.prompted = beat != NULL;
    echo.stamp = beat ? beat->stamp : 0;
    echo.serial = tree->superior.roster->serial;
    clv_cell_draft draft;
    Clv__Room room;
    Clv__Cost report = CLV__COST__INIT;
    echo.drains = !tree->leads && clv_drains(protocol);
    if (tree->leads) {
        room = clv_find_vacancies(protocol).room;
        echo.cell = clv_draft_cell(protocol, &draft);
        echo.size = clv_subtree_size(tree);
        echo.room = &room;
        echo.arrivals = tree->arrivals;
        echo.would_hand_over = clv_would_hand_over(protocol);
        echo.succeeds = tree->superior.knows_as;
        const uint64_t digest = report_digest(&echo);
        must |= digest != tree->superior.told;
        tree->superior.told = digest;
    } else if (beat && beat->sounding) {
        const clv_cost cost = clv_sound(protocol, beat->sounding);
        report.sounding = beat->sounding->id;
        report.least = cost.least;
        report.usual = cost.usual;
        echo.cost = &report;
    }
    if (must) {
        CLV_SEND_TREE(protocol, tree->superior.id, ECHO, echo, &echo, CLV_INSIST);
    }
}

// Leaves the superior's roster to the caller.
static void break_off(clv_protocol *protocol, double hail_delay) {
    clv_tree *tree = protocol->tree;
    if (tree->superior.id) {
        clv_add_strays(protocol, tree->superior.roster, hail_delay);
    }
    tree->broke_off_at = MIN(clv_tree_rank(tree).depth + clv_tree_depth(tree), CLV_MAX_COUNT);
    if (!tree->leads) {
        tree->leads = true;
        tree->cell = clv_random(protocol) | 1;
        tree->succession.formerly = 0;
    }
    tree->superior = (clv_superior){0};
    tree->seek_due = protocol->now + CLV_RETRY_SECONDS;
    tree->seek_pause = 0;
    clv_revise_roster(tree);
    clv_list_neighbours(protocol);
}

void clv_become_root(clv_protocol *protocol) {
    Clv__Roster *roster = protocol->tree->superior.roster;
    break_off(protocol, 0);
    clv__roster__free_unpacked(roster, NULL);
}

static bool has_slot(const Clv__Roster *roster, clv_id leader) {
    bool found = false;
    for (size_t i = 0; i < roster->n_children; i++) {
        found |= roster->children[i]->members[0]->id == leader;
    }
    return found;
}

// A leader among its own ancestors is in a cycle.
static bool gives_place(const clv_protocol *protocol, const Clv__Roster *roster) {
    return clv_seat_of(roster, protocol->id) < roster->n_members ||
           (has_slot(roster, protocol->id) && !clv_is_in_line(roster, protocol->id) &&
            roster->n_ancestors < CLV_MAX_DEPTH);
}

static bool would_follow(const clv_protocol *protocol, clv_id from, const Clv__Beat *beat) {
    const clv_tree *tree = protocol->tree;
    if (!tree->superior.id) {
        return from == tree->attempt.target;
    }
    return beat->succession && beat->succession->formerly == tree->superior.roster->cell &&
           (beat->succession->vacated || clv_superior_is_suspect(protocol));
}

static void take_roster(clv_protocol *protocol, Clv__Roster **taken) {
    clv_tree *tree = protocol->tree;
    Clv__Roster *old = tree->superior.roster, *roster = tree->superior.roster = *taken;
    *taken = NULL;
    const bool leads = clv_seat_of(roster, protocol->id) == roster->n_members;
    if (!old || clv_line_digest(old, CLV_NAMED_COORDINATORS) !=
                    clv_line_digest(roster, CLV_NAMED_COORDINATORS)) {
        clv_revise_roster(tree);
    } else if (clv_line_digest(old, SIZE_MAX) != clv_line_digest(roster, SIZE_MAX)) {
        tree->serial++; // it can wait for the regular beat
    }
    clv__roster__free_unpacked(old, NULL);
    clv_adopt_limits(protocol, roster->limits);
    clv_shed_followers(protocol, leads ? protocol->node.cell_size - 1 : 0,
                       leads ? protocol->node.children : 0);
    if (leads != tree->leads) {
        tree->leads = leads;
        clv_list_neighbours(protocol);
    }
}

static void start_following(clv_protocol *protocol, clv_id leader, const Clv__Roster *roster) {
    clv_tree *tree = protocol->tree;
    clv_peers_learn(protocol, roster->members[0]);
    clv_tell(protocol, CLEAVE_LOG_INFO, "following %s", clv_peers_name(protocol, leader));
    if (tree->attempt.target) {
        // Until the leader has measured it.
        tree->superior.round_trip = MIN(protocol->now - tree->attempt.sent, protocol->timeout);
        const Clv__Contact *named;
        for (size_t i = 0; tree->stray_count && (named = clv_named_in(roster, i)); i++) {
            clv_forget_stray(tree, named->id);
        }
    }
    tree->member = true;
    tree->attempt.target = 0;
    tree->superior.id = leader;
    tree->superior.left = false;
    clv_list_neighbours(protocol);
}

void clv_on_beat(clv_protocol *protocol, clv_id from, Clv__Beat *beat) {
    clv_superior *superior = &protocol->tree->superior;
    const bool follows = from == superior->id && !superior->left;
    const bool is_news =
        beat->roster && (!follows || beat->roster->serial > superior->roster->serial);
    if (is_news && gives_place(protocol, beat->roster) &&
        (follows || would_follow(protocol, from, beat))) {
        if (!follows) {
            start_following(protocol, from, beat->roster);
        }
        take_roster(protocol, &beat->roster);
    } else if (is_news || !follows) {
        clv_send_parting(protocol, from);
        if (follows) {
            clv_become_root(protocol);
        }
        return;
    }
    superior->heard = superior->nudged = protocol->now;
    superior->outside = beat->outside;
    if (beat->round_trip > 0) {
        superior->round_trip = beat->round_trip;
    }
    superior->knows_as = 0;
    if (!beat->may_hand_over || !clv_hand_over(protocol)) {
        send_echo(protocol, beat, true);
    }
}

static clv_follower *inherit(clv_protocol *protocol, const Clv__Contact *contact,
                             Clv__Cell **child) {
    return clv_peers_has_left(protocol, contact->id) ? NULL
                                                     : clv_add_follower(protocol, contact, child);
}

void clv_inherit(clv_protocol *protocol, Clv__Roster *roster, const uint32_t *sizes) {
    for (size_t i = clv_seat_of(roster, protocol->id) + 1; i < roster->n_members; i++) {
        inherit(protocol, roster->members[i], NULL);
    }
    for (size_t i = 0; i < roster->n_children; i++) {
        clv_follower *child =
            inherit(protocol, roster->children[i]->members[0], &roster->children[i]);
        if (child && sizes) {
            child->size = sizes[i];
        }
    }
}

// Those ahead in the succession have had their turn, and are taken for lost.
static void take_over(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    const bool vacated = tree->superior.left;
    Clv__Roster *roster = tree->superior.roster;
    clv_tell(protocol, vacated ? CLEAVE_LOG_INFO : CLEAVE_LOG_WARNING,
             "taking over the cell from %s, which %s", clv_peers_name(protocol, tree->superior.id),
             vacated ? "left" : "fell silent");
    break_off(protocol, CLV_RETRY_SECONDS / 2); // most will follow or admit it before then
    tree->succession.formerly = roster->cell;
    tree->succession.vacated = vacated;
    clv_inherit(protocol, roster, NULL);
    if (roster->n_ancestors) {
        clv_start_joining(protocol, roster->ancestors[0]->members[0], CLV__ERRAND__TAKE_SLOT);
    }
    clv__roster__free_unpacked(roster, NULL);
}

// The members take their turns one after another. A child waits for the first few.
static double when_to_act(const clv_protocol *protocol) {
    const clv_tree *tree = protocol->tree;
    const clv_superior *superior = &tree->superior;
    const Clv__Roster *roster = superior->roster;
    const size_t turns = tree->leads ? MIN(roster->n_members - 1, roster->limits->coordinators + 1)
                                     : clv_seat_of(roster, protocol->id) - 1;
    const double turn = clv_interval(protocol) / 2 + 4 * superior->round_trip;
    return superior->heard + (superior->left ? 0 : protocol->timeout) + (double)turns * turn;
}

double clv_follow_tick(clv_protocol *protocol) {
    clv_tree *tree = protocol->tree;
    clv_superior *superior = &tree->superior;
    if (!superior->id) {
        return INFINITY;
    }
    const double deadline = when_to_act(protocol);
    if (protocol->now >= deadline) {
        if (tree->leads) {
            clv_become_root(protocol);
        } else {
            take_over(protocol);
        }
        return INFINITY;
    }
    // An echo to a late leader mends a broken connection, or draws a Parting that was lost.
    const double patience = 1.5 * clv_interval(protocol);
    const bool late = protocol->now >= superior->nudged + patience;
    if (late) {
        superior->nudged = protocol->now;
    }
    if (!superior->left) {
        send_echo(protocol, NULL, late);
    }
    return MIN(deadline, superior->nudged + patience);
}
