#include "graph/task.h"

#include "graph/claims.h"
#include "graph/event.h"
#include "graph/observe.h"
#include "graph/validity.h"

struct spill {
    struct spill *next;
};

/* Locks the task and returns its state, or returns 0 if it is no longer the task with that id. */
static uint64_t task_lock(struct task *task, uint64_t id)
{
    for (unsigned attempts = 0;; back_off(&attempts)) {
        uint64_t state = task_state(task);
        if (state >> STATE_BITS != id)
            return 0;
        if (LIKELY(!(state & STATE_LOCKED) &&
                   atomic_compare_exchange_strong(&task->state, &state, state | STATE_LOCKED)))
            return state;
    }
}

/* For a task that cannot finish meanwhile. */
static uint64_t task_lock_own(struct task *task)
{
    return task_lock(task, task_ref(task).id);
}

static void task_unlock(struct task *task, uint64_t state)
{
    /* Pairs with the acquires in task_state and task_lock. */
    atomic_store_explicit(&task->state, state, memory_order_release);
}

/* ---- Prepare ---- */

void task_prepare(struct task *task, struct kernel *kernel, struct failure_log *log)
{
    /* A slot keeps its reference between tasks, so a stream of one kernel touches no counter. */
    if (task->kernel != kernel) {
        kernel_retain(kernel);
        kernel_release(task->kernel);
        task->kernel = kernel;
    }
    task->successors = NULL;
    STORE_RELAXED(&task->not_before, 0);
    task->executor = NULL;
    task->fence = NULL;
    task->flags = 0;
    task->arg_count = 0;
    task->stored = 0;
    task->priority = 0;
    task->grid = NULL;
    task->event = NULL;
    task->log = log;
}

OUT_OF_LINE void *task_spill(struct task *task, size_t size, size_t alignment)
{
    struct spill *spill = malloc(sizeof *spill + alignment + size);
    if (!spill)
        return NULL;
    spill->next = task->spill;
    task->spill = spill;
    return align_pointer(spill + 1, alignment);
}

static struct spill *take_spills(struct task *task)
{
    struct spill *spills = task->spill;
    task->spill = NULL;
    return spills;
}

static void free_spills(struct spill *spill)
{
    while (UNLIKELY(spill)) {
        struct spill *next = spill->next;
        free(spill);
        spill = next;
    }
}

/* Releases what only some tasks hold, and leaves those fields NULL for the slot's next task. */
OUT_OF_LINE static void release_extras(struct task *task)
{
    for (dagr_event **after = task->after; after && *after; after++)
        dagr_event_release(*after);
    task->after = NULL;
    if (task->claims)
        claims_release(task->claims);
    task->claims = NULL;
    failure_release(LOAD_RELAXED(&task->failure));
    STORE_RELAXED(&task->failure, NULL);
    if (task->flags & TASK_DROPS_KERNEL) {
        kernel_release(task->kernel);
        task->kernel = NULL;
    }
}

OUT_OF_LINE void task_abandon(struct task *task)
{
    task->flags |= TASK_DROPS_KERNEL;
    release_extras(task);
    free_spills(take_spills(task));
}

/* ---- Link ---- */

static void fence_merge(struct fence *into, const struct fence *from)
{
    for (size_t i = 0; i < STREAM_COUNT; i++)
        atomic_raise(&into->position[i], LOAD_RELAXED(&from->position[i]));
}

/* Whether the successor can be issued behind a task with this executor, before that finishes. */
static bool shares_streams(const struct task *successor, const struct executor *executor)
{
    return successor->fence && successor->executor == executor;
}

/* Returns whether the predecessor will count the task's `waiting_for` down. */
static bool link_edge(struct task *task, struct task_ref ref, struct edge *edge)
{
    struct task *predecessor = ref.task;
    uint64_t state = ref.id ? task_lock(predecessor, ref.id) : 0;
    if (!state)
        return false;
    bool waits = !predecessor->successors || predecessor->successors->successor != task;
    if (waits) {
        *edge = (struct edge){predecessor->successors, task};
        predecessor->successors = edge;
        if (shares_streams(task, predecessor->executor)) {
            atomic_fetch_add(&task->fence->unfinished, 1);
            waits = !(state & STATE_ISSUED);
            if (!waits)
                fence_merge(task->fence, predecessor->fence);
        }
    }
    task_unlock(predecessor, state);
    return waits;
}

unsigned task_link(struct task *task, const struct task_ref *predecessors, size_t count,
                   struct edge *edges)
{
    /* Counting every edge beforehand, and taking back the needless ones in task_start, costs one
     * atomic operation in all. Unlocking a predecessor publishes the count. */
    STORE_RELAXED(&task->waiting_for, (unsigned)count + 1);
    unsigned unlinked = 1;
    for (size_t i = 0; i < count; i++)
        unlinked += !link_edge(task, predecessors[i], &edges[i]);
    return unlinked;
}

bool task_add_rider(struct task_ref ref, dagr_event *event)
{
    uint64_t state = ref.id ? task_lock(ref.task, ref.id) : 0;
    if (!state)
        return false;
    event->next_rider = ref.task->riders;
    ref.task->riders = event;
    task_unlock(ref.task, state);
    return true;
}

/* ---- Start ---- */

