/* Keeping commuting tasks apart.
 *
 * No edge orders them. Instead each *claims* its regions, all at once, when it is about to run. If
 * it finds one taken it waits in that claim's list, and its thread goes on to other
 * work. Only running tasks hold claims, so there can be no deadlock. */
#ifndef DAGR_GRAPH_CLAIMS_H
#define DAGR_GRAPH_CLAIMS_H

#include "graph/task.h"

/* Gives the task a claim on each argument that commutes. On a device only tokens need one. */
dagr_status claims_attach(struct graph *graph, struct task *task);

bool claims_acquire_slowly(struct task *task);

/* Call before admitting a task. If it returns false, the task will be posted again later. */
static inline bool claims_acquire(struct task *task)
{
    return LIKELY(!task->claims) || claims_acquire_slowly(task);
}

/* Posts the tasks that can go now. */
void claims_release(struct claims *claims);

#endif
