/* A task, and its life: prepared, linked, started, admitted, run, finished. docs/scheduler.md has
 * the picture.
 *
 * Tasks live in slots that are reused but not freed while the runtime lasts. So a `struct task_ref`
 * never dangles: once the id in the slot is no longer the reference's, the task has finished. */
#ifndef DAGR_GRAPH_TASK_H
#define DAGR_GRAPH_TASK_H

#include "base/alloc.h"
#include "graph/contents.h"
#include "graph/failure.h"
#include "graph/kernel.h"

struct task;

/* Something that runs tasks: the CPU pool, a lane of threads, a device's streams. */
struct executor {
    /* Takes a ready task. Any thread may call it, and it neither fails nor runs anything. */
    void (*post)(struct executor *executor, struct task *task);
};

/* What the tasks of one runtime share. */
struct graph {
    atomic_size_t invalid_buffers; /* while 0, no task needs to look at its buffers */

    alignas(CACHE_LINE) struct spinlock failure_lock; /* for which elements are invalid */
    struct spinlock claims_lock;
    struct spinlock slot_lock;
    struct task *free_slots;
    struct slab *slabs;
};

/* A task's range. Missing dimensions have an extent of 1. */
struct grid {
    size_t rank, items;
    size_t extent[DAGR_MAX_RANK];
    size_t group[DAGR_MAX_RANK]; /* all 0 if the user gave none */
};

/* A dependency. It is stored in the successor, and listed in the predecessor. */
struct edge {
    struct edge *next;
    struct task *successor;
};

/* Tasks on one device are ordered by its streams, so one is ready as soon as its predecessors there
 * have been *issued*. It still finishes only after they have. */
struct fence {
    /* How far each stream must get: before the task may start or, once issued, for it to be over.
     */
    _Atomic uint64_t position[STREAM_COUNT];
    atomic_uint unfinished; /* predecessors on the device, plus one for the task's own work */
};

enum task_flag {
    TASK_TIMED = 1,
    TASK_INHERITS_TIME = 2,     /* no host clock times it, so its predecessors set not_before */
    TASK_HOLLOW = 4,            /* runs no code */
    TASK_NESTED = 8,            /* submitted from inside a task */
    TASK_CHORE = 16,            /* see chores.h */
    TASK_DROPS_KERNEL = 32,     /* releases its kernel on finishing, not when the slot is reused */
    TASK_REDUCES = 64,          /* see reduce.h */
    TASK_ANNOUNCES_ISSUE = 128, /* someone will wait for STATE_ISSUED */
    TASK_UNSPLIT = 256,         /* one thread must run all of its range */
    TASK_TAKES_TURNS = 512,     /* commutes on a device: see launch.h */
    TASK_OBSERVED = 1024,       /* see observe.h */
};

/* The low bits of `state`. The rest is the id, and all of it is 0 once the task has finished. */
enum task_state {
    STATE_LOCKED = 1,  /* someone is using `successors` or `riders` */
    STATE_WATCHED = 2, /* someone may be asleep on `wakeups` */
    STATE_ISSUED = 4,  /* sent to its device, or, for a mapping, granted */
    STATE_BITS = 3,
};

struct task {
    /* Written by any thread. */
    alignas(CACHE_LINE) _Atomic uint64_t state;
    struct edge *successors;
    dagr_event *riders;
    atomic_uint waiting_for; /* predecessors, plus one until the task is started */
    atomic_uint wakeups;
    struct task *next;           /* in whichever list of tasks holds it */
    _Atomic uint64_t not_before; /* the latest of its submit time and its predecessors' ends */

    /* Written by the submitter. */
    struct executor *executor; /* NULL if finishing is all there is to do */
    struct fence *fence;       /* NULL unless the executor is a device's streams */
    uint16_t flags;
    uint16_t arg_count;
    uint16_t stored; /* bytes of `storage` in use */
    uint8_t priority;
    bool reached; /* by the search in holds.c, which any thread may make */
    struct kernel *kernel;
    union {
        void **args; /* followed by as many bindings */
        void *chore; /* with TASK_CHORE */
    };
    const struct grid *grid;
    dagr_event *event;
    dagr_event **after;    /* references, ended by NULL */
    struct claims *claims; /* see claims.h */
    struct failure_log *log;
    struct spill *spill; /* what did not fit in `storage` */

    _Atomic(struct failure *) failure;
    char storage[];
};

struct task_ref {
    struct task *task;
    uint64_t id; /* 0 for no task */
};

/* A first-in, first-out list through `next`. Zero is empty. */
struct task_list {
    struct task *first, *last;
};

