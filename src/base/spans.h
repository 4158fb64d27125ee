/* A set of address ranges, which may overlap, that finds an overlap in logarithmic time. */
#ifndef DAGR_BASE_SPANS_H
#define DAGR_BASE_SPANS_H

#include <stdbool.h>
#include <stdint.h>

/* A node of a treap ordered by `begin`. The set is a pointer to its root, NULL when empty. */
struct span {
    uintptr_t begin, end;
    uintptr_t furthest_end; /* in this subtree */
    struct span *left, *right;
};

void spans_insert(struct span **set, struct span *span);
void spans_remove(struct span **set, struct span *span);

/* Calls `visit` on the spans that share an address with [begin, end), until it returns true.
 * Returns that span, or NULL. The set must not change meanwhile. */
struct span *spans_search(struct span *set, uintptr_t begin, uintptr_t end,
                          bool (*visit)(struct span *span, void *context), void *context);

/* Some span that shares an address with [begin, end), or NULL. */
struct span *spans_find(struct span *set, uintptr_t begin, uintptr_t end);

#endif
