/* A submission has three steps:
 *
 *   reserve  everything that can fail, with no visible effect: at most, some data is moved
 *   commit   enter the task in the histories and link it, under the same lock
 *   start    with the lock released, let it run
 *
 * The first two are done with the queue locked and all of the task's buffers in its territory at
 * once: were they taken one at a time, two submitters could each get ahead of the other and build a
 * cycle. */
#include "api/enqueue.h"

#include "api/arguments.h"
#include "api/tracing.h"
#include "graph/event.h"
#include "memory/histories.h"
#include "memory/replicas.h"

const dagr_task no_arguments = {0};

enum {
    KINDS_PITCH = 1 << DAGR_ARG_PITCH,
    KINDS_SHARED = 1 << DAGR_ARG_COMMUTE | 1 << DAGR_ARG_REDUCE,
};

struct submission {
    dagr_queue *queue;
    struct request *request;
    struct task *task;
    struct edge *edges; /* NULL if there is nothing to wait for */
    unsigned arg_kinds; /* a bit for each that it has */
    bool divided;       /* some access is not known to be one cell with a plain history */
    bool moving;        /* some access concerns a device's memory */
    struct plan plan;
    unsigned unlinked;
    uint64_t time;       /* at which it was submitted, if a trace has read that */
    bool seated;         /* to run it in place */
    location *contested; /* a buffer that could not be annexed yet */
    struct accesses accesses;
};

/* ---- Reserve ---- */

static dagr_status attach_grid(struct task *task, const struct grid *grid)
{
    struct grid *stored = task_store(task, sizeof *stored, alignof(struct grid));
    if (!stored)
        return OUT_OF_MEMORY();
    *stored = *grid;
    task->grid = stored;
    return DAGR_OK;
}

static bool is_profiled(const dagr_queue *queue, const struct request *request)
{
    return queue->profiling || request->desc->profiling;
}

/* No host code runs to time it: a device does, or it ends with what it follows. */
static bool inherits_time(const struct request *request)
{
    return request->launch || !request->executor;
}

static unsigned choose_flags(const dagr_queue *queue, const struct request *request, bool has_event)
{
    unsigned flags = request->task_flags | (request->executor ? 0 : TASK_HOLLOW);
    if (this_thread.role != ROLE_CALLER)
        flags |= TASK_NESTED;
    if (UNLIKELY(is_profiled(queue, request) || request->options & REQUEST_SAMPLED)) {
        /* A barrier needs the end of what it follows. Host code ends when it finishes, so it needs
         * no clock unless it has an event. */
        if (inherits_time(request))
            flags |= TASK_TIMED | TASK_INHERITS_TIME;
        else if (has_event)
            flags |= TASK_TIMED;
    }
    return flags;
}

static unsigned modes_kept(unsigned options)
{
    if (LIKELY(!(options & (REQUEST_ORDERS_ONLY | REQUEST_NO_FETCH))))
        return ~0U;
    return options & REQUEST_ORDERS_ONLY ? ACCESS_EXCLUSIVE | ACCESS_SHARED
                                         : ~(unsigned)ACCESS_READ;
}

/* What most tasks have none of. */
OUT_OF_LINE static dagr_status describe_extras(struct submission *submission)
{
    const struct request *request = submission->request;
    const dagr_task *desc = request->desc;
    struct accesses *accesses = &submission->accesses;
    struct task *task = submission->task;
    if (desc->priority > DAGR_MAX_PRIORITY)
        return FAIL(DAGR_ERROR_LIMIT, "kernel '%s' has a priority of %u, and the limit is %d",
                    task_name(task), desc->priority, DAGR_MAX_PRIORITY);
    task->priority = (uint8_t)desc->priority;
    if (request->access) {
        accesses->items[accesses->count] = *request->access;
        accesses_admit(accesses);
    }
    for (size_t i = 0; i < accesses->count && request->options & REQUEST_AT_HOME; i++)
        accesses->items[i].mode |= ACCESS_AT_HOME;
    if (request->launch)
        TRY(launch_attach(task, &request->place->issuer.executor, request->launch));
    if (submission->arg_kinds & KINDS_PITCH)
        TRY(arguments_match_pitches(desc, task));
    if (submission->arg_kinds & KINDS_SHARED)
        TRY(arguments_share(&submission->queue->runtime->graph, task, accesses));
    return desc->after_count ? arguments_bind_events(submission->queue, desc, task) : DAGR_OK;
}

