#include "graph/territory.h"

/* Both territories are locked. The object may have left `other` before that was. */
static bool move_between(struct territory *other, struct territory *own, location *object)
{
    return atomic_compare_exchange_strong(object, &other, own);
}

/* A thread waits for a second lock only at a higher address than the first. */
OUT_OF_LINE bool territory_annex_slowly(struct territory *own, location *object)
{
    for (bool moved = false; !moved;) {
        struct territory *other = *object;
        if ((uintptr_t)other > (uintptr_t)own)
            spinlock_lock(&other->lock);
        else if (other && !spinlock_try(&other->lock))
            return false;
        moved = move_between(other, own, object);
        if (other)
            spinlock_unlock(&other->lock);
    }
    return true;
}

OUT_OF_LINE void territory_yield(struct territory *own, location *object)
{
    while (!territory_annex(own, object)) {
        struct territory *other = *object;
        if ((uintptr_t)other > (uintptr_t)own)
            continue;
        spinlock_unlock(&own->lock);
        spinlock_lock(&other->lock);
        spinlock_lock(&own->lock);
        move_between(other, own, object);
        spinlock_unlock(&other->lock);
    }
}

struct territory *territory_lock_around(location *object)
{
    for (;;) {
        struct territory *territory = *object;
        spinlock_lock(&territory->lock);
        if (*object == territory)
            return territory;
        spinlock_unlock(&territory->lock);
    }
}
