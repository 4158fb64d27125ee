/* A queue: where its tasks run, and which of them are pending. */
#ifndef DAGR_API_QUEUE_H
#define DAGR_API_QUEUE_H

#include "api/runtime.h"
#include "graph/event.h"
#include "graph/history.h"
#include "graph/ledger.h"
#include "graph/territory.h"
#include "trace/records.h"

struct dependencies {
    struct dependency *items;
    size_t count, capacity;
};

struct dagr_queue {
    /* Constant. */
    dagr_runtime *runtime;
    const struct device_entry *entry;
    struct device *device; /* NULL for the CPU */
    struct spread *spread; /* if it has several devices, of which those two are the first */
    unsigned generation;
    bool in_order, profiling;
    struct territory *territory;

    /* Under the territory's lock. */
    bool newest_was_ready;    /* so its slot is probably free again, and warm */
    struct task_ref leader;   /* what the next task follows: the last barrier, or in order, task */
    uint64_t leader_id;       /* as users see it: a barrier that rides on the leader has its own */
    uint64_t last_barrier_id; /* of those that follow every earlier task */
    struct ref_array predecessors, arrivals; /* of the task being submitted */
    size_t window;
    size_t sweep_at;        /* the length of the ledger at which to make room */
    uint64_t stalled_since; /* while the window is full and nothing moves; or 0 */
    struct ledger ledger;
    struct dependencies dependencies; /* see tracing.h */

    struct link link; /* under the runtime's lock on its queues */
    char name[];
};

static inline void queue_lock(dagr_queue *queue)
{
    spinlock_lock(&queue->territory->lock);
}

static inline void queue_unlock(dagr_queue *queue)
{
    spinlock_unlock(&queue->territory->lock);
}

/* Refuses an object that belongs to another runtime. */
static inline dagr_status queue_check_owns(const dagr_queue *queue, const dagr_runtime *owner,
                                           const char *kind, const char *name)
{
    if (UNLIKELY(owner != queue->runtime))
        return FAIL(DAGR_ERROR_INVALID, "%s '%s' belongs to another runtime than queue '%s'", kind,
                    name, queue->name);
    return DAGR_OK;
}

static inline void queue_set_leader(dagr_queue *queue, struct task_ref task)
{
    queue->leader = task;
    queue->leader_id = task.id;
}

/* Sets what an event takes from the queue and the task that it stands for. */
static inline void queue_stamp_event(const dagr_queue *queue, dagr_event *event, uint64_t id,
                                     struct task_ref task)
{
    event->id = id;
    event->ref = task;
    event->runtime = queue->runtime;
    event->runtime_serial = queue->runtime->serial;
    event->on_device = queue->device;
}

/* Frees the slots of finished tasks and, where allowed, waits while the window is full. Called with
 * the lock held, which it releases meanwhile. With `drains`, prefers waiting until nothing is left.
 */
void queue_make_room(dagr_queue *queue, bool drains);

/* A pending task from any of the runtime's queues. *stamp changes whenever a task is submitted, and
 * means something only if there is none. */
struct task_ref queues_any_pending(dagr_runtime *runtime, uint64_t *stamp);

/* A reference to a failure that no call has returned, or NULL. */
struct failure *queues_unreported(dagr_runtime *runtime);

/* No task may be pending. */
void queues_free_all(dagr_runtime *runtime);

#endif