/* Host code is timed by whoever runs it. For the rest, a trace needs what profiling does. */
OUT_OF_LINE static void describe_observed(const struct request *request, struct task *task)
{
    observe_task(task);
    if (trace_is_on() && inherits_time(request))
        task->flags |= TASK_TIMED | TASK_INHERITS_TIME;
}

static dagr_status describe_task(struct submission *submission, bool has_event)
{
    dagr_queue *queue = submission->queue;
    const struct request *request = submission->request;
    const dagr_task *desc = request->desc;
    struct task *task = submission->task;
    task->executor = request->executor;
    task->flags = (uint16_t)choose_flags(queue, request, has_event);
    if (anyone_observes())
        describe_observed(request, task);

    unsigned kinds = 0;
    TRY(arguments_bind(queue, desc, modes_kept(request->options), task, &submission->accesses,
                       &kinds));
    submission->arg_kinds = kinds;
    if (request->grid)
        TRY(attach_grid(task, request->grid));
    bool plain = !(desc->priority | desc->after_count | (uintptr_t)request->access |
                   (uintptr_t)request->launch | (kinds & (KINDS_PITCH | KINDS_SHARED)));
    return LIKELY(plain) ? DAGR_OK : describe_extras(submission);
}

/* The tasks since the last such barrier, which the leader stands for. */
OUT_OF_LINE static dagr_status follow_whole_queue(dagr_queue *queue)
{
    struct ledger *ledger = &queue->ledger;
    ledger_trim(ledger);
    for (size_t i = ledger->count; i--;) {
        struct task_ref ref = task_ref(ledger->tasks[i]);
        if (ref.id && ref.id <= queue->last_barrier_id)
            break;
        if (!(ref.task->flags & TASK_CHORE))
            TRY(ref_array_append(&queue->predecessors, ref));
    }
    return DAGR_OK;
}

static dagr_status find_conflicts(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    if (UNLIKELY(submission->divided))
        return histories_consult(&submission->plan, &submission->accesses, &queue->predecessors);
    for (size_t i = 0; i < submission->accesses.count; i++) {
        struct access *access = &submission->accesses.items[i];
        TRY(history_consult(access->cell, access->mode, access->kind, &queue->predecessors));
        access->found = queue->predecessors.count;
    }
    return DAGR_OK;
}

static dagr_status reserve_edges(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    struct ref_array *predecessors = &queue->predecessors;
    struct task *task = submission->task;
    if (UNLIKELY(submission->request->options & REQUEST_AWAITED))
        TRY(holds_check(&queue->runtime->holds, predecessors->items, predecessors->count));
    /* A hollow task takes its turn on the streams, so that the device need not wait for the host to
     * hear of its predecessors. One that waits for data is quicker finished by whoever brings that.
     */
    if (!task->executor && queue->device && !submission->moving)
        TRY(launch_attach(task, &queue->device->issuer.executor, NULL));
    submission->edges =
        task_store(task, predecessors->count * sizeof(struct edge), alignof(struct edge));
    return submission->edges ? DAGR_OK : OUT_OF_MEMORY();
}

/* Lists the predecessors found so far, and those that add_named_predecessors will add. */
OUT_OF_LINE static dagr_status attach_event(struct submission *submission)
{
    const struct ref_array *found = &submission->queue->predecessors;
    const dagr_task *desc = submission->request->desc;
    dagr_event *event = submission->task->event =
        event_create(found->count + desc->after_count + 1);
    if (!event)
        return OUT_OF_MEMORY();
    for (size_t i = 0; i < found->count; i++)
        event_add_dependency(event, found->items[i].id);
    for (size_t i = 0; i < desc->after_count; i++)
        event_add_dependency(event, desc->after[i]->id);
    event_add_dependency(event, submission->queue->leader_id);
    event_sort_dependencies(event);
    return DAGR_OK;
}

