/* Telling observers what is submitted: what each task is, and what it follows and why. The queue is
 * locked. */
#ifndef DAGR_API_TRACING_H
#define DAGR_API_TRACING_H

#include "api/enqueue.h"
#include "graph/observe.h"

/* Starts whatever the environment asks for. */
dagr_status observers_prepare(void);

/* Lists in the queue's `dependencies` all that the task follows, finished or not. The accesses have
 * been consulted, and those of its `predecessors` before `first` are not from them. */
dagr_status tracing_list_dependencies(dagr_queue *queue, const struct request *request,
                                      const struct accesses *accesses, size_t first, bool moving);

/* The same for a task on the shortcut, given the history of each argument that has one. */
dagr_status tracing_list_idle_dependencies(dagr_queue *queue, const struct task *task,
                                           struct history *const *histories);

/* observe_submit, with what was listed. */
uint64_t tracing_submit(dagr_queue *queue, const struct request *request, struct task *task);

#endif
