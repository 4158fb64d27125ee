/* How failure spreads.
 *
 * A task that fails marks the elements that it writes as invalid, and one that is about to run
 * looks at those that it reads. The tasks on an element take their turns in submission order, so
 * this gives the serial result whenever they were submitted, and edges need carry nothing. */
#ifndef DAGR_GRAPH_VALIDITY_H
#define DAGR_GRAPH_VALIDITY_H

#include "graph/invalid.h"

bool task_admit_carefully(struct graph *graph, struct task *task);

/* Call when a task's turn has come. Returns false, having failed the task, if it is not to run. */
static inline bool task_admit(struct graph *graph, struct task *task)
{
    /* Whatever invalidated this task's input happened before the task became ready. */
    if (LIKELY(!task->event && !task->after && !LOAD_RELAXED(&graph->invalid_buffers)))
        return true;
    return task_admit_carefully(graph, task);
}

/* Fails a task that has not finished, unless it has failed already. The message is the task's name
 * followed by the formatted text. `cause` is the failure that led to this one, or NULL. */
void task_fail(struct graph *graph, struct task *task, dagr_status status, struct failure *cause,
               const char *format, ...) DAGR_PRINTF(5, 6);

#endif
