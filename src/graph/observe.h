/* Where a task meets the trace and the profilers. Only one with TASK_OBSERVED comes here. */
#ifndef DAGR_GRAPH_OBSERVE_H
#define DAGR_GRAPH_OBSERVE_H

#include "graph/task.h"
#include "trace/records.h"
#include "trace/tags.h"

/* The first thing in the task's storage. */
struct observation {
    struct label *tag;
    struct label *name;   /* for profilers; NULL if they are not to see it */
    struct label *stream; /* that it was sent to, if any */
    enum run_place place; /* if it runs on the host; a worker need not write to the usual one */
};

static inline bool anyone_observes(void)
{
    return UNLIKELY(LOAD_RELAXED(&observers));
}

static inline bool task_is_observed(const struct task *task)
{
    return UNLIKELY(task->flags & TASK_OBSERVED);
}

static inline struct observation *observation_of(struct task *task)
{
    return (struct observation *)task->storage;
}

/* For a task that has stored nothing yet. */
static inline void observe_task(struct task *task)
{
    task->flags |= TASK_OBSERVED;
    task->stored = sizeof(struct observation);
    *observation_of(task) = (struct observation){.tag = this_scope.tag, .place = RAN_ON_THREAD};
}

/* What a task is, for those who watch it. */
struct portrait {
    unsigned kind; /* a task_kind, and FOLLOWS_ITS_QUEUE */
    struct label *name, *queue, *device, *source_device;
    uint64_t amount; /* bytes, or a kernel's items */
};

/* Call before the task can start. Returns its submit time, or 0 if that was not read. */
uint64_t observe_submit(struct task *task, const struct portrait *portrait,
                        const struct dependency *dependencies, size_t dependency_count);

/* The same for a barrier that is no task. */
void observe_riding_barrier(struct label *queue, uint64_t id, uint64_t follows);

/* A thread's time in a task's code. */
struct visit {
    struct scope outside;
    unsigned spans;
};

/* With `shown` false, profilers get no span for it. */
void observe_enter(struct task *task, bool shown, struct visit *visit);
void observe_leave(const struct visit *visit);

void observe_share(struct task *task, struct interval ran);

/* Call before anyone can learn that the task has finished. A time of 0 stands for now. */
void observe_finish(struct task *task, struct interval ran);

#endif
