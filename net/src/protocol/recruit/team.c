// The helpers of a node's tasks: the search for them, the choice, and their replacement.
#include "protocol/recruit/state.h"
#include "protocol/work/origin.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CANDIDATES = 4 * CLEAVE_MAX_HELPERS,
    SMALL_TREE = 64, // asking all of these costs little, and makes the choice exact
    CALLS_PER_TIMEOUT = 3,
    AMOUNT_SIZE = 16,
    REASON_SIZE = sizeof((cleave_candidate *)0)->reason,
};

#define EXCUSED_SECONDS 60
#define SHORTEST_PAUSE 1.0 // between searches
#define LONGEST_PAUSE 60.0
#define SUMMONS_PAUSE 0.5 // shorter than the lease of the ask that answers

// A search widens until enough nodes have answered.
static const struct {
    unsigned hops;
    Clv__Enquiry__Reach reach;
} rounds[] = {{5, CLV__ENQUIRY__REACH__RECOMMENDED},
              {8, CLV__ENQUIRY__REACH__RECOMMENDED},
              {CLV_MOST_HOPS, CLV__ENQUIRY__REACH__NEIGHBOURS}};

enum { LAST_ROUND = sizeof rounds / sizeof *rounds - 1 };

typedef struct candidate {
    clv_notice notice;
    bool is_chosen, was_chosen;
    double excused_until;
    double summon_at;
    uint64_t search;             // the latest that it has answered
    char hindrance[REASON_SIZE]; // empty if it could be chosen
} candidate;

static void start_team(clv_protocol *protocol, clv_team *team, const cleave_recruit_desc *desc) {
    *team =
        (clv_team){.wish = *desc, .salt = clv_random(protocol), .takes_all = desc->helpers == 0};
    team->wish.helpers = team->takes_all ? CLEAVE_MAX_HELPERS : desc->helpers;
    if (desc->policy == CLEAVE_POLICY_AUTO) {
        const bool has_minimum =
            clv_shortfall((double[CLEAVE_RESOURCES]){0}, desc->least, 0) < CLEAVE_RESOURCES;
        team->wish.policy = has_minimum ? CLEAVE_POLICY_FIT : CLEAVE_POLICY_MCE;
    }
    LIST_INSERT_HEAD(&protocol->recruit->teams, team, link);
}

static void end_team(clv_team *team) {
    LIST_REMOVE(team, link);
    clv_table_clear(&team->candidates);
    *team = (clv_team){0};
}

clv_team *clv_team_own(const clv_protocol *protocol) {
    return protocol->recruit->team.wish.helpers ? &protocol->recruit->team : NULL;
}

void clv_team_form(clv_protocol *protocol, const cleave_recruit_desc *desc, bool floods) {
    clv_team *team = &protocol->recruit->team;
    if (clv_team_own(protocol)) {
        end_team(team);
    }
    if (desc) {
        start_team(protocol, team, desc);
        team->floods = floods;
    }
}

static candidate *candidate_of(const clv_team *team, clv_id id) {
    return team ? clv_table_find(&team->candidates, id) : NULL;
}

static void choose(const clv_protocol *protocol, clv_team *team, candidate *helper) {
    helper->is_chosen = helper->was_chosen = true;
    helper->notice.heard_at = helper->summon_at = team->call_at = protocol->now;
    team->chosen++;
}

Clv__Team *clv_team_describe(clv_protocol *protocol, const clv_team *team) {
    cleave_recruit_desc wish = team->wish;
    wish.helpers = team->takes_all ? 0 : wish.helpers;
    Clv__Enquiry enquiry = clv_enquiry_for(&wish);
    Clv__Contact *chosen[CLEAVE_MAX_HELPERS];
    Clv__Team draft = CLV__TEAM__INIT;
    draft.wish = &enquiry;
    draft.chosen = chosen;
    for (size_t i = 0; i < team->candidates.count; i++) {
        const candidate *each = clv_table_at(&team->candidates, i);
        if (each->is_chosen) {
            chosen[draft.n_chosen++] = clv_peers_contact(protocol, each->notice.entry.key);
        }
    }
    return clv_message_copy(&draft.base);
}

