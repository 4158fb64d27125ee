/* A submission has three steps:
 *
 *   reserve  everything that can fail, with no visible effect
 *   commit   enter the task in the histories and link it, under the same lock
 *   start    with the lock released, let it run
 *
 * The first two are done with the queue locked and all of the task's buffers in its territory at
 * once: were they taken one at a time, two submitters could each get ahead of the other and build a
 * cycle. */
#include "api/enqueue.h"

#include "api/arguments.h"
#include "graph/event.h"
#include "memory/replicas.h"

const dagr_task no_arguments = {0};

struct submission {
    dagr_queue *queue;
    struct request *request;
    struct task *task;
    struct edge *edges; /* NULL if there is nothing to wait for */
    size_t moving;      /* accesses that may need a transfer */
    unsigned unlinked;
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

/* `code` is NULL for a hollow task. */
OUT_OF_LINE static dagr_status attach_launch(struct task *task, struct device *device,
                                             const struct launch *code)
{
    if (code && code->program)
        TRY(program_check_args(code->program, task));
    struct launch *launch = task_store(task, sizeof *launch, alignof(struct launch));
    if (!launch)
        return OUT_OF_MEMORY();
    *launch = (struct launch){.fence.unfinished = 1,
                              .program = code ? code->program : NULL,
                              .native = code ? code->native : NULL};
    task->fence = &launch->fence;
    task->flags |= TASK_INHERITS_TIME; /* even if untimed, to pass on to a successor that is */
    task->executor = &device->issuer.executor;
    return DAGR_OK;
}

static unsigned choose_flags(const dagr_queue *queue, const struct request *request, bool has_event)
{
    unsigned flags = request->task_flags | (request->executor ? 0 : TASK_HOLLOW);
    if (this_thread.role != ROLE_CALLER)
        flags |= TASK_NESTED;
    if (UNLIKELY(queue->profiling || request->desc->profiling)) {
        /* A barrier needs the end of what it follows. Host code ends when it finishes, so it needs
         * no clock unless it has an event. */
        if (request->launch || !request->executor)
            flags |= TASK_TIMED | TASK_INHERITS_TIME;
        else if (has_event)
            flags |= TASK_TIMED;
    }
    return flags;
}

static dagr_status describe_task(struct submission *submission, bool has_event)
{
    dagr_queue *queue = submission->queue;
    const struct request *request = submission->request;
    struct task *task = submission->task;
    task->executor = request->executor;
    task->flags = (uint16_t)choose_flags(queue, request, has_event);

    TRY(arguments_bind(queue, request->desc, request->options & REQUEST_ORDERS_ONLY, task,
                       &submission->accesses));
    if (request->access)
        accesses_add(&submission->accesses, request->access->buffer, request->access->mode);
    if (request->grid)
        TRY(attach_grid(task, request->grid));
    if (request->launch)
        TRY(attach_launch(task, queue->device, request->launch));
    return request->desc->after_count ? arguments_bind_events(queue, request->desc, task) : DAGR_OK;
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
        TRY(ref_array_reserve(&queue->predecessors, 1));
        if (!(ref.task->flags & TASK_TRANSFER))
            ref_array_add(&queue->predecessors, ref);
    }
    return DAGR_OK;
}

static dagr_status find_predecessors(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    const struct request *request = submission->request;
    if (UNLIKELY(request->options & REQUEST_FOLLOWS_ALL))
        TRY(follow_whole_queue(queue));
    for (size_t i = 0; i < submission->accesses.count; i++) {
        struct access access = submission->accesses.items[i];
        TRY(history_consult(&access.buffer->history, access.mode & ACCESS_EXCLUSIVE,
                            &queue->predecessors));
        if (UNLIKELY(replicas_matter(access, request->place))) {
            TRY(replicas_reserve(access.buffer, request->place));
            submission->moving++;
        }
    }
    return DAGR_OK;
}

