#include "protocol/check.h"

#include <math.h>
#include <string.h>

// The size of the character at `text`, or 0 if it is malformed or a control.
static size_t character_size(const unsigned char *text) {
    static const uint32_t least[] = {0, 0, 0xA0, 0x800, 0x10000};
    if (*text < 0x80) {
        return *text >= ' ' && *text != 0x7F;
    }
    if (*text < 0xC0 || *text >= 0xF8) {
        return 0;
    }
    const size_t size = *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    uint32_t code = *text & 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= least[size] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? size : 0;
}

bool clv_is_text(const char *text, size_t max_size) {
    size_t at = 0;
    for (size_t size = 1; size && at <= max_size; at += size) {
        if (!text[at]) {
            return true;
        }
        size = character_size((const unsigned char *)text + at);
    }
    return false;
}

bool clv_is_contact(const Clv__Contact *contact) {
    bool good = contact && contact->id && contact->n_addresses <= CLV_MAX_ADDRESSES &&
                (!contact->name || clv_is_text(contact->name, CLEAVE_MAX_NAME));
    for (size_t i = 0; good && i < contact->n_addresses; i++) {
        good = clv_is_text(contact->addresses[i], CLV_MAX_ADDRESS);
    }
    return good;
}

size_t clv_position_of(const clv_id *ids, size_t count, clv_id id) {
    size_t position = 0;
    while (position < count && ids[position] != id) {
        position++;
    }
    return position;
}

bool clv_is_path(const clv_id *ids, size_t count) {
    bool good = count <= CLV_MAX_ROUTE;
    for (size_t i = 0; good && i < count; i++) {
        good = ids[i] && clv_position_of(ids, i, ids[i]) == i;
    }
    return good;
}

static bool are_contacts(Clv__Contact *const *contacts, size_t count, size_t max_count) {
    bool good = count >= 1 && count <= max_count;
    for (size_t i = 0; good && i < count; i++) {
        good = clv_is_contact(contacts[i]);
    }
    return good;
}

static bool is_cell(const Clv__Cell *cell, size_t max_named) {
    return cell && cell->id && are_contacts(cell->members, cell->n_members, max_named);
}

static bool is_cell_of(const Clv__Cell *cell, clv_id leader) {
    return is_cell(cell, CLV_MAX_NAMED) && cell->members[0]->id == leader;
}

static bool are_cells(Clv__Cell *const *cells, size_t count, size_t max_count, size_t max_in_last) {
    bool good = count <= max_count;
    for (size_t i = 0; good && i < count; i++) {
        good = is_cell(cells[i], i + 1 < count ? CLV_MAX_NAMED : max_in_last);
    }
    return good;
}

static bool is_rank(const Clv__Rank *rank) {
    return rank && rank->root && rank->depth <= CLV_MAX_COUNT;
}

static bool are_limits(const Clv__Limits *limits) {
    return limits && limits->coordinators >= 2 && limits->coordinators <= limits->cell_size &&
           limits->cell_size <= CLEAVE_MAX_CELL_SIZE && limits->children >= 1 &&
           limits->children <= CLEAVE_MAX_CHILDREN && limits->loss_seconds >= CLV_MIN_LOSS &&
           limits->loss_seconds <= CLV_MAX_LOSS;
}

static bool is_roster(const Clv__Roster *roster) {
    return roster && roster->cell && are_limits(roster->limits) && is_rank(roster->rank) &&
           are_contacts(roster->members, roster->n_members, roster->limits->cell_size) &&
           are_cells(roster->children, roster->n_children, roster->limits->children,
                     CLV_MAX_NAMED) &&
           are_cells(roster->ancestors, roster->n_ancestors, CLV_MAX_DEPTH, CLV_MAX_NAMED_AT_ROOT);
}

static bool is_beat(const Clv__Beat *beat, clv_id from) {
    return isfinite(beat->stamp) && beat->round_trip >= 0 && beat->round_trip <= CLV_MAX_LOSS &&
           beat->outside <= CLV_MAX_COUNT &&
           (!beat->sounding || beat->sounding->n_panel <= CLV_MAX_PANEL) &&
           (!beat->roster || (is_roster(beat->roster) && beat->roster->members[0]->id == from));
}

