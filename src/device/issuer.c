#include "device/issuer.h"

#include "base/process.h"
#include "base/thread.h"
#include "graph/claims.h"
#include "graph/validity.h"

#include <stdio.h>
#include <sys/prctl.h>

enum { DOORBELL_QUIET, DOORBELL_RUNG, DOORBELL_ASLEEP };
enum { SUSPECTS_NAMED = 16 };

static void ring_doorbell(struct issuer *issuer)
{
    if (atomic_exchange(&issuer->doorbell, DOORBELL_RUNG) == DOORBELL_ASLEEP)
        futex_wake_all(&issuer->doorbell);
}

static void issuer_post(struct executor *executor, struct task *task)
{
    struct issuer *issuer = CONTAINER_OF(executor, struct issuer, executor);
    spinlock_lock(&issuer->inbox_lock);
    task_list_append(&issuer->inbox, task);
    spinlock_unlock(&issuer->inbox_lock);
    ring_doorbell(issuer);
}

static void add_ready(struct issuer *issuer, struct task_list *tasks)
{
    for (struct task *task; (task = task_list_pop(tasks));)
        levels_push(&issuer->ready, task);
}

static void empty_inbox(struct issuer *issuer)
{
    if (issuer->doorbell != DOORBELL_RUNG)
        return;
    issuer->doorbell = DOORBELL_QUIET;
    spinlock_lock(&issuer->inbox_lock);
    struct task_list posted = {0};
    task_list_splice(&posted, &issuer->inbox);
    spinlock_unlock(&issuer->inbox_lock);
    add_ready(issuer, &posted);
}

/* ---- Finishing ---- */

static void fail_if_lost(struct issuer *issuer, struct task *task)
{
    struct failure *loss = issuer->context->verdict;
    if (UNLIKELY(loss) && !(task->flags & TASK_CHORE))
        task_fail(issuer->context->graph, task, loss->status, loss, "did not complete: %s",
                  loss->message);
}

static struct interval time_on_device(struct issuer *issuer, const struct task *task)
{
    struct interval ran = launch_of(task)->ran;
    if (!(task->flags & TASK_TIMED) || task->flags & TASK_HOLLOW)
        return ran;
    if (!ran.end) /* it was skipped, or the device was lost */
        ran.start = ran.end = clock_now();
    uint64_t not_before = LOAD_RELAXED(&task->not_before);
    if (ran.start < not_before) /* task_finish will move it */
        atomic_raise(&issuer->context->largest_nudge, not_before - ran.start);
    return ran;
}

/* Takes tasks whose own work is over. Each finishes once its predecessors have, and so may others.
 */
static void retire(struct issuer *issuer, struct task_list *over)
{
    struct task_list finishing = {0}, elsewhere = {0};
    for (struct task *task; (task = task_list_pop(over));)
        if (count_down(&task->fence->unfinished, 1))
            task_list_append(&finishing, task);

    for (struct task *task; (task = task_list_pop(&finishing));) {
        fail_if_lost(issuer, task);
        struct task_list released = {0};
        task_finish(task, time_on_device(issuer, task), &released);
        for (struct task *next; (next = task_list_pop(&released));)
            task_list_append(next->executor == &issuer->executor ? &finishing : &elsewhere, next);
    }
    task_dispatch(issuer->context->graph, &elsewhere);
}

/* ---- Losing the device ---- */

static void name_suspects(const struct task_list *tasks, char *text, size_t size)
{
    const struct kernel *named[SUSPECTS_NAMED];
    size_t count = 0, length = 0;
    for (const struct task *task = tasks->first; task && length < size; task = task->next) {
        size_t i = 0;
        while (i < count && named[i] != task->kernel)
            i++;
        if (i < count)
            continue;
        if (count == SUSPECTS_NAMED) {
            snprintf(text + length, size - length, " or another");
            return;
        }
        named[count++] = task->kernel;
        length += (size_t)snprintf(text + length, size - length, "%s '%s'",
                                   i ? " or" : "; the cause may be kernel", task_name(task));
    }
}

static void abandon_device(struct issuer *issuer)
{
    struct context *context = issuer->context;
    struct task_list unconfirmed = {0};
    streams_abandon(&issuer->streams, &unconfirmed);
    char suspects[2048] = "";
    name_suspects(&unconfirmed, suspects, sizeof suspects);
    context->verdict =
        failure_create(DAGR_ERROR_DEVICE_LOST, NULL, "%s%s", context->fault->message, suspects);
    retire(issuer, &unconfirmed);
}

/* ---- Issuing ---- */

/* The next task of a chain then arrives from the submitter's cache while the driver launches. */
static void prefetch_successor(struct task *task)
{
    const struct edge *edge = task_successors(task);
    if (edge)
        task_prefetch(edge->successor);
}

