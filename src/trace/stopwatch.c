#include "trace/stopwatch.h"

#ifdef __x86_64__

THREAD_LOCAL struct stopwatch stopwatch;

static void measure_rate(struct clock_pair now)
{
    uint64_t ns = now.ns - stopwatch.rate_from.ns, ticks = now.ticks - stopwatch.rate_from.ticks;
    if (ns < STOPWATCH_BASELINE)
        return;
    /* A longer time would overflow, and may have had a suspension in it. */
    stopwatch.rate = ns < SECOND && ticks > ns / 4 ? (ns << 32) / ticks : 0;
    stopwatch.rate_from = now;
}

OUT_OF_LINE uint64_t stopwatch_set(void)
{
    uint64_t before = __builtin_ia32_rdtsc(), ns = clock_now();
    uint64_t width = __builtin_ia32_rdtsc() - before;
    stopwatch.life = 0;
    if (width < STOPWATCH_WIDEST_TICKS) { /* or else the thread was interrupted */
        stopwatch.anchor = (struct clock_pair){before + width / 2, ns};
        measure_rate(stopwatch.anchor);
        stopwatch.life = stopwatch.rate ? STOPWATCH_LIFE_TICKS : 0;
    }
    return ns;
}

#endif
