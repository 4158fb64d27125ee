/* Reductions on the host. A thread that works on a task accumulates into private copies of the
 * reducing arguments, and folds those into the buffers when it leaves. */
#ifndef DAGR_GRAPH_REDUCE_H
#define DAGR_GRAPH_REDUCE_H

#include "graph/call.h"

/* Points the call at private copies. If there is no memory, fails the task and returns false. */
bool reduce_begin_slowly(struct call *call);
void reduce_end_slowly(struct call *call);

static inline bool reduce_begin(struct call *call)
{
    return LIKELY(!(call->task->flags & TASK_REDUCES)) || reduce_begin_slowly(call);
}

/* Only after reduce_begin has succeeded. */
static inline void reduce_end(struct call *call)
{
    if (UNLIKELY(call->task->flags & TASK_REDUCES))
        reduce_end_slowly(call);
}

#endif
