// How an enquiry spreads: to the peers that this node's blackboard recommends and, if those are too
// few, to a share of its neighbours that shrinks over the last hops.
#include "protocol/check.h"
#include "protocol/recruit/state.h"
#include <string.h>

enum {
    FULL_SHARE_HOPS = 3, // with so many left, it goes to every neighbour
    CHOICE = 2,          // recommendations for each helper, so that a policy has some to rank
};

cleave_recruit_desc clv_enquiry_wish(const Clv__Enquiry *enquiry) {
    cleave_recruit_desc wish = {.helpers = enquiry->helpers, .policy = enquiry->policy};
    memcpy(wish.least, enquiry->least, sizeof wish.least);
    memcpy(wish.weights, enquiry->weights, sizeof wish.weights);
    return wish;
}

Clv__Enquiry clv_enquiry_for(cleave_recruit_desc *wish) {
    Clv__Enquiry enquiry = CLV__ENQUIRY__INIT;
    enquiry.helpers = wish->helpers;
    enquiry.policy = wish->policy;
    enquiry.least = wish->least;
    enquiry.weights = wish->weights;
    enquiry.n_least = enquiry.n_weights = CLEAVE_RESOURCES;
    return enquiry;
}

bool clv_enquiry_has_sound_wish(const Clv__Enquiry *enquiry) {
    if (!enquiry || enquiry->n_least != CLEAVE_RESOURCES ||
        enquiry->n_weights != CLEAVE_RESOURCES) {
        return false;
    }
    const cleave_recruit_desc wish = clv_enquiry_wish(enquiry);
    return !clv_recruit_fault(&wish);
}

static bool has_passed(const Clv__Enquiry *enquiry, clv_id id) {
    return clv_position_of(enquiry->path, enquiry->n_path, id) < enquiry->n_path;
}

// They only answer, or each would start a search of its own. Returns how many there are.
static size_t pass_to_recommended(clv_protocol *protocol, Clv__Enquiry enquiry) {
    const clv_table *blackboard = &protocol->recruit->blackboard;
    const cleave_recruit_desc wish = clv_enquiry_wish(&enquiry);
    clv_merit merits[CLV_BLACKBOARD_SIZE];
    size_t count = 0;
    for (size_t i = 0; i < blackboard->count; i++) {
        clv_notice *notice = clv_table_at(blackboard, i);
        if (protocol->now < notice->heard_at + CLV_OFFER_SECONDS &&
            clv_shortfall(notice->amounts, wish.least, 0) == CLEAVE_RESOURCES &&
            !has_passed(&enquiry, notice->entry.key)) {
            merits[count++].notice = notice;
        }
    }
    clv_rank(protocol, &wish, enquiry.id, merits, count);
    enquiry.hops = 0;
    for (size_t i = 0; i < MIN(count, (size_t)CHOICE * wish.helpers); i++) {
        const clv_id peer = merits[i].notice->entry.key;
        CLV_SEND_RECRUIT(protocol, peer, ENQUIRY, enquiry, &enquiry, CLV_TRY);
    }
    return count;
}

static void pass_to_neighbours(clv_protocol *protocol, Clv__Enquiry enquiry) {
    unsigned count = 0;
    uint64_t serial = 0;
    const clv_neighbour *neighbours = clv_tree_neighbours(protocol, &count, &serial);
    unsigned left = 0;
    for (unsigned i = 0; i < count; i++) {
        left += !has_passed(&enquiry, neighbours[i].id);
    }
    unsigned wanted = howmany(left * MIN(enquiry.hops, FULL_SHARE_HOPS), FULL_SHARE_HOPS);
    enquiry.hops--;
    for (unsigned i = 0; i < count && left > 0; i++) {
        if (!has_passed(&enquiry, neighbours[i].id) && clv_random(protocol) % left-- < wanted) {
            wanted--;
            CLV_SEND_RECRUIT(protocol, neighbours[i].id, ENQUIRY, enquiry, &enquiry, CLV_INSIST);
        }
    }
}

static void pass_on(clv_protocol *protocol, Clv__Enquiry enquiry) {
    clv_id path[CLV_MOST_HOPS];
    for (size_t i = 0; i < enquiry.n_path; i++) {
        path[i] = enquiry.path[i];
    }
    path[enquiry.n_path++] = protocol->id;
    enquiry.path = path;
    if (enquiry.reach != CLV__ENQUIRY__REACH__RECOMMENDED ||
        pass_to_recommended(protocol, enquiry) < enquiry.helpers) {
        pass_to_neighbours(protocol, enquiry);
    }
}

void clv_enquiry_hear(clv_protocol *protocol, const Clv__Enquiry *enquiry) {
    clv_recruit *recruit = protocol->recruit;
    struct clv_sighting *seen = recruit->recent;
    while (seen < recruit->recent + CLV_RECENT_ENQUIRIES && seen->id != enquiry->id) {
        seen++;
    }
    const bool is_new = seen == recruit->recent + CLV_RECENT_ENQUIRIES;
    if (is_new) {
        seen = &recruit->recent[recruit->enquiry_count++ % CLV_RECENT_ENQUIRIES];
        *seen = (struct clv_sighting){enquiry->id, 0};
    }
    const unsigned progress = enquiry->round * CLV_MOST_HOPS + enquiry->hops;
    if (enquiry->hops > 0 && progress > seen->progress) {
        seen->progress = progress;
        pass_on(protocol, *enquiry);
    }
    if (is_new && enquiry->n_path > 0 && !protocol->node.visitor) {
        clv_offer_send(protocol, enquiry->path, enquiry->n_path, enquiry->least,
                       enquiry->reach == CLV__ENQUIRY__REACH__EVERYONE);
    }
}