static bool is_room(const Clv__Room *room) {
    return room && room->all_seats <= CLV_MAX_COUNT && room->seats <= room->all_seats &&
           room->slots <= CLV_MAX_COUNT && room->seat_depth <= CLV_MAX_DEPTH &&
           room->slot_depth <= CLV_MAX_DEPTH;
}

static bool is_echo(const Clv__Echo *echo, clv_id from) {
    return isfinite(echo->stamp) &&
           (!echo->cost || (echo->cost->least >= 0 && echo->cost->usual >= echo->cost->least)) &&
           (!echo->cell || (is_cell_of(echo->cell, from) && is_room(echo->room) &&
                            echo->size >= 1 && echo->size <= CLV_MAX_COUNT));
}

static bool is_handover(const Clv__Handover *handover) {
    const Clv__Roster *above = handover->above;
    bool good = handover->outside <= CLV_MAX_COUNT &&
                (!above || (is_roster(above) && above->n_ancestors < CLV_MAX_DEPTH));
    for (size_t i = 0; good && i < handover->n_sizes; i++) {
        good = handover->sizes[i] >= 1 && handover->sizes[i] <= CLV_MAX_COUNT;
    }
    return good;
}

static bool is_hail(const Clv__Hail *hail, clv_id from) {
    return (unsigned)hail->turn <= CLV__HAIL__TURN__PASSED && clv_is_contact(hail->hailer) &&
           (hail->turn == CLV__HAIL__TURN__PASSED || hail->hailer->id == from) &&
           (!hail->rank || is_rank(hail->rank));
}

static bool is_errand(Clv__Errand errand) {
    return (unsigned)errand <= CLV__ERRAND__TAKE_SLOT;
}

static bool is_join(const Clv__Join *join, clv_id from) {
    return is_errand(join->errand) && is_cell_of(join->cell, from) &&
           (!join->rank || is_rank(join->rank));
}

static bool is_redirect(const Clv__Redirect *redirect) {
    return is_errand(redirect->errand) && (!redirect->to || clv_is_contact(redirect->to));
}

static bool is_lookup(const Clv__Lookup *lookup, clv_id from) {
    return clv_is_contact(lookup->seeker) && lookup->target && lookup->n_path &&
           clv_is_path(lookup->path, lookup->n_path) && lookup->path[0] == lookup->seeker->id &&
           lookup->path[lookup->n_path - 1] == from;
}

static const char *check_tree(const Clv__Tree *tree, clv_id from) {
    switch (tree->body_case) {
    case CLV__TREE__BODY_BEAT:
        return is_beat(tree->beat, from) ? NULL : "a malformed beat";
    case CLV__TREE__BODY_ECHO:
        return is_echo(tree->echo, from) ? NULL : "a malformed echo";
    case CLV__TREE__BODY_HAIL:
        return is_hail(tree->hail, from) ? NULL : "a malformed hail";
    case CLV__TREE__BODY_JOIN:
        return is_join(tree->join, from) ? NULL : "a malformed request to join";
    case CLV__TREE__BODY_REDIRECT:
        return is_redirect(tree->redirect) ? NULL : "a malformed redirect";
    case CLV__TREE__BODY_ANSWER:
        return is_roster(tree->answer->roster) ? NULL : "a malformed answer to a survey";
    case CLV__TREE__BODY_PING:
        return isfinite(tree->ping->stamp) ? NULL : "a malformed ping";
    case CLV__TREE__BODY_HANDOVER:
        return is_handover(tree->handover) ? NULL : "a malformed handover";
    case CLV__TREE__BODY_PARTING:
    case CLV__TREE__BODY_QUESTION:
        return NULL;
    default:
        return "a tree message of an unknown kind";
    }
}

const char *clv_check_body(const Clv__Envelope *envelope) {
    switch (envelope->body_case) {
    case CLV__ENVELOPE__BODY_TREE:
        return check_tree(envelope->tree, envelope->from);
    case CLV__ENVELOPE__BODY_LOOKUP:
        return is_lookup(envelope->lookup, envelope->from) ? NULL : "a malformed lookup";
    case CLV__ENVELOPE__BODY_WORK:
    case CLV__ENVELOPE__BODY_STORE:
    case CLV__ENVELOPE__BODY_RECRUIT:
    case CLV__ENVELOPE__BODY_DURABLE:
    case CLV__ENVELOPE__BODY_PROBE:
    case CLV__ENVELOPE__BODY_GOODBYE:
        return NULL;
    default:
        return "a message of an unknown kind";
    }
}