static dagr_status add_named_predecessors(dagr_queue *queue, const dagr_task *desc)
{
    TRY(ref_array_reserve(&queue->predecessors, desc->after_count + 1));
    for (size_t i = 0; i < desc->after_count; i++)
        ref_array_add(&queue->predecessors, desc->after[i]->ref);
    ref_array_add(&queue->predecessors, queue->leader);
    return DAGR_OK;
}

static dagr_status reserve(struct submission *submission, bool has_event)
{
    struct ref_array *predecessors = &submission->queue->predecessors;
    if (UNLIKELY(submission->request->options & REQUEST_FOLLOWS_ALL))
        TRY(follow_whole_queue(submission->queue));
    size_t first_conflict = predecessors->count;
    TRY(find_conflicts(submission));
    if (task_is_observed(submission->task))
        TRY(tracing_list_dependencies(submission->queue, submission->request, &submission->accesses,
                                      first_conflict, submission->moving));
    if (has_event)
        TRY(attach_event(submission));
    TRY(add_named_predecessors(submission->queue, submission->request->desc));
    if (UNLIKELY(submission->moving)) {
        TRY(ref_array_extend(predecessors, &submission->queue->arrivals));
        TRY(ledger_reserve(&submission->queue->ledger, submission->plan.joins + 1));
    }
    ref_array_drop_finished(predecessors);
    return predecessors->count ? reserve_edges(submission) : DAGR_OK;
}

/* ---- Commit ---- */

static void record_accesses(const struct submission *submission, struct task_ref ref)
{
    const struct accesses *accesses = &submission->accesses;
    if (UNLIKELY(submission->divided))
        histories_record(accesses, ref);
    else
        for (size_t i = 0; i < accesses->count; i++)
            history_record(accesses->items[i].cell, accesses->items[i].mode, ref);
}

static void commit(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    struct request *request = submission->request;
    struct task *task = submission->task;
    if (UNLIKELY(submission->arg_kinds & KINDS_PITCH))
        arguments_set_pitches(request->desc, task);

    struct task_ref ref = request->task = ledger_enter(&queue->ledger, task);
    record_accesses(submission, ref);
    if (queue->in_order || request->options & REQUEST_LEADS)
        queue_set_leader(queue, ref);
    if (UNLIKELY(request->options & REQUEST_FOLLOWS_ALL && request->options & REQUEST_LEADS))
        queue->last_barrier_id = ref.id;

    const struct ref_array *predecessors = &queue->predecessors;
    submission->unlinked =
        task_link(task, predecessors->items, predecessors->count, submission->edges);
    submission->time = task_is_observed(task) ? tracing_submit(queue, request, task) : 0;
}

/* A seat may lie in another territory, so the lock on memory must not be held. */
static void sit_if_free(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    bool is_free = !submission->edges;
    submission->seated = is_free && submission->request->options & REQUEST_MAY_RUN_HERE &&
                         pool_sit(&queue->runtime->pool, queue->territory);
    queue->newest_was_ready = submission->seated || (is_free && !submission->task->executor);
}

/* ---- Start ---- */

static void start(struct submission *submission, dagr_event **event)
{
    dagr_runtime *runtime = submission->queue->runtime;
    const struct request *request = submission->request;
    struct task *task = submission->task;

    /* Read after linking, so that a predecessor either ended before it or will pass its end on. */
    uint64_t now = submission->time;
    if (UNLIKELY(task->flags & TASK_TIMED || now)) {
        now = now ? now : clock_now();
        /* Only a task that inherits its time has others writing it. */
        if (task->flags & TASK_INHERITS_TIME && submission->edges)
            atomic_raise(&task->not_before, now);
        else
            STORE_RELAXED(&task->not_before, now);
    }
    if (event) {
        *event = task->event;
        queue_stamp_event(submission->queue, *event, request->task.id, request->task);
        (*event)->submitted_at = is_profiled(submission->queue, request) ? now : 0;
    }

    if (submission->seated) {
        pool_run_in_place(task);
        return;
    }
    bool ready = task_start(task, submission->unlinked);
    if (request->executor == &runtime->pool.executor && this_thread.role == ROLE_CALLER)
        pool_note_caller(&runtime->pool);
    if (ready)
        task_post(&runtime->graph, task);
}

