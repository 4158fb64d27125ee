/* The slots of one queue's tasks, in submission order. The queue locks it.
 *
 * A thread that finishes a task only marks the slot. The submitter finds such slots when it needs
 * more, so nothing is counted or handed back across cores. The same list tells a wait or a barrier
 * what is pending. */
#ifndef DAGR_GRAPH_LEDGER_H
#define DAGR_GRAPH_LEDGER_H

#include "base/error.h"
#include "graph/task.h"

/* Zero, with `graph` set, is empty. */
struct ledger {
    struct graph *graph;
    struct task **tasks; /* those not yet known to have finished */
    size_t count, capacity;
    struct task *free_slots;
    size_t free_count;
    uint64_t last_id, id_limit; /* ids rise within a ledger, and are taken in blocks */
    struct failure_log log;
    struct label label; /* the queue's */
};

dagr_status ledger_grow(struct ledger *ledger, size_t tasks);

static inline bool ledger_has_room(const struct ledger *ledger, size_t tasks)
{
    return ledger->free_count >= tasks && ledger->count + tasks < ledger->capacity;
}

/* Makes sure that this many more tasks can be taken and entered, besides one already taken. */
static inline dagr_status ledger_reserve(struct ledger *ledger, size_t tasks)
{
    return LIKELY(ledger_has_room(ledger, tasks)) ? DAGR_OK : ledger_grow(ledger, tasks);
}

/* A prepared task, which must then be entered or given back. */
static inline struct task *ledger_take(struct ledger *ledger, struct kernel *kernel)
{
    struct task *task = ledger->free_slots;
    ledger->free_slots = task->next;
    ledger->free_count--;
    task_prepare(task, kernel, &ledger->log);
    return task;
}

static inline void ledger_give_back(struct ledger *ledger, struct task *task)
{
    task->next = ledger->free_slots;
    ledger->free_slots = task;
    ledger->free_count++;
}

void ledger_renew_ids(struct ledger *ledger);

static inline uint64_t ledger_next_id(struct ledger *ledger)
{
    if (UNLIKELY(ledger->last_id == ledger->id_limit))
        ledger_renew_ids(ledger);
    return ++ledger->last_id;
}

/* Gives the task its id, which makes it pending. */
static inline struct task_ref ledger_enter(struct ledger *ledger, struct task *task)
{
    uint64_t id = ledger_next_id(ledger);
    /* Pairs with the acquire in task_state, for whoever holds a reference to an earlier task in
     * this slot: they must see what that task wrote, as this thread has. */
    atomic_store_explicit(&task->state, id << STATE_BITS, memory_order_release);
    ledger->tasks[ledger->count++] = task;
    return (struct task_ref){task, id};
}

/* Frees the slots of the newest tasks, as far back as they have all finished. */
static inline void ledger_trim(struct ledger *ledger)
{
    while (ledger->count && !task_state(ledger->tasks[ledger->count - 1]))
        ledger_give_back(ledger, ledger->tasks[--ledger->count]);
}

/* Frees the slots of all finished tasks. */
void ledger_sweep(struct ledger *ledger);

/* The newest pending task that has an id up to `horizon` or was submitted by a task. Joins, which
 * may be waiting for other queues, count only if the horizon is UINT64_MAX. */
struct task_ref ledger_newest(struct ledger *ledger, uint64_t horizon);

/* Every task must have finished. */
void ledger_destroy(struct ledger *ledger);

/* Frees the slots of every ledger that the graph had. */
void graph_destroy(struct graph *graph);

#endif