static inline void task_list_append(struct task_list *list, struct task *task)
{
    task->next = NULL;
    if (list->first)
        list->last->next = task;
    else
        list->first = task;
    list->last = task;
}

static inline void task_list_prepend(struct task_list *list, struct task *task)
{
    task->next = list->first;
    if (!list->first)
        list->last = task;
    list->first = task;
}

/* Moves all of `more` to the end of the list. */
static inline void task_list_splice(struct task_list *list, struct task_list *more)
{
    if (!more->first)
        return;
    if (list->first)
        list->last->next = more->first;
    else
        list->first = more->first;
    list->last = more->last;
    more->first = NULL;
}

/* NULL if the list is empty. */
static inline struct task *task_list_pop(struct task_list *list)
{
    struct task *task = list->first;
    if (task)
        list->first = task->next;
    return task;
}

static inline uint64_t task_state(const struct task *task)
{
    /* Pairs with the release in task_unlock: whoever sees a task finished sees what it wrote. */
    return atomic_load_explicit(&task->state, memory_order_acquire);
}

/* The id is 0 if the task has finished. */
static inline struct task_ref task_ref(struct task *task)
{
    return (struct task_ref){task, task_state(task) >> STATE_BITS};
}

static inline bool task_is_pending(struct task_ref ref)
{
    return ref.id && task_state(ref.task) >> STATE_BITS == ref.id;
}

/* Whether the task has finished, or has one of the `stage` bits. */
static inline bool task_has_reached(struct task_ref ref, uint64_t stage)
{
    uint64_t state = task_state(ref.task);
    return state >> STATE_BITS != ref.id || state & stage;
}

/* For a task that another core wrote: fetches its lines together, not one miss after another. */
static inline void task_prefetch(const struct task *task)
{
    for (size_t offset = 0; offset < TASK_SLOT_SIZE; offset += CACHE_LINE)
        __builtin_prefetch((const char *)task + offset);
}

static inline struct binding *task_bindings(const struct task *task)
{
    return (struct binding *)(task->args + task->arg_count);
}

static inline const char *task_name(const struct task *task)
{
    return task->kernel ? task->kernel->name : task->flags & TASK_CHORE ? "transfer" : "barrier";
}

static inline size_t task_items(const struct task *task)
{
    return task->grid ? task->grid->items : 1;
}

/* ---- On the submitting thread ---- */

/* Clears a free slot. It waits for one thing, task_start, until `waiting_for` is raised. */
void task_prepare(struct task *task, struct kernel *kernel, struct failure_log *log);

void *task_spill(struct task *task, size_t size, size_t alignment);

/* Memory that lasts until the task finishes, or NULL. `alignment` is at most a cache line. */
static inline void *task_store(struct task *task, size_t size, size_t alignment)
{
    size_t offset = align_up(offsetof(struct task, storage) + task->stored, alignment);
    if (UNLIKELY(offset + size > TASK_SLOT_SIZE))
        return task_spill(task, size, alignment);
    task->stored = (uint16_t)(offset + size - offsetof(struct task, storage));
    return (char *)task + offset;
}

/* Undoes task_prepare, for a task that was never linked. */
void task_abandon(struct task *task);

/* Makes the task follow those of `predecessors` that are pending, using up to `count` edges.
 * Returns what to pass to task_start. */
unsigned task_link(struct task *task, const struct task_ref *predecessors, size_t count,
                   struct edge *edges);

/* Lets the task run. Returns true if it is ready now, in which case the caller dispatches it. */
bool task_start(struct task *task, unsigned unlinked);

/* Has an event complete when a pending task finishes, no earlier than the event's submit time and
 * whether or not the task fails. Returns false if it has finished already. */
bool task_add_rider(struct task_ref ref, dagr_event *event);

/* ---- On any thread ---- */

/* Empties a list of ready tasks: posts each to its executor, and finishes those that have none. */
void task_dispatch(struct graph *graph, struct task_list *ready);

/* The same for one task. */
void task_post(struct graph *graph, struct task *task);

/* For a device's thread: publishes the task's fence, and adds to `ready` the successors on that
 * device that were waiting only for this. */
void task_issue(struct task *task, struct task_list *ready);

/* Tells the thread that waits for a mapping that it may go on. */
void task_grant(struct task *task);

/* Completes the event, frees the slot for reuse, and adds to `ready` the successors that were
 * waiting only for this. One that has been issued is then ready to finish. */
void task_finish(struct task *task, struct interval ran, struct task_list *ready);

/* Sleeps until task_has_reached, or returns false at the deadline. */
bool task_sleep(struct task_ref ref, uint64_t stage, uint64_t deadline);

/* The edges that leave a task which cannot finish meanwhile. */
struct edge *task_successors(struct task *task);

#endif