// The origin's choice stands. Those of it that have gone fail the first roll calls.
clv_team *clv_team_inherit(clv_protocol *protocol, const Clv__Team *described) {
    clv_team *team = clv_enquiry_has_sound_wish(described->wish) ? malloc(sizeof *team) : NULL;
    if (!team) {
        return NULL;
    }
    const cleave_recruit_desc wish = clv_enquiry_wish(described->wish);
    start_team(protocol, team, &wish);
    team->is_inherited = team->is_formed = true;
    for (size_t i = 0; i < described->n_chosen && team->chosen < team->wish.helpers; i++) {
        const Clv__Contact *contact = described->chosen[i];
        candidate *helper = clv_peers_learn(protocol, contact) && !candidate_of(team, contact->id)
                                ? clv_table_add(&team->candidates, contact->id, sizeof *helper)
                                : NULL;
        if (helper) {
            choose(protocol, team, helper);
        }
    }
    return team;
}

void clv_team_disband(clv_team *inherited) {
    if (inherited) {
        end_team(inherited);
        free(inherited);
    }
}

bool clv_team_is_formed(const clv_protocol *protocol) {
    return !clv_team_own(protocol) || protocol->recruit->team.is_formed;
}

bool clv_team_is_empty(const clv_team *team) {
    return team->chosen == 0;
}

bool clv_team_is_forlorn(const clv_protocol *protocol, const clv_team *team) {
    return team->chosen == 0 && !team->search && !team->has_vacancy && team->pause > 0 &&
           protocol->now < team->due && clv_protocol_standing(protocol).nodes <= team->nodes;
}

bool clv_team_has(const clv_team *team, clv_id id) {
    const candidate *found = candidate_of(team, id);
    return found && found->is_chosen;
}

bool clv_team_has_had(const clv_team *team, clv_id id) {
    const candidate *found = candidate_of(team, id);
    return found && found->was_chosen;
}

bool clv_teams_have(const clv_protocol *protocol, clv_id id) {
    const clv_team *team = LIST_FIRST(&protocol->recruit->teams);
    while (team && !clv_team_has(team, id)) {
        team = LIST_NEXT(team, link);
    }
    return team;
}

static void dismiss(clv_protocol *protocol, clv_team *team, candidate *helper, const char *why) {
    snprintf(helper->hindrance, sizeof helper->hindrance, "%s", why);
    helper->is_chosen = false;
    team->chosen--;
    team->has_vacancy = true;
    clv_blackboard_strike(protocol, helper->notice.entry.key);
    clv_tell(protocol, CLEAVE_LOG_WARNING, "looking for a helper in place of %s: %s",
             clv_peers_name(protocol, helper->notice.entry.key), why);
    clv_wake_by(protocol, protocol->now);
}

void clv_teams_lose(clv_protocol *protocol, clv_id id) {
    clv_team *team = NULL;
    LIST_FOREACH (team, &protocol->recruit->teams, link) {
        if (clv_team_has(team, id)) {
            dismiss(protocol, team, candidate_of(team, id), "it was lost");
        }
    }
}

void clv_team_excuse(clv_protocol *protocol, clv_team *team, clv_id id, const char *why) {
    if (clv_team_has(team, id)) {
        candidate_of(team, id)->excused_until = protocol->now + EXCUSED_SECONDS;
        dismiss(protocol, team, candidate_of(team, id), why);
    }
}

