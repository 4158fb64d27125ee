/* Locks on buffers that cost nothing while one queue is using them.
 *
 * A buffer has no lock of its own. It lies in the *territory* of the queue that used it last, and
 * that queue's lock guards it. So a submit takes one lock however many buffers it names, and a
 * second only to annex one from another queue. The same goes for the seat on which it runs a kernel
 * in place. Territories last as long as the runtime. */
#ifndef DAGR_GRAPH_TERRITORY_H
#define DAGR_GRAPH_TERRITORY_H

#include "base/sync.h"

#include <stdalign.h>

struct territory {
    alignas(CACHE_LINE) struct spinlock lock;
    struct territory *next_vacant;
};

/* Where an object lies; NULL for nowhere yet. Leaving a territory takes its lock. */
typedef _Atomic(struct territory *) location;

bool territory_annex_slowly(struct territory *own, location *object);

/* With `own` locked, brings the object into it. Returns false where waiting for the object's
 * territory could deadlock: the caller must then undo its work, and call territory_yield. */
static inline bool territory_annex(struct territory *own, location *object)
{
    /* Only the holder of `own` can make this true or false. */
    return LIKELY(LOAD_RELAXED(object) == own) || territory_annex_slowly(own, object);
}

/* Locks whichever territory the object lies in, and returns that. No other may be locked. */
struct territory *territory_lock_around(location *object);

/* Lets go of `own` until the object is in it. Other objects may leave meanwhile. */
void territory_yield(struct territory *own, location *object);

#endif