bool task_start(struct task *task, unsigned unlinked)
{
    return count_down(&task->waiting_for, unlinked);
}

OUT_OF_LINE void task_dispatch(struct graph *graph, struct task_list *ready)
{
    for (struct task *task; (task = task_list_pop(ready));) {
        if (task->executor) {
            task->executor->post(task->executor, task);
        } else {
            task_admit(graph, task);
            task_finish(task, (struct interval){0}, ready);
        }
    }
}

OUT_OF_LINE void task_post(struct graph *graph, struct task *task)
{
    struct task_list ready = {0};
    task_list_append(&ready, task);
    task_dispatch(graph, &ready);
}

/* ---- Issue ---- */

struct edge *task_successors(struct task *task)
{
    uint64_t state = task_lock_own(task);
    struct edge *successors = task->successors;
    task_unlock(task, state);
    return successors;
}

static void wake_watchers(struct task *task, uint64_t state)
{
    if (UNLIKELY(state & STATE_WATCHED)) {
        atomic_fetch_add(&task->wakeups, 1);
        futex_wake_all(&task->wakeups);
    }
}

void task_issue(struct task *task, struct task_list *ready)
{
    uint64_t state = task_lock_own(task);
    struct edge *edge = task->successors;
    task_unlock(task, state | STATE_ISSUED);
    if (task->flags & TASK_ANNOUNCES_ISSUE)
        wake_watchers(task, state);

    /* The edges stay listed for task_finish, which this same thread calls later. */
    struct task_list released = {0};
    for (; edge; edge = edge->next) {
        struct task *successor = edge->successor;
        if (shares_streams(successor, task->executor)) {
            task_prefetch(successor);
            fence_merge(successor->fence, task->fence);
            if (count_down(&successor->waiting_for, 1))
                task_list_prepend(&released, successor);
        }
    }
    task_list_splice(ready, &released);
}

void task_grant(struct task *task)
{
    uint64_t state = task_lock_own(task);
    task_unlock(task, state | STATE_ISSUED);
    wake_watchers(task, state);
}

/* ---- Finish ---- */

/* A task that no host clock timed ran no earlier than what it follows. */
static struct interval settle_time(const struct task *task, struct interval ran)
{
    uint64_t not_before = LOAD_RELAXED(&task->not_before);
    return (struct interval){MAX(ran.start, not_before), MAX(ran.end, not_before)};
}

/* `end` is exact if the predecessor was timed, and otherwise the earliest that it can be. */
OUT_OF_LINE static void pass_time_on(struct task *successor, uint64_t end, bool exact)
{
    /* Device work has a clock of its own, and may have begun long before this moment. */
    bool has_no_clock = successor->flags & TASK_TIMED && successor->flags & TASK_HOLLOW;
    atomic_raise(&successor->not_before, !exact && has_no_clock ? clock_now() : end);
}

OUT_OF_LINE static void complete_riders(struct task *task, uint64_t end)
{
    while (task->riders) {
        dagr_event *event = task->riders;
        task->riders = event->next_rider;
        uint64_t time = MAX(end, event->submitted_at);
        event_complete(event, (struct interval){time, time});
    }
}

void task_finish(struct task *task, struct interval ran, struct task_list *ready)
{
    bool timed = task->flags & TASK_TIMED;
    if (UNLIKELY(task->flags & (TASK_INHERITS_TIME | TASK_OBSERVED))) {
        if (task->flags & TASK_INHERITS_TIME)
            ran = settle_time(task, ran);
        if (task->flags & TASK_OBSERVED)
            observe_finish(task, ran);
    }
    struct failure *failure = LOAD_RELAXED(&task->failure);
    if (UNLIKELY(task->after || task->claims || failure || task->flags & TASK_DROPS_KERNEL))
        release_extras(task);
    if (task->event)
        event_complete(task->event, ran);

    const struct executor *executor = task->executor;
    struct spill *spills = take_spills(task); /* a linker may read a fence there until the end */
    uint64_t state = task_lock_own(task);
    struct edge *edge = task->successors;
    if (UNLIKELY(task->riders))
        complete_riders(task, timed ? ran.end : clock_now());
    task_unlock(task, 0); /* from here on the slot may hold another task */
    wake_watchers(task, state);
    free_spills(spills);

    while (edge) {
        /* Once counted down, the successor may run and take its edge with it. */
        struct task *successor = edge->successor;
        edge = edge->next;
        if (UNLIKELY(successor->flags & TASK_INHERITS_TIME))
            pass_time_on(successor, ran.end, timed);
        bool behind = shares_streams(successor, executor);
        if (count_down(behind ? &successor->fence->unfinished : &successor->waiting_for, 1))
            task_list_prepend(ready, successor); /* edges are newest first */
    }
}

/* ---- Wait ---- */

bool task_sleep(struct task_ref ref, uint64_t stage, uint64_t deadline)
{
    for (;;) {
        unsigned wakeups = atomic_load(&ref.task->wakeups);
        uint64_t state = task_lock(ref.task, ref.id);
        if (!state)
            return true;
        task_unlock(ref.task, state | STATE_WATCHED);
        if (state & stage)
            return true;
        if (deadline != NEVER && clock_now() >= deadline)
            return false;
        futex_wait(&ref.task->wakeups, wakeups, deadline);
    }
}