// As in "2.5GB". A bare G would read as a power of 1,024.
static const char *amount_text(cleave_resource resource, double amount, char text[AMOUNT_SIZE]) {
    const bool is_size = resource == CLEAVE_RESOURCE_MEMORY || resource == CLEAVE_RESOURCE_STORAGE;
    const char *unit = is_size ? "B" : resource == CLEAVE_RESOURCE_BANDWIDTH ? "B/s" : "";
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t power = 0;
    for (; amount >= 1000 && power + 1 < sizeof prefixes / sizeof *prefixes; power++) {
        amount /= 1000;
    }
    snprintf(text, AMOUNT_SIZE, "%.4g%s%s", amount, prefixes[power], unit);
    return text;
}

// What a helper has free shrinks by the very work that it is given, so only its power still counts.
static void find_hindrance(const clv_team *team, const Clv__Offer *offer, bool is_chosen,
                           char why[REASON_SIZE]) {
    const double *least = team->wish.least;
    const cleave_resource lacking =
        clv_shortfall(offer->amounts, least, is_chosen ? CLEAVE_RESOURCE_CHARGE : 0);
    if (*offer->restraint || lacking == CLEAVE_RESOURCES) {
        snprintf(why, REASON_SIZE, "%s", offer->restraint);
    } else if (lacking == CLEAVE_RESOURCE_MAINS) {
        snprintf(why, REASON_SIZE, "it runs on its battery, and mains power is required");
    } else {
        char amounts[2][AMOUNT_SIZE];
        snprintf(why, REASON_SIZE, "it offers %s=%s, and %s is required",
                 cleave_resource_text(lacking),
                 amount_text(lacking, offer->amounts[lacking], amounts[0]),
                 amount_text(lacking, least[lacking], amounts[1]));
    }
}

static void hear(clv_protocol *protocol, clv_team *team, const Clv__Offer *offer) {
    candidate *from = candidate_of(team, offer->node->id);
    if (!from && (team->candidates.count == MOST_CANDIDATES ||
                  !(from = clv_table_add(&team->candidates, offer->node->id, sizeof *from)))) {
        return;
    }
    memcpy(from->notice.amounts, offer->amounts, sizeof from->notice.amounts);
    from->notice.heard_at = protocol->now;
    if (team->search && from->search != team->search && offer->node->id != protocol->id) {
        from->search = team->search;
        team->answers++;
        team->due = fmax(team->due, protocol->now + clv_patience(protocol));
    }
    char why[REASON_SIZE];
    find_hindrance(team, offer, from->is_chosen, why);
    if (from->is_chosen && *why) {
        dismiss(protocol, team, from, why);
    } else if (protocol->now >= from->excused_until) {
        memcpy(from->hindrance, why, sizeof why);
    }
}

void clv_teams_hear(clv_protocol *protocol, const Clv__Offer *offer) {
    clv_team *team = NULL;
    LIST_FOREACH (team, &protocol->recruit->teams, link) {
        if (team->is_inherited || offer->node->id != protocol->id) {
            hear(protocol, team, offer);
        }
    }
}

// All candidates in the policy's order, from malloc.
static clv_merit *rank_candidates(clv_protocol *protocol, const clv_team *team) {
    clv_merit *merits = calloc(team->candidates.count + 1, sizeof *merits);
    if (merits) {
        for (size_t i = 0; i < team->candidates.count; i++) {
            merits[i].notice = clv_table_at(&team->candidates, i);
        }
        clv_rank(protocol, &team->wish, team->salt, merits, team->candidates.count);
    }
    return merits;
}

static bool is_spare(const clv_protocol *protocol, const candidate *node) {
    return !node->is_chosen && !*node->hindrance &&
           protocol->now < node->notice.heard_at + CLV_OFFER_SECONDS &&
           !clv_peers_has_left(protocol, node->notice.entry.key);
}

static void fill_vacancies(clv_protocol *protocol, clv_team *team) {
    clv_merit *merits = rank_candidates(protocol, team);
    for (size_t i = 0; merits && i < team->candidates.count; i++) {
        candidate *next = (candidate *)merits[i].notice;
        if (team->chosen < team->wish.helpers && is_spare(protocol, next)) {
            choose(protocol, team, next);
            clv_tell(protocol, team->is_formed ? CLEAVE_LOG_WARNING : CLEAVE_LOG_INFO,
                     "%s is chosen as a helper", clv_peers_name(protocol, next->notice.entry.key));
        }
    }
    free(merits);
    team->has_vacancy = false;
}

