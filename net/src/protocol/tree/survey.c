#include "protocol/tree/survey.h"

#include "protocol/tree/place.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MAX_CELLS = 16384,
    MAX_ASKED = 32,    // at once, since each may need a connection
    MAX_TRIES = 12,    // which leaves time for a dial to fail and a lookup
    ENTRY_SECONDS = 5, // for a visitor to find any node
    SURVEY_SECONDS = 60,
};

typedef struct question {
    clv_entry entry;
    uint64_t parent;
    bool climbs; // the answer only shows the way to the root
    clv_id members[CLV_MAX_NAMED];
    size_t member_count;
    unsigned tries;
    double due;
} question;

typedef struct clv_survey {
    clv_table questions, listed; // the latter by cell
    cleave_cell *cells;
    size_t count, capacity;
    unsigned asked;
    clv_id entry; // 0 until there is one
    bool fell_back, over;
    double started, due;
} clv_survey;

void clv_survey_destroy(clv_protocol *protocol) {
    clv_survey *survey = protocol->survey;
    if (survey) {
        clv_table_clear(&survey->questions);
        clv_table_clear(&survey->listed);
        free(survey->cells);
        free(survey);
        protocol->survey = NULL;
    }
}

void clv_survey_start(clv_protocol *protocol) {
    clv_survey_destroy(protocol);
    protocol->surveying = true;
    protocol->survey = calloc(1, sizeof *protocol->survey);
    if (protocol->survey) {
        protocol->survey->started = protocol->now;
    }
}

static question *add_question(clv_protocol *protocol, uint64_t parent) {
    clv_survey *survey = protocol->survey;
    question *added = survey->count + survey->questions.count < MAX_CELLS
                          ? clv_table_add(&survey->questions, clv_random(protocol), sizeof *added)
                          : NULL;
    if (added) {
        added->parent = parent;
        added->due = survey->due = protocol->now;
    }
    return added;
}

static void ask_entry(clv_protocol *protocol, bool climbs) {
    question *added = add_question(protocol, 0);
    if (added) {
        added->climbs = climbs;
        added->members[added->member_count++] = protocol->survey->entry;
    }
}

static void ask_cell(clv_protocol *protocol, const Clv__Cell *cell, uint64_t parent) {
    question *added = add_question(protocol, parent);
    for (size_t i = 0; added && i < MIN(cell->n_members, CLV_MAX_NAMED); i++) {
        clv_peers_learn(protocol, cell->members[i]);
        added->members[added->member_count++] = cell->members[i]->id;
    }
}

static void drop_question(clv_survey *survey, question *dropped) {
    survey->asked -= dropped->tries > 0;
    clv_table_remove(&survey->questions, &dropped->entry);
}

static bool list_cell(clv_protocol *protocol, const Clv__Roster *roster, uint64_t parent) {
    clv_survey *survey = protocol->survey;
    if (survey->count == survey->capacity) {
        const size_t capacity = MAX(2 * survey->capacity, 4);
        cleave_cell *cells = realloc(survey->cells, capacity * sizeof *cells);
        if (!cells) {
            return false;
        }
        survey->cells = cells;
        survey->capacity = capacity;
    }
    if (clv_table_find(&survey->listed, roster->cell) ||
        !clv_table_add(&survey->listed, roster->cell, sizeof(clv_entry))) {
        return false;
    }
    cleave_cell *cell = &survey->cells[survey->count++];
    *cell = (cleave_cell){
        .id = roster->cell,
        .parent = parent,
        .member_count = (unsigned)roster->n_members,
        .coordinator_count = MIN((unsigned)roster->n_members, roster->limits->coordinators),
    };
    for (size_t i = 0; i < roster->n_members; i++) {
        cleave_member *member = &cell->members[i];
        clv_peers_learn(protocol, roster->members[i]); // for cleave_node_profiles()
        member->id = roster->members[i]->id;
        snprintf(member->name, sizeof member->name, "%s", roster->members[i]->name);
    }
    return true;
}

