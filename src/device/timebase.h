/* Putting a device's times on the host's clock.
 *
 * Drivers give the time between two markers, and CUDA gives it as a float. So each task is measured
 * from an *anchor*, a recent marker whose host time is known, and its own end becomes the next
 * anchor. The host saw the task leave and land, so its times lie between those moments; an estimate
 * outside them is moved in, which is what keeps the two clocks from drifting apart. */
#ifndef DAGR_DEVICE_TIMEBASE_H
#define DAGR_DEVICE_TIMEBASE_H

#include "base/clock.h"
#include "base/compiler.h"

/* What the device's clock says of a task. */
struct reading {
    int64_t duration;
    int64_t anchor_to_end; /* negative if the task ended before the anchor's did */
};

/* Raises *nudge to the distance that the task had to be moved. */
static inline struct interval timebase_place(uint64_t anchor_time, struct reading reading,
                                             struct interval seen, uint64_t *nudge)
{
    uint64_t duration = MIN((uint64_t)MAX(reading.duration, 0), seen.end - seen.start);
    uint64_t estimate = anchor_time + (uint64_t)reading.anchor_to_end;
    uint64_t end = MIN(MAX(estimate, seen.start + duration), seen.end);
    *nudge = MAX(*nudge, MAX(end, estimate) - MIN(end, estimate));
    return (struct interval){end - duration, end};
}

#endif
