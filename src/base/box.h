/* Boxes of elements: [begin, end) in each dimension, and [0, 1) in those that a buffer lacks. */
#ifndef DAGR_BASE_BOX_H
#define DAGR_BASE_BOX_H

#include "base/compiler.h"

#include <dagr/dagr.h>
#include <string.h>

struct box {
    size_t begin[DAGR_MAX_RANK], end[DAGR_MAX_RANK];
};

static inline size_t box_extent(const struct box *box, size_t dimension)
{
    return box->end[dimension] - box->begin[dimension];
}

static inline size_t box_items(const struct box *box)
{
    return box_extent(box, 0) * box_extent(box, 1) * box_extent(box, 2);
}

static inline bool box_equals(const struct box *a, const struct box *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static inline bool box_shares_origin(const struct box *a, const struct box *b)
{
    return memcmp(a->begin, b->begin, sizeof a->begin) == 0;
}

static inline bool box_contains(const struct box *outer, const struct box *inner)
{
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        if (inner->begin[d] < outer->begin[d] || inner->end[d] > outer->end[d])
            return false;
    return true;
}

/* Neither may be empty. */
static inline bool box_overlaps(const struct box *a, const struct box *b)
{
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        if (a->begin[d] >= b->end[d] || b->begin[d] >= a->end[d])
            return false;
    return true;
}

/* The smallest box that contains both. */
static inline struct box box_hull(const struct box *a, const struct box *b)
{
    struct box hull;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        hull.begin[d] = MIN(a->begin[d], b->begin[d]);
        hull.end[d] = MAX(a->end[d], b->end[d]);
    }
    return hull;
}

/* The pitches of a box stored with no gaps. They are 0 beyond the rank. */
static inline void box_pack(const struct box *box, size_t rank, size_t pitch[DAGR_MAX_RANK])
{
    for (size_t d = 0, items = 1; d < DAGR_MAX_RANK; items *= box_extent(box, d++))
        pitch[d] = d < rank ? items : 0;
}

/* How many elements after the first of `outer` the first of `inner` is stored. */
static inline size_t box_offset(const struct box *outer, const struct box *inner,
                                const size_t pitch[DAGR_MAX_RANK])
{
    size_t offset = 0;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        offset += (inner->begin[d] - outer->begin[d]) * pitch[d];
    return offset;
}

/* How many elements, gaps included, a box that is not empty stretches over. */
static inline size_t box_reach(const struct box *box, const size_t pitch[DAGR_MAX_RANK])
{
    size_t reach = 1;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        reach += (box_extent(box, d) - 1) * pitch[d];
    return reach;
}

#endif
