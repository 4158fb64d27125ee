/* An intrusive, circular, doubly linked list. The head is a link that belongs to no element. */
#ifndef DAGR_BASE_LIST_H
#define DAGR_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *next, *previous;
};

#define LIST_FOR_EACH(at, head)                                                                    \
    for (struct link * (at) = (head)->next; (at) != (head); (at) = (at)->next)

static inline void list_init(struct link *head)
{
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct link *head)
{
    return head->next == head;
}

static inline void list_append(struct link *head, struct link *link)
{
    *link = (struct link){.next = head, .previous = head->previous};
    head->previous->next = link;
    head->previous = link;
}

/* Leaves the link looking like an empty list. */
static inline void list_remove(struct link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

/* Removes the first link, or returns NULL. */
static inline struct link *list_pop(struct link *head)
{
    struct link *first = head->next;
    if (first == head)
        return NULL;
    head->next = first->next;
    head->next->previous = head;
    list_init(first);
    return first;
}

#endif
