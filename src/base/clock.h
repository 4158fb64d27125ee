/* Nanoseconds on CLOCK_MONOTONIC. */
#ifndef DAGR_BASE_CLOCK_H
#define DAGR_BASE_CLOCK_H

#include "base/tuning.h"

#include <stdint.h>
#include <time.h>

#define NEVER UINT64_MAX

/* When a task ran. Both are 0 if that was not measured. */
struct interval {
    uint64_t start, end;
};

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Several times cheaper, but moves only on the system's tick. */
enum { LONGEST_TICK = 10 * MILLISECOND };

static inline uint64_t clock_coarse(void)
{
    return clock_read(CLOCK_MONOTONIC_COARSE);
}

static inline uint64_t clock_after(uint64_t duration)
{
    uint64_t now = clock_now();
    return duration < NEVER - now ? now + duration : NEVER;
}

#endif