/* Adds the task to `over` if it leaves no work on the device. */
static dagr_status issue_task(struct issuer *issuer, struct task *task, struct task_list *over)
{
    if (!claims_acquire(task))
        return DAGR_OK;
    bool sends = task_admit(issuer->context->graph, task) && !(task->flags & TASK_HOLLOW) &&
                 !issuer->context->fault;
    prefetch_successor(task);
    dagr_status status = sends ? streams_send(&issuer->streams, task) : DAGR_OK;
    struct task_list released = {0};
    task_issue(task, &released);
    add_ready(issuer, &released);
    if (!sends)
        task_list_append(over, task);
    return status;
}

/* Issues a batch, and sets *progress if there was one. */
static dagr_status issue_batch(struct issuer *issuer, struct task_list *over, bool *progress)
{
    const struct streams *streams = &issuer->streams;
    uint64_t end = clock_after(BATCH_TIME);
    for (int i = 0; i < MAX_IN_FLIGHT && streams_have_room(streams) && streams->last_sent_at < end;
         i++) {
        empty_inbox(issuer);
        struct task *task = levels_pop(&issuer->ready, false);
        if (!task)
            break;
        *progress = true;
        TRY(issue_task(issuer, task, over));
    }
    return DAGR_OK;
}

/* Exit must not find a CPU device's driver compiling. */
static bool may_issue(struct issuer *issuer)
{
    if (issuer->context->entry->info.is_gpu)
        return true;
    if (!process_begin_compiling())
        return false;
    if (issuer->holds_exit)
        process_end_compiling();
    issuer->holds_exit = true;
    return true;
}

static dagr_status drive_streams(struct issuer *issuer, struct task_list *over, bool *progress)
{
    TRY(context_enter(issuer->context));
    dagr_status status = may_issue(issuer) ? issue_batch(issuer, over, progress) : DAGR_OK;
    /* In this order, since a marker that has only just been recorded is not worth a query. */
    status = status ? status : streams_poll(&issuer->streams, over);
    status = status ? status : streams_mark_all(&issuer->streams);
    context_leave(issuer->context);
    return status;
}

/* Returns whether anything happened. */
static bool take_turn(struct issuer *issuer)
{
    struct context *context = issuer->context;
    struct task_list over = {0};
    bool progress = false;
    if (context->verdict)
        issue_batch(issuer, &over, &progress);
    else if (!context->fault && drive_streams(issuer, &over, &progress))
        context_lose(context);
    /* First, so that a task whose input never arrived is not taken for a success. */
    if (context->fault && !context->verdict) {
        abandon_device(issuer);
        progress = true;
    }
    if (issuer->holds_exit && !issuer->streams.compiling) {
        issuer->holds_exit = false;
        process_end_compiling();
    }
    progress |= over.first != NULL;
    retire(issuer, &over);
    return progress;
}

/* ---- The thread ---- */

static void doze(struct issuer *issuer, uint64_t deadline)
{
    unsigned quiet = DOORBELL_QUIET, asleep = DOORBELL_ASLEEP;
    if (atomic_compare_exchange_strong(&issuer->doorbell, &quiet, DOORBELL_ASLEEP)) {
        if (!issuer->stopping)
            futex_wait(&issuer->doorbell, DOORBELL_ASLEEP, deadline);
        atomic_compare_exchange_strong(&issuer->doorbell, &asleep, DOORBELL_QUIET);
    }
}

static void *issuer_main(void *argument)
{
    struct issuer *issuer = argument;
    this_thread.role = ROLE_KERNEL;
    prctl(PR_SET_TIMERSLACK, (unsigned long)MICROSECOND); /* the default is longer than most naps */
    struct spin spin = {0};
    uint64_t last_progress = 0;
    while (!issuer->stopping) {
        empty_inbox(issuer);
        bool busy = issuer->ready.occupied || issuer->streams.in_flight;
        STORE_RELAXED(&issuer->busy, busy);
        if (busy && take_turn(issuer)) {
            last_progress = clock_now();
            spin = (struct spin){0};
        } else if (!spin_again(&spin)) {
            uint64_t waited = clock_now() - last_progress;
            if (!busy)
                doze(issuer, NEVER);
            else if (waited > DEVICE_SPIN_TIME)
                doze(issuer, clock_after(MIN(waited / DEVICE_NAP_DIVISOR, LONGEST_NAP)));
        }
    }
    return NULL;
}

dagr_status issuer_start(struct issuer *issuer, struct context *context)
{
    issuer->executor.post = issuer_post;
    issuer->context = context;
    TRY(thread_start(&issuer->thread, "dagr-device", issuer_main, issuer));
    issuer->has_thread = true;
    return DAGR_OK;
}

void issuer_stop(struct issuer *issuer)
{
    issuer->stopping = true;
    ring_doorbell(issuer);
    if (issuer->has_thread)
        pthread_join(issuer->thread, NULL);
}
