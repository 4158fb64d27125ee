/* Keeping commuting tasks apart.
 *
 * No edge orders them. Instead each *claims* its regions, all at once, when it is about to run. If
 * it finds one taken it waits in the list of the task that has it, and its thread goes on to other
 * work. Only running tasks hold claims, so there can be no deadlock. */
#ifndef DAGR_GRAPH_CLAIMS_H
#define DAGR_GRAPH_CLAIMS_H

#include "graph/task.h"

/* Gives the task a claim on each ACCESS_SHARED argument, or with `reductions_too` unset, on those
 * that do not reduce. */
dagr_status claims_attach(struct graph *graph, struct task *task, bool reductions_too);

bool claims_acquire_slowly(struct task *task);

/* Call before admitting a task. If it returns false, the task will be posted again later. */
static inline bool claims_acquire(struct task *task)
{
    return LIKELY(!task->claims) || claims_acquire_slowly(task);
}

/* Posts the tasks that can go now. */
void claims_release(struct claims *claims);

#endif
