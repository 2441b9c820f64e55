#include "node/handle.h"
#include "protocol/recruit/recruit.h"

typedef struct clv_muster {
    SLIST_ENTRY(clv_muster) link;
    enum { TO_FORM, FORMING, TO_LIST, TO_PROFILE, OVER } stage;
    const cleave_recruit_desc *desc;
    cleave_candidate *candidates;
    cleave_profile *profiles;
    size_t count;
} clv_muster;

// False if it has to wait.
static bool advance(clv_muster *muster, clv_protocol *protocol) {
    if (muster->stage == TO_FORM) {
        clv_team_form(protocol, muster->desc, false);
        muster->stage = FORMING;
        return true;
    }
    if (muster->stage == OVER || (muster->stage == FORMING && !clv_team_is_formed(protocol))) {
        return false;
    }
    if (muster->stage == TO_LIST) {
        clv_team_list(protocol, &muster->candidates, &muster->count);
    } else if (muster->stage == TO_PROFILE) {
        clv_profiles_get(protocol, muster->profiles, muster->count);
    }
    muster->stage = OVER;
    return true;
}

bool clv_musters_serve(clv_musters *musters, clv_protocol *protocol) {
    bool has_acted = false;
    clv_muster *muster = NULL;
    SLIST_FOREACH (muster, musters, link) {
        has_acted |= advance(muster, protocol);
    }
    return has_acted;
}

static void hand_in(cleave_node *node, clv_muster *muster) {
    clv_board *board = &node->board;
    pthread_mutex_lock(&board->lock);
    SLIST_INSERT_HEAD(&board->musters, muster, link);
    clv_loop_wake(node->loop);
    while (muster->stage != OVER) {
        pthread_cond_wait(&board->changed, &board->lock);
    }
    SLIST_REMOVE(&board->musters, muster, clv_muster, link);
    pthread_mutex_unlock(&board->lock);
}

cleave_status cleave_node_recruit(cleave_node *node, const cleave_recruit_desc *desc) {
    if (!node) {
        return CLEAVE_INVALID;
    }
    const char *fault = node->visitor ? "a `visitor` has no helpers"
                        : desc        ? clv_recruit_fault(desc)
                                      : NULL;
    if (fault) {
        return cleave_fail(node->runtime, CLEAVE_INVALID, "%s", fault);
    }
    const cleave_status status =
        desc ? clv_node_await_arrival(node, CLV_ARRIVAL_SECONDS) : CLEAVE_OK;
    if (status == CLEAVE_OK) {
        hand_in(node, &(clv_muster){.stage = TO_FORM, .desc = desc});
    }
    return status;
}

cleave_status cleave_node_candidates(cleave_node *node, cleave_candidate **candidates,
                                     size_t *count) {
    if (!node || !candidates || !count) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID, "`%s` is null",
                           candidates ? "count" : "candidates");
    }
    clv_muster muster = {.stage = TO_LIST};
    hand_in(node, &muster);
    *candidates = muster.candidates;
    *count = muster.count;
    return *candidates ? CLEAVE_OK
                       : cleave_fail(node->runtime, CLEAVE_NO_MEMORY, "out of memory for a list");
}

cleave_status cleave_node_profiles(cleave_node *node, cleave_profile *profiles, size_t count) {
    if (!node || !profiles || count > CLEAVE_MAX_PROFILES) {
        return cleave_fail(node ? node->runtime : NULL, CLEAVE_INVALID, "%s",
                           profiles ? "`count` is above CLEAVE_MAX_PROFILES"
                                    : "`profiles` is null");
    }
    hand_in(node, &(clv_muster){.stage = TO_PROFILE, .profiles = profiles, .count = count});
    return CLEAVE_OK;
}
