/* How long one kernel, at about one size, takes on each device of a queue; learnt from samples.
 *
 * Trying a device is a risk: a CPU core can be a thousand times slower than a GPU, and every
 * successor waits. So one is tried only once the time at stake is a small part of what has already
 * been spent on the kernel. */
#ifndef DAGR_API_FORECAST_H
#define DAGR_API_FORECAST_H

#include "device/catalog.h"

struct experience {
    double ns_per_work;
    double regret;    /* time that this device would have saved, since it was last chosen */
    unsigned samples; /* that have come back */
    unsigned tries;   /* that have been sent */
    unsigned tasks_until_sample;
};

/* Zero knows nothing. */
struct forecast {
    uint64_t key;
    double spent;
    struct experience on[]; /* for each device */
};

/* What the task would take on each device that has the code, and whether that was measured. */
struct outlook {
    bool usable, measured;
    double duration;
};

/* Fills in the outlooks that are `usable`. `work` is any measure that time is proportional to. */
void forecast_predict(const struct forecast *forecast, const struct selection *devices, double work,
                      struct outlook *outlooks);

/* Whether it is time to try a device that has not been measured, at this cost. */
bool forecast_should_try(const struct forecast *forecast, size_t device, double cost);

/* Notes a choice. Returns whether the task should be timed, which it can be only if `may_sample`.
 */
bool forecast_choose(struct forecast *forecast, size_t device, const struct outlook *outlooks,
                     size_t count, bool may_sample);

/* For a timed task that failed. */
void forecast_forget_try(struct forecast *forecast, size_t device);

void forecast_learn(struct forecast *forecast, size_t device, double work, uint64_t duration);

#endif
