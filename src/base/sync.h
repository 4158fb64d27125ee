/* Spinning and sleeping. */
#ifndef DAGR_BASE_SYNC_H
#define DAGR_BASE_SYNC_H

#include "base/clock.h"
#include "base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Sleeps while *word is `expected`, until a wake or the deadline. May return early. */
void futex_wait(atomic_uint *word, unsigned expected, uint64_t deadline);
void futex_wake_all(atomic_uint *word);

/* Waits for another thread to get out of the way: spins, then yields, then sleeps.
 * *attempts starts at 0. */
void back_off(unsigned *attempts);

/* Busy-waiting for something that may come soon. Zero it to begin. */
struct spin {
    unsigned rounds;
    uint64_t give_up_at;
};

/* Pauses briefly. Returns false from when SPIN_TIME has passed, and it is better to sleep. */
bool spin_again(struct spin *spin);

/* For short critical sections: one atomic operation, where a mutex takes two. Zero is unlocked. */
struct spinlock {
    atomic_bool held;
};

/* Told of these locks, ThreadSanitizer finds any two that are taken in both orders. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define TELL_SANITIZER(what, ...) __tsan_mutex_##what(__VA_ARGS__)
#else
#define TELL_SANITIZER(what, ...) ((void)0)
#endif

static inline bool spinlock_grab(struct spinlock *lock)
{
    /* Pairs with the release in spinlock_unlock. */
    return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

static inline bool spinlock_try(struct spinlock *lock)
{
    TELL_SANITIZER(pre_lock, lock, __tsan_mutex_try_lock);
    bool taken = spinlock_grab(lock);
    TELL_SANITIZER(post_lock, lock,
                   __tsan_mutex_try_lock | (taken ? 0 : __tsan_mutex_try_lock_failed), 0);
    return taken;
}

/* Only a hint, for not disturbing the holder's cache line. */
static inline bool spinlock_looks_held(const struct spinlock *lock)
{
    return atomic_load_explicit(&lock->held, memory_order_relaxed);
}

void spinlock_contend(struct spinlock *lock);

static inline void spinlock_lock(struct spinlock *lock)
{
    TELL_SANITIZER(pre_lock, lock, 0);
    if (UNLIKELY(!spinlock_grab(lock)))
        spinlock_contend(lock);
    TELL_SANITIZER(post_lock, lock, 0, 0);
}

static inline void spinlock_unlock(struct spinlock *lock)
{
    TELL_SANITIZER(pre_unlock, lock, 0);
    atomic_store_explicit(&lock->held, false, memory_order_release);
    TELL_SANITIZER(post_unlock, lock, 0);
}

/* For counters, hints, and values that some other operation publishes: orders nothing. */
#define LOAD_RELAXED(object) atomic_load_explicit(object, memory_order_relaxed)
#define STORE_RELAXED(object, value) atomic_store_explicit(object, value, memory_order_relaxed)

/* Takes `amount` off a count, and returns whether that was all of it. */
static inline bool count_down(atomic_uint *count, unsigned amount)
{
    /* When the whole count is ours nobody else will touch it, and the write can be saved. The
     * acquire pairs with the others' subtractions. */
    return atomic_load_explicit(count, memory_order_acquire) == amount ||
           atomic_fetch_sub(count, amount) == amount;
}

static inline void atomic_raise(_Atomic uint64_t *object, uint64_t floor)
{
    uint64_t seen = LOAD_RELAXED(object);
    while (seen < floor && !atomic_compare_exchange_weak(object, &seen, floor))
        continue;
}

#endif
