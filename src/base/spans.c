#include "base/spans.h"

#include "base/compiler.h"

/* NOLINTBEGIN(misc-no-recursion): a treap's depth is logarithmic. */

/* A hash of the node's address stands in for a random number. */
static uint64_t span_priority(const struct span *span)
{
    uint64_t hash = (uintptr_t)span * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
}

static bool span_precedes(const struct span *a, const struct span *b)
{
    return a->begin != b->begin ? a->begin < b->begin : (uintptr_t)a < (uintptr_t)b;
}

static struct span *span_refresh(struct span *span)
{
    span->furthest_end = span->end;
    if (span->left)
        span->furthest_end = MAX(span->furthest_end, span->left->furthest_end);
    if (span->right)
        span->furthest_end = MAX(span->furthest_end, span->right->furthest_end);
    return span;
}

/* Every span of `left` precedes every span of `right`. */
static struct span *spans_join(struct span *left, struct span *right)
{
    if (!left || !right)
        return left ? left : right;
    if (span_priority(left) > span_priority(right)) {
        left->right = spans_join(left->right, right);
        return span_refresh(left);
    }
    right->left = spans_join(left, right->left);
    return span_refresh(right);
}

/* Divides a set into the spans before and after `pivot`, which ends up in neither. */
static void spans_split(struct span *set, const struct span *pivot, struct span **before,
                        struct span **after)
{
    if (!set) {
        *before = *after = NULL;
    } else if (set == pivot) {
        *before = set->left;
        *after = set->right;
    } else if (span_precedes(set, pivot)) {
        spans_split(set->right, pivot, &set->right, after);
        *before = span_refresh(set);
    } else {
        spans_split(set->left, pivot, before, &set->left);
        *after = span_refresh(set);
    }
}

struct span *spans_search(struct span *set, uintptr_t begin, uintptr_t end,
                          bool (*visit)(struct span *span, void *context), void *context)
{
    for (; set && set->furthest_end > begin; set = set->right) {
        struct span *found = spans_search(set->left, begin, end, visit, context);
        if (found || set->begin >= end)
            return found;
        if (set->end > begin && visit(set, context))
            return set;
    }
    return NULL;
}

/* NOLINTEND(misc-no-recursion) */

void spans_insert(struct span **set, struct span *span)
{
    struct span *before, *after;
    spans_split(*set, span, &before, &after);
    span->left = span->right = NULL;
    *set = spans_join(spans_join(before, span_refresh(span)), after);
}

void spans_remove(struct span **set, struct span *span)
{
    struct span *before, *after;
    spans_split(*set, span, &before, &after);
    *set = spans_join(before, after);
}

struct span *spans_find(struct span *set, uintptr_t begin, uintptr_t end)
{
    /* If the left subtree reaches `begin` and holds no overlap, the right one starts too late. */
    while (set && (set->begin >= end || set->end <= begin))
        set = set->left && set->left->furthest_end > begin ? set->left : set->right;
    return set;
}
