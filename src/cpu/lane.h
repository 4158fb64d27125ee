/* Threads for tasks that may block: a first-in, first-out list, served by as many threads as are
 * blocked plus one, up to a limit. */
#ifndef DAGR_CPU_LANE_H
#define DAGR_CPU_LANE_H

#include "graph/task.h"

#include <pthread.h>

struct lane;

/* Does the work of a task that has been admitted. The lane times and finishes it. */
typedef void lane_work(struct lane *lane, struct task *task);

struct lane {
    /* Constant. */
    struct executor executor;
    struct graph *graph;
    const char *name;
    lane_work *work;
    size_t max_threads;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t woken;
    struct task_list tasks;
    pthread_t *threads;
    atomic_size_t thread_count;
    size_t thread_capacity;
    size_t sleeping, wakeups;
    size_t available; /* threads that are awake, or soon will be, and have no task */
    atomic_size_t working;
    atomic_bool has_tasks;
    bool stopping;
};

/* The lane must be zeroed. It has no thread until lane_prepare. */
void lane_init(struct lane *lane, struct graph *graph, const char *name, lane_work *work,
               size_t max_threads);

/* Call before making a task for the lane, since posting one cannot fail. */
dagr_status lane_prepare(struct lane *lane);

static inline bool lane_is_busy(const struct lane *lane)
{
    return lane->working || lane->has_tasks;
}

/* Every task must have finished. A thread may still be inside `post` of a task that has, so stop
 * all executors before destroying any. */
void lane_stop(struct lane *lane);
void lane_destroy(struct lane *lane);

#endif
