#include "api/wait.h"

#include "api/queue.h"
#include "graph/event.h"

dagr_status wait_is_allowed(unsigned generation)
{
    TRY(process_check_owner(generation));
    if (this_thread.role == ROLE_KERNEL)
        return FAIL(DAGR_ERROR_DEADLOCK, "a kernel must not wait: make it a host task");
    return DAGR_OK;
}

/* The search for a deadlock takes time, and another thread can close the cycle later. So it is made
 * only once the wait has lasted a while, and then now and again. */
static dagr_status wait_while_holding(dagr_runtime *runtime, const struct goal *goal, bool helps)
{
    struct goal step = *goal;
    for (uint64_t nap = LONGEST_NAP; clock_now() < goal->deadline || nap == LONGEST_NAP;
         nap = MIN(4 * nap, SECOND)) {
        step.deadline = MIN(clock_after(nap), goal->deadline);
        if (pool_wait(&runtime->pool, &step, helps))
            return DAGR_OK;
        TRY(holds_check(&runtime->holds, &goal->task, 1));
    }
    return DAGR_ERROR_TIMEOUT;
}

static dagr_status wait_for_task(dagr_runtime *runtime, struct task_ref task, bool on_device,
                                 uint64_t deadline)
{
    /* Helping could overrun a time limit, or keep a device waiting for its next task. */
    bool helps = deadline == NEVER && !on_device;
    struct goal goal = {.task = task, .deadline = deadline};
    struct waiter waiter;
    dagr_status status;
    if (holds_begin_wait(&runtime->holds, &waiter,
                         deadline == NEVER ? task : (struct task_ref){0})) {
        status = wait_while_holding(runtime, &goal, helps);
        holds_end_wait(&runtime->holds, &waiter);
    } else {
        status = pool_wait(&runtime->pool, &goal, helps) ? DAGR_OK : DAGR_ERROR_TIMEOUT;
    }
    if (status == DAGR_ERROR_TIMEOUT)
        error_format("the time limit passed with task %llu pending", (unsigned long long)task.id);
    return status;
}

void wait_for_own_task(dagr_runtime *runtime, struct task_ref task, uint64_t stage, bool helps)
{
    bool traced = span_begin(stage ? SPAN_START_WAIT : SPAN_TASK_WAIT, NULL, task.id);
    if (!task_has_reached(task, stage)) {
        struct waiter waiter;
        bool listed = holds_begin_wait(&runtime->holds, &waiter, task);
        pool_wait(&runtime->pool, &(struct goal){task, stage, NEVER}, helps);
        if (listed)
            holds_end_wait(&runtime->holds, &waiter);
    }
    span_end(traced, false);
}

void wait_for_everything(dagr_runtime *runtime)
{
    bool traced = span_begin(SPAN_RUNTIME_WAIT, NULL, 0);
    /* A task may submit to a queue already seen to be empty, so look until nothing has changed. */
    for (uint64_t stamp, previous = 0;;) {
        struct task_ref pending = queues_any_pending(runtime, &stamp);
        if (!pending.id && stamp == previous)
            break;
        if (pending.id)
            pool_wait(&runtime->pool, &(struct goal){.task = pending, .deadline = NEVER}, true);
        previous = pending.id ? 0 : stamp;
    }
    span_end(traced, false);
}

static bool gave_up(dagr_status status)
{
    return status == DAGR_ERROR_TIMEOUT || status == DAGR_ERROR_DEADLOCK;
}

/* ---- Queues ---- */

static dagr_status drain_queue(dagr_queue *queue, uint64_t deadline)
{
    TRY(wait_is_allowed(queue->generation));
    const struct task *own = this_thread.host_task;
    if (own && own->log == &queue->ledger.log)
        return FAIL(DAGR_ERROR_DEADLOCK, "host task '%s' cannot wait for its own queue",
                    task_name(own));

    /* What other threads submit from now on is left out, or the wait might never end. */
    queue_lock(queue);
    for (uint64_t horizon = queue->ledger.last_id;; queue_lock(queue)) {
        struct task_ref pending = ledger_newest(&queue->ledger, horizon);
        if (!pending.id && queue->window > WINDOW_SIZE)
            queue->sweep_at = 0; /* so that the next submit narrows it */
        queue_unlock(queue);
        if (!pending.id)
            return failure_log_report(&queue->ledger.log);
        TRY(wait_for_task(queue->runtime, pending, queue->device, deadline));
    }
}

static dagr_status wait_for_queue(dagr_queue *queue, uint64_t deadline)
{
    bool traced = span_begin(SPAN_QUEUE_WAIT, &queue->ledger.label, 0);
    dagr_status status = drain_queue(queue, deadline);
    span_end(traced, gave_up(status));
    return status ? FAIL(status, "queue '%s': %s", queue->name, dagr_last_error()) : DAGR_OK;
}

dagr_status dagr_queue_wait(dagr_queue *queue)
{
    REQUIRE(queue);
    return wait_for_queue(queue, NEVER);
}

dagr_status dagr_queue_wait_for(dagr_queue *queue, uint64_t timeout_ns)
{
    REQUIRE(queue);
    return wait_for_queue(queue, clock_after(timeout_ns));
}

/* ---- Events ---- */

static dagr_status wait_until_complete(dagr_event *event, uint64_t deadline)
{
    TRY(wait_is_allowed(event->generation));
    bool traced = span_begin(SPAN_TASK_WAIT, NULL, event->id);
    dagr_runtime *runtime = event_is_complete(event) ? NULL : runtime_visit(event);
    dagr_status status = DAGR_OK;
    if (runtime) {
        status = wait_for_task(runtime, event->ref, event->on_device, deadline);
        runtime_end_visit(runtime);
    }
    span_end(traced, gave_up(status));
    return status;
}

static dagr_status wait_for_event(dagr_event *event, uint64_t deadline)
{
    TRY(wait_until_complete(event, deadline));
    return event->failure ? failure_report(event->failure) : DAGR_OK;
}

dagr_status dagr_event_wait(dagr_event *event)
{
    REQUIRE(event);
    return wait_for_event(event, NEVER);
}

dagr_status dagr_event_wait_for(dagr_event *event, uint64_t timeout_ns)
{
    REQUIRE(event);
    return wait_for_event(event, clock_after(timeout_ns));
}

dagr_status dagr_event_time(dagr_event *event, dagr_time which, uint64_t *ns)
{
    REQUIRE(event);
    REQUIRE(ns);
    TRY(process_check_owner(event->generation));
    if ((unsigned)which > DAGR_TIME_END)
        return FAIL(DAGR_ERROR_INVALID, "%d is not a dagr_time", (int)which);
    if (!event->submitted_at)
        return FAIL(DAGR_ERROR_NOT_TIMED,
                    "task %llu has no times: set .profiling on its queue or on the task",
                    (unsigned long long)event->id);
    if (which == DAGR_TIME_SUBMIT) {
        *ns = event->submitted_at;
        return DAGR_OK;
    }
    TRY(wait_until_complete(event, NEVER));
    *ns = which == DAGR_TIME_START ? event->ran.start : event->ran.end;
    return DAGR_OK;
}
