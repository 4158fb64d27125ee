#include "base/sync.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAUSES_PER_ROUND = 4, ROUNDS_PER_YIELD = 32, YIELDS_BEFORE_SLEEP = 64 };

void futex_wait(atomic_uint *word, unsigned expected, uint64_t deadline)
{
    struct timespec limit = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == NEVER ? NULL : &limit,
            NULL, FUTEX_BITSET_MATCH_ANY);
}

void futex_wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void pause_briefly(void)
{
    for (int i = 0; i < PAUSES_PER_ROUND; i++) {
#if defined __x86_64__
        __builtin_ia32_pause();
#elif defined __aarch64__
        __asm__ volatile("isb");
#endif
    }
}

OUT_OF_LINE void back_off(unsigned *attempts)
{
    if (*attempts >= ROUNDS_PER_YIELD + YIELDS_BEFORE_SLEEP)
        nanosleep(&(struct timespec){.tv_nsec = SHORTEST_NAP}, NULL);
    else if (++*attempts > ROUNDS_PER_YIELD)
        sched_yield();
    else
        pause_briefly();
}

bool spin_again(struct spin *spin)
{
    if (spin->rounds < ROUNDS_PER_YIELD) {
        spin->rounds++;
        pause_briefly();
        return true;
    }
    /* The thread being waited for may need this core. */
    sched_yield();
    uint64_t now = clock_now();
    if (!spin->give_up_at)
        spin->give_up_at = now + SPIN_TIME;
    if (now >= spin->give_up_at)
        return false;
    spin->rounds = 0;
    return true;
}

OUT_OF_LINE void spinlock_contend(struct spinlock *lock)
{
    unsigned attempts = 0;
    do
        back_off(&attempts);
    while (spinlock_looks_held(lock) || !spinlock_grab(lock));
}
