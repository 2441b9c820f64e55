// Intrusive circular lists.
#ifndef CLV_LIST_H
#define CLV_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct clv_link {
    struct clv_link *next, *previous;
} clv_link;

#define CLV_OWNER(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

// The body may unlink the current element, but no other.
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is declared here
#define CLV_EACH_LINK(link, list)                                                                  \
    for (clv_link *link = (list)->next, *link##_next = NULL;                                       \
         link##_next = (link)->next, (link) != (list); (link) = link##_next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void clv_list_init(clv_link *list) {
    list->next = list->previous = list;
}

static inline bool clv_list_empty(const clv_link *list) {
    return list->next == list;
}

static inline void clv_list_append(clv_link *list, clv_link *link) {
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

static inline void clv_list_remove(clv_link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link->next = link->previous = NULL;
}

#endif
