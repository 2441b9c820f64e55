// A node that is hot or low on charge declines loans, as it would for a kernel that it lacks. So
// origins learn why, and lenders pass it over. What it repeats of its own tasks is not held back.
#include "protocol/work/borrower.h"
#include "protocol/work/origin.h"
#include <stdio.h>

cleave_lending clv_lending_to(const clv_protocol *protocol, clv_id origin, const Clv__Job *job) {
    const clv_own *own = origin == protocol->id ? clv_own_find(protocol, job->id) : NULL;
    return own && !own->is_foreign ? CLEAVE_LENDING_FULL : protocol->work->lending;
}

static void announce(clv_protocol *protocol, cleave_lending lending, const char *why) {
    static const char *const deeds[] = {
        [CLEAVE_LENDING_SLOWED] = "works at half speed for others",
        [CLEAVE_LENDING_STOPPED] = "takes no more work from others",
        [CLEAVE_LENDING_WITHDRAWN] = "hands back all work and takes no more",
    };
    if (lending == CLEAVE_LENDING_FULL) {
        clv_tell(protocol, CLEAVE_LOG_WARNING, "this node works at full speed again");
    } else {
        clv_tell(protocol, CLEAVE_LOG_WARNING, "this node %s: %s", deeds[lending], why);
    }
}

void clv_work_restrain(clv_protocol *protocol, cleave_lending lending, const char *why) {
    clv_work *work = protocol->work;
    if (work->leave_at > 0) {
        return;
    }
    snprintf(work->restraint, sizeof work->restraint, "%s", why);
    if (lending == work->lending) {
        return;
    }
    announce(protocol, lending, why);
    if (work->lending >= CLEAVE_LENDING_STOPPED && lending < CLEAVE_LENDING_STOPPED) {
        for (clv_speed *speed = work->speeds; speed < work->speeds + CLV_PACES; speed++) {
            speed->declined = false;
        }
        work->hunger.ask_at = protocol->now;
    }
    work->lending = lending;
}

// Leaves the job with the pieces that have started. Returns whether it had more.
static bool give_up_unstarted(clv_protocol *protocol, clv_borrowed *borrowed) {
    clv_bites_shorten(protocol, borrowed);
    for (clv_bite *bite = TAILQ_FIRST(&borrowed->bites), *next; bite; bite = next) {
        next = TAILQ_NEXT(bite, link);
        if (bite->stage == CLV_BITE_FETCHING) {
            cleave_ranges_add(&borrowed->waiting, bite->indices);
            clv_bite_drop(protocol, bite);
        }
    }
    const bool had_more = borrowed->waiting.count > 0;
    clv_set_unite(&borrowed->returned, &borrowed->waiting);
    cleave_ranges_clear(&borrowed->waiting);
    return had_more;
}

void clv_restraint_tick(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    if (work->lending < CLEAVE_LENDING_STOPPED) {
        return;
    }
    clv_bites_look(protocol);
    for (clv_borrowed *borrowed = TAILQ_FIRST(&work->borrowed), *next; borrowed; borrowed = next) {
        next = TAILQ_NEXT(borrowed, link);
        const cleave_lending lending = clv_lending_to(protocol, borrowed->origin, borrowed->job);
        if (lending == CLEAVE_LENDING_FULL) {
            continue;
        }
        const bool had_more = give_up_unstarted(protocol, borrowed);
        const bool is_over = lending == CLEAVE_LENDING_WITHDRAWN || TAILQ_EMPTY(&borrowed->bites);
        if (is_over || had_more) {
            Clv__Report report = CLV__REPORT__INIT;
            clv_report_refusal(protocol, borrowed->origin, borrowed->job, work->restraint, &report);
            (is_over ? clv_borrowed_return_with : clv_report_send)(protocol, borrowed, &report);
        }
    }
}