static dagr_status reserve_edges(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    struct ref_array *predecessors = &queue->predecessors;
    struct task *task = submission->task;
    if (UNLIKELY(submission->request->options & REQUEST_AWAITED) && predecessors->count)
        TRY(holds_check(&queue->runtime->holds, predecessors->items, predecessors->count));
    if (submission->moving) {
        TRY(ledger_reserve(&queue->ledger, TRANSFERS_PER_ACCESS * submission->moving));
        TRY(ref_array_reserve(predecessors, submission->moving));
    }
    /* A hollow task takes its turn on the streams, so that the device need not wait for the host to
     * hear of its predecessors. */
    if (!task->executor && queue->device && predecessors->count)
        TRY(attach_launch(task, queue->device, NULL));

    size_t count = predecessors->count + submission->moving;
    submission->edges = task_store(task, count * sizeof(struct edge), alignof(struct edge));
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
    TRY(find_predecessors(submission));
    if (has_event)
        TRY(attach_event(submission));
    TRY(add_named_predecessors(submission->queue, submission->request->desc));
    ref_array_drop_finished(predecessors);
    bool is_free = !predecessors->count && !submission->moving;
    return is_free ? DAGR_OK : reserve_edges(submission);
}

/* ---- Commit ---- */

OUT_OF_LINE static void bring_data(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    struct device *place = submission->request->place;
    for (size_t i = 0; i < submission->accesses.count; i++) {
        struct access access = submission->accesses.items[i];
        if (replicas_matter(access, place))
            ref_array_add(&queue->predecessors, replicas_commit(access, place, &queue->ledger));
    }
    if (place)
        arguments_move_to(place, submission->task);
}

static void record_accesses(const struct accesses *accesses, struct task_ref ref)
{
    for (size_t i = 0; i < accesses->count; i++) {
        struct access access = accesses->items[i];
        history_record(&access.buffer->history, access.mode & ACCESS_EXCLUSIVE, ref);
        if (access.mode & ACCESS_WRITE)
            access.buffer->all_zero = false;
    }
}

static void commit(struct submission *submission)
{
    dagr_queue *queue = submission->queue;
    struct request *request = submission->request;
    struct task *task = submission->task;
    if (submission->moving)
        bring_data(submission);

    struct task_ref ref = request->task = ledger_enter(&queue->ledger, task);
    record_accesses(&submission->accesses, ref);
    if (queue->in_order || request->options & REQUEST_LEADS) {
        queue->leader = ref;
        queue->leader_id = ref.id;
    }
    if (UNLIKELY(request->options & REQUEST_FOLLOWS_ALL))
        queue->last_barrier_id = ref.id;

    const struct ref_array *predecessors = &queue->predecessors;
    submission->unlinked =
        task_link(task, predecessors->items, predecessors->count, submission->edges);
    bool is_free = !submission->edges;
    submission->seated = is_free && request->options & REQUEST_MAY_RUN_HERE &&
                         pool_sit(&queue->runtime->pool, queue->territory);
    queue->newest_was_ready = submission->seated || (is_free && !task->executor);
}

/* ---- Start ---- */

static void start(struct submission *submission, dagr_event **event)
{
    dagr_runtime *runtime = submission->queue->runtime;
    const struct request *request = submission->request;
    struct task *task = submission->task;

    /* Read after linking, so that a predecessor either ended before it or will pass its end on. */
    uint64_t now = 0;
    if (UNLIKELY(task->flags & TASK_TIMED)) {
        now = clock_now();
        /* Only a task that inherits its time has others writing it. */
        if (task->flags & TASK_INHERITS_TIME && submission->edges)
            atomic_raise(&task->not_before, now);
        else
            STORE_RELAXED(&task->not_before, now);
    }
    if (event) {
        *event = task->event;
        queue_stamp_event(submission->queue, *event, request->task.id, request->task);
        (*event)->submitted_at = now;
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

static dagr_status reserve_and_commit(struct submission *submission, bool has_event)
{
    TRY(describe_task(submission, has_event));
    for (size_t i = 0; i < submission->accesses.count; i++) {
        location *buffer = &submission->accesses.items[i].buffer->location;
        if (UNLIKELY(!territory_annex(submission->queue->territory, buffer))) {
            submission->contested = buffer;
            return DAGR_ERROR_TOO_LATE;
        }
    }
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
    }
    return status;
}

dagr_status enqueue(dagr_queue *queue, struct request *request, dagr_event **event)
{
    struct submission submission; /* large, so not cleared */
    submission.queue = queue;
    submission.request = request;
    submission.edges = NULL;
    submission.moving = 0;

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