/* ---- The three together ---- */

/* The lock on memory is held throughout, so that nothing is evicted before the task is among its
 * users. */
OUT_OF_LINE static dagr_status move_reserve_and_commit(struct submission *submission,
                                                       bool has_event)
{
    dagr_queue *queue = submission->queue;
    const struct request *request = submission->request;
    struct plan *plan = &submission->plan;
    queue->arrivals.count = 0;
    plan_begin(plan);
    dagr_status status =
        replicas_prepare(plan, request->place, &submission->accesses, &queue->arrivals);
    if (status && request->kernel)
        error_format("task '%s': %s", request->kernel->name, dagr_last_error());
    if (!status && request->launch)
        replicas_place_arguments(&submission->accesses, submission->task);
    status = status ? status : reserve(submission, has_event);
    if (!status) {
        commit(submission);
        replicas_record(plan, request->place, &submission->accesses, request->task);
    }
    plan_end(plan);
    return status;
}

static dagr_status reserve_and_commit(struct submission *submission, bool has_event)
{
    TRY(describe_task(submission, has_event));
    bool divided = false, moving = false;
    for (size_t i = 0; i < submission->accesses.count; i++) {
        struct access *access = &submission->accesses.items[i];
        if (UNLIKELY(!territory_annex(submission->queue->territory, &access->array->location))) {
            submission->contested = &access->array->location;
            return DAGR_ERROR_TOO_LATE;
        }
        divided |= !histories_recall(access) || access->cell->sharers;
        moving |= replicas_matter(access, submission->request->place);
    }
    submission->divided = divided;
    submission->moving = moving;
    if (UNLIKELY(moving))
        return move_reserve_and_commit(submission, has_event);
    TRY(reserve(submission, has_event));
    commit(submission);
    return DAGR_OK;
}

static dagr_status enter_queue(struct submission *submission, bool has_event)
{
    dagr_queue *queue = submission->queue;
    struct ledger *ledger = &queue->ledger;
    if (queue->newest_was_ready)
        ledger_trim(ledger);
    /* A quick kernel runs in place again only once the workers have caught up. */
    if (UNLIKELY(ledger->count >= queue->sweep_at))
        queue_make_room(queue, submission->request->options & REQUEST_MAY_RUN_HERE);
    TRY(ledger_reserve(ledger, 1));

    struct task *task = submission->task = ledger_take(ledger, submission->request->kernel);
    queue->predecessors.count = 0;
    submission->accesses.count = 0;
    dagr_status status = reserve_and_commit(submission, has_event);
    if (UNLIKELY(status)) {
        free(task->event);
        task_abandon(task);
        ledger_give_back(ledger, task);
        return status;
    }
    sit_if_free(submission);
    return DAGR_OK;
}

dagr_status enqueue(dagr_queue *queue, struct request *request, dagr_event **event)
{
    struct submission submission; /* large, so not cleared */
    submission.queue = queue;
    submission.request = request;
    submission.edges = NULL;
    submission.plan.memory = &queue->runtime->memory;
    submission.plan.ledger = &queue->ledger;

    queue_lock(queue);
    dagr_status status;
    do {
        submission.contested = NULL;
        status = enter_queue(&submission, event);
        if (UNLIKELY(submission.contested))
            territory_yield(queue->territory, submission.contested);
    } while (submission.contested);
    queue_unlock(queue);
    if (LIKELY(!status))
        start(&submission, event);
    return status;
}
