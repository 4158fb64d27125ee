/* A set of address ranges, which may overlap, that finds an overlap in logarithmic time. */
#ifndef DAGR_BASE_SPANS_H
#define DAGR_BASE_SPANS_H

#include <stdint.h>

/* A node of a treap ordered by `begin`. The set is a pointer to its root, NULL when empty. */
struct span {
    uintptr_t begin, end;
    uintptr_t furthest_end; /* in this subtree */
    struct span *left, *right;
};

void spans_insert(struct span **set, struct span *span);
void spans_remove(struct span **set, struct span *span);

/* Some span that shares an address with [begin, end), or NULL. */
struct span *spans_find(struct span *set, uintptr_t begin, uintptr_t end);

#endif