void clv_survey_on_answer(clv_protocol *protocol, uint64_t id, const Clv__Roster *roster) {
    clv_survey *survey = protocol->survey;
    question *answered = survey ? clv_table_find(&survey->questions, id) : NULL;
    if (!answered) {
        return;
    }
    const uint64_t parent = answered->parent;
    const bool climbs = answered->climbs && roster->n_ancestors;
    drop_question(survey, answered);
    survey->due = protocol->now;
    if (climbs) {
        ask_cell(protocol, roster->ancestors[roster->n_ancestors - 1], 0);
    } else if (list_cell(protocol, roster, parent)) {
        for (size_t i = 0; i < roster->n_children; i++) {
            ask_cell(protocol, roster->children[i], roster->cell);
        }
    }
}

void clv_survey_on_question(clv_protocol *protocol, clv_id from, const Clv__Question *asked) {
    if (protocol->tree->member) {
        clv_roster_draft draft;
        Clv__Answer answer = CLV__ANSWER__INIT;
        answer.question = asked->id;
        answer.roster = clv_draft_roster(protocol, &draft);
        CLV_SEND_TREE(protocol, from, ANSWER, answer, &answer, CLV_TRY);
    }
}

// Each try goes to the next member.
static void ask(clv_protocol *protocol, question *asked) {
    protocol->survey->asked += !asked->tries;
    const clv_id to = asked->members[asked->tries++ % asked->member_count];
    asked->due = protocol->now + CLV_RETRY_SECONDS;
    if (to == protocol->id) {
        clv_roster_draft draft;
        clv_survey_on_answer(protocol, asked->entry.key, clv_draft_roster(protocol, &draft));
        return;
    }
    Clv__Question message = CLV__QUESTION__INIT;
    message.id = asked->entry.key;
    CLV_SEND_TREE(protocol, to, QUESTION, question, &message, CLV_INSIST);
}

static void ask_those_due(clv_protocol *protocol) {
    clv_survey *survey = protocol->survey;
    survey->due = INFINITY;
    for (size_t i = survey->questions.count; i-- > 0;) {
        question *open = clv_table_at(&survey->questions, i);
        if (protocol->now < open->due) {
            survey->due = MIN(survey->due, open->due);
        } else if (open->tries == MAX_TRIES) {
            survey->fell_back |= open->climbs; // there is nothing to fall back on
            drop_question(survey, open);
            survey->due = protocol->now;
        } else if (open->tries || survey->asked < MAX_ASKED) {
            survey->due = MIN(survey->due, protocol->now + CLV_RETRY_SECONDS);
            ask(protocol, open);
        }
    }
}

void clv_survey_tick(clv_protocol *protocol) {
    clv_survey *survey = protocol->survey;
    if (!survey || survey->over) {
        return;
    }
    if (!survey->entry) {
        survey->entry = protocol->tree->member ? protocol->id : protocol->tree->entry;
        if (survey->entry) {
            ask_entry(protocol, true);
        }
    }
    while (survey->entry && protocol->now >= survey->due) {
        ask_those_due(protocol);
        // If the root is silent, the entry's own subtree is all that can be shown.
        if (!survey->questions.count && !survey->count && !survey->fell_back) {
            survey->fell_back = true;
            ask_entry(protocol, false);
        }
    }
    const double deadline = survey->started + (survey->entry ? SURVEY_SECONDS : ENTRY_SECONDS);
    survey->over = protocol->now >= deadline || (survey->entry && !survey->questions.count);
    if (!survey->over) {
        clv_wake_by(protocol, survey->entry ? MIN(survey->due, deadline) : deadline);
    } else if (!survey->count) {
        clv_tree_doubt_way_up(protocol);
    }
}

bool clv_protocol_surveyed(clv_protocol *protocol, cleave_cell **cells, size_t *count) {
    clv_survey *survey = protocol->survey;
    if (!protocol->surveying || (survey && !survey->over)) {
        return false;
    }
    protocol->surveying = false;
    *cells = NULL;
    *count = 0;
    if (survey) {
        *cells = survey->cells;
        *count = survey->count;
        survey->cells = NULL;
        clv_survey_destroy(protocol);
    }
    return true;
}
