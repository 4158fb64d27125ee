/* CLOCK_MONOTONIC for a third of the price, and right to some tens of nanoseconds: the processor's
 * cycle counter, measured from a reading of the real clock that is never older than about 50 µs. */
#ifndef DAGR_TRACE_STOPWATCH_H
#define DAGR_TRACE_STOPWATCH_H

#include "base/clock.h"
#include "base/compiler.h"

#ifdef __x86_64__

struct clock_pair {
    uint64_t ticks, ns;
};

struct stopwatch {
    struct clock_pair anchor;
    uint64_t life; /* of the anchor, in ticks; 0 if there is none */
    uint64_t rate; /* nanoseconds in 2^32 ticks; 0 until measured */
    struct clock_pair rate_from;
};

extern THREAD_LOCAL struct stopwatch stopwatch;

uint64_t stopwatch_set(void);

/* A counter that jumps, or differs between cores, only expires the anchor. */
static inline uint64_t stopwatch_now(void)
{
    uint64_t ticks = __builtin_ia32_rdtsc() - stopwatch.anchor.ticks;
    return LIKELY(ticks < stopwatch.life) ? stopwatch.anchor.ns + (ticks * stopwatch.rate >> 32)
                                          : stopwatch_set();
}

#else

static inline uint64_t stopwatch_now(void)
{
    return clock_now();
}

#endif

#endif
