/* Events: the part of a task that can outlive its slot, and its runtime. */
#ifndef DAGR_GRAPH_EVENT_H
#define DAGR_GRAPH_EVENT_H

#include "graph/task.h"

enum event_phase { PHASE_PENDING, PHASE_RIDING, PHASE_CANCELLED, PHASE_RUNNING, PHASE_COMPLETE };

struct dagr_event {
    atomic_uint references;
    _Atomic(enum event_phase) phase;

    /* Written before the phase is PHASE_COMPLETE. A successor on the same device may read `failure`
     * as soon as the task is issued. */
    _Atomic(struct failure *) failure;
    struct interval ran;

    /* Constant. */
    uint64_t id;
    dagr_runtime *runtime; /* this and `ref.task` are valid only until the event completes */
    struct task_ref ref;   /* the task that completes it */
    uint64_t runtime_serial;
    unsigned generation;
    bool on_device;
    uint64_t submitted_at;  /* 0 without profiling */
    dagr_event *next_rider; /* see task_add_rider */
    size_t dependency_count;
    uint64_t dependencies[];
};

/* An event with one reference for the user and one for the task, or NULL. */
dagr_event *event_create(size_t most_dependencies);

/* Ignores 0. */
static inline void event_add_dependency(dagr_event *event, uint64_t id)
{
    if (id)
        event->dependencies[event->dependency_count++] = id;
}

/* Also drops repeats. */
void event_sort_dependencies(dagr_event *event);

static inline bool event_is_complete(const dagr_event *event)
{
    /* Pairs with the release in event_complete. */
    return atomic_load_explicit(&event->phase, memory_order_acquire) == PHASE_COMPLETE;
}

/* Returns false if the task was cancelled first. */
bool event_begin(dagr_event *event);

/* Also releases the task's reference. */
void event_complete(dagr_event *event, struct interval ran);

#endif