static void offer_self(clv_protocol *protocol, const clv_team *team) {
    clv_offer_send(protocol, &protocol->id, 1, team->wish.least, true);
}

static void start_round(clv_protocol *protocol, clv_team *team, unsigned round) {
    Clv__Enquiry enquiry = clv_enquiry_for(&team->wish);
    enquiry.id = team->search;
    enquiry.round = team->round = round;
    enquiry.hops = rounds[round].hops;
    enquiry.reach = team->nodes <= SMALL_TREE ? CLV__ENQUIRY__REACH__EVERYONE : rounds[round].reach;
    clv_enquiry_hear(protocol, &enquiry);
    team->due = protocol->now +
                (round == LAST_ROUND ? protocol->timeout : enquiry.hops * clv_patience(protocol));
}

static void start_search(clv_protocol *protocol, clv_team *team, unsigned nodes) {
    for (size_t i = team->candidates.count; i-- > 0;) {
        candidate *each = clv_table_at(&team->candidates, i);
        const bool is_crowded = team->candidates.count > MOST_CANDIDATES / 2;
        if (!(is_crowded ? each->is_chosen : each->was_chosen) &&
            protocol->now > each->notice.heard_at + CLV_OFFER_SECONDS) {
            clv_table_remove(&team->candidates, &each->notice.entry);
        }
    }
    team->search = clv_random(protocol) | 1;
    team->answers = 0;
    team->nodes = nodes;
    if (team->is_inherited) {
        offer_self(protocol, team);
    }
    const bool asks_all = nodes <= SMALL_TREE || team->takes_all || team->floods;
    start_round(protocol, team, asks_all ? LAST_ROUND : 0);
}

static bool has_found_enough(const clv_protocol *protocol, const clv_team *team) {
    size_t count = team->chosen;
    for (size_t i = 0; i < team->candidates.count; i++) {
        count += is_spare(protocol, clv_table_at(&team->candidates, i));
    }
    return count >= team->wish.helpers;
}

static void end_search(clv_protocol *protocol, clv_team *team) {
    fill_vacancies(protocol, team);
    if (!team->is_formed && team->chosen == 0) {
        clv_tell(protocol, CLEAVE_LOG_WARNING,
                 "no node fits as a helper; the work starts, and the search goes on");
    } else if (!team->is_formed && team->chosen < team->wish.helpers && !team->takes_all) {
        clv_tell(protocol, CLEAVE_LOG_WARNING,
                 "found only %u of %u helpers; the work starts, and the search goes on",
                 team->chosen, team->wish.helpers);
    }
    team->is_formed = true;
    team->search = 0;
    team->pause = fmin(fmax(2 * team->pause, SHORTEST_PAUSE), LONGEST_PAUSE);
    team->due = protocol->now + team->pause;
    clv_wake_by(protocol, protocol->now); // a task may be waiting for the verdict
}

static void search(clv_protocol *protocol, clv_team *team) {
    const unsigned nodes = clv_protocol_standing(protocol).nodes;
    if (team->has_vacancy && !team->search) {
        fill_vacancies(protocol, team);
        team->due = team->pause = 0;
    }
    const bool is_short = team->chosen < team->wish.helpers && !TAILQ_EMPTY(&protocol->work->own);
    const bool has_grown = nodes > team->nodes && nodes <= SMALL_TREE;
    if (!team->search &&
        (!team->is_formed || (is_short && (has_grown || clv_is_due(protocol, team->due))))) {
        start_search(protocol, team, nodes);
    }
    const bool have_all_answered = team->answers + 1 >= nodes;
    if (team->search && (have_all_answered || protocol->now >= team->due)) {
        if (have_all_answered || team->round == LAST_ROUND || has_found_enough(protocol, team)) {
            end_search(protocol, team);
        } else {
            start_round(protocol, team, team->round + 1);
        }
    }
    if (team->search || is_short) {
        clv_wake_by(protocol, team->due);
    }
}

