/* Adds up the time in each kernel from the tasks' events, in memory that does not grow with them.
 */
#ifndef CHOLESKY_PROFILE_H
#define CHOLESKY_PROFILE_H

#include "kernels.h"

/* Twice what a queue lets pend, so the event that makes room for another has seldom to be waited
 * for. */
enum { PROFILE_HELD_EVENTS = 8192 };

struct kernel_time {
    size_t tasks;
    double seconds;
};

/* Starts as zeros. */
struct profile {
    struct kernel_time total[BLAS_KERNEL_COUNT];
    struct held_event {
        dagr_event *event;
        enum kernel kernel;
    } held[PROFILE_HELD_EVENTS];
    size_t submitted;
};

/* Submits a task of the given kernel with profiling on. */
bool profile_submit(struct profile *profile, dagr_queue *queue, enum kernel kernel, dagr_task task);

/* Waits for the tasks and completes the totals. */
bool profile_finish(struct profile *profile);

#endif
