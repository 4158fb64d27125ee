/* Whether a kernel is quick, judged from its recent runs.
 *
 * A leaky bucket: each run adds the time by which it overran an allowance, or drains what it saved.
 * One long run fills it at once, while an interrupt does not. Threads update it without a lock,
 * since a lost update is harmless, and write nothing while the verdict is steady. */
#ifndef DAGR_GRAPH_COST_H
#define DAGR_GRAPH_COST_H

#include "base/sync.h"

/* Debt is in fractions of the allowance. */
enum { COST_UNIT = 16, COST_LIMIT = OVERRUNS_FORGIVEN * COST_UNIT };

struct cost {
    atomic_size_t quick_items; /* the largest range seen to run within the allowance */
    atomic_uint debt;
};

static inline bool cost_is_quick(const struct cost *cost, size_t items)
{
    return items <= LOAD_RELAXED(&cost->quick_items) && LOAD_RELAXED(&cost->debt) < COST_LIMIT;
}

/* True while the verdict could soon change, so that every run is worth timing. */
static inline bool cost_is_in_doubt(const struct cost *cost)
{
    unsigned debt = LOAD_RELAXED(&cost->debt);
    return debt > 0 && debt < COST_LIMIT;
}

static inline void cost_record(struct cost *cost, size_t items, uint64_t took)
{
    if (items > LOAD_RELAXED(&cost->quick_items)) {
        if (took >= QUICK_KERNEL)
            return;
        STORE_RELAXED(&cost->quick_items, items);
    }
    unsigned before = LOAD_RELAXED(&cost->debt);
    uint64_t owed = before + took * COST_UNIT / QUICK_KERNEL;
    unsigned after = (unsigned)MIN(MAX(owed, COST_UNIT) - COST_UNIT, 2 * COST_LIMIT);
    if (after != before)
        STORE_RELAXED(&cost->debt, after);
}

#endif