static void summon(clv_protocol *protocol, const candidate *helper, bool has_work) {
    Clv__Summons summons = CLV__SUMMONS__INIT;
    summons.origin = clv_peers_contact(protocol, protocol->id);
    summons.has_work = has_work;
    CLV_SEND_RECRUIT(protocol, helper->notice.entry.key, SUMMONS, summons, &summons, CLV_INSIST);
}

static void call_roll(clv_protocol *protocol, clv_team *team) {
    for (size_t i = 0; i < team->candidates.count; i++) {
        candidate *each = clv_table_at(&team->candidates, i);
        if (each->is_chosen && each->notice.entry.key == protocol->id) {
            offer_self(protocol, team);
        } else if (each->is_chosen && protocol->now > each->notice.heard_at + protocol->timeout) {
            dismiss(protocol, team, each, "it was lost");
        } else if (each->is_chosen) {
            summon(protocol, each, false);
        }
    }
    team->call_at = protocol->now + protocol->timeout / CALLS_PER_TIMEOUT;
    clv_wake_by(protocol, team->call_at);
}

// The tree is not told of a team's work, so a helper that holds none of it is.
static void summon_idle(clv_protocol *protocol, clv_team *team, const clv_own *own) {
    const bool is_new = team->summoned_for != own->job->id;
    team->summoned_for = own->job->id;
    for (size_t i = 0; i < team->candidates.count; i++) {
        candidate *each = clv_table_at(&team->candidates, i);
        const clv_helper *helper = clv_table_find(&own->helpers, each->notice.entry.key);
        if (!each->is_chosen || each->notice.entry.key == protocol->id) {
            continue;
        }
        if (helper && helper->held.count > 0) {
            each->summon_at = protocol->now + clv_patience(protocol);
        } else if (is_new || clv_is_due(protocol, each->summon_at)) {
            summon(protocol, each, true);
            each->summon_at = protocol->now + SUMMONS_PAUSE;
            clv_wake_by(protocol, each->summon_at);
        }
    }
}

void clv_team_tick(clv_protocol *protocol, clv_team *team) {
    search(protocol, team);
    if (team->chosen > 0 && clv_is_due(protocol, team->call_at)) {
        call_roll(protocol, team);
    }
    const clv_own *own = clv_origin_for_team(protocol, team);
    if (own) {
        summon_idle(protocol, team, own);
    }
}

bool clv_team_list(clv_protocol *protocol, cleave_candidate **list, size_t *count) {
    const clv_team *team = &protocol->recruit->team;
    clv_merit *merits = rank_candidates(protocol, team);
    *list = merits ? calloc(team->candidates.count + 1, sizeof **list) : NULL;
    *count = *list ? team->candidates.count : 0;
    for (size_t i = 0; i < *count; i++) {
        const candidate *from = (const candidate *)merits[i].notice;
        cleave_candidate *to = &(*list)[i];
        to->id = from->notice.entry.key;
        to->efficiency = clv_efficiency_of(protocol, to->id);
        to->chosen = from->is_chosen;
        to->was_chosen = from->was_chosen;
        snprintf(to->name, sizeof to->name, "%s", clv_peers_name(protocol, to->id));
        memcpy(to->amounts, from->notice.amounts, sizeof to->amounts);
        memcpy(to->reason, from->hindrance, sizeof to->reason);
        if (!to->chosen && !*to->reason) {
            snprintf(to->reason, sizeof to->reason, "the policy %s chose others",
                     cleave_policy_text(team->wish.policy));
        }
    }
    free(merits);
    return *list;
}
