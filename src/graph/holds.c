#include "graph/holds.h"

#include "base/error.h"
#include "base/thread.h"

void holds_init(struct holds *holds)
{
    pthread_mutex_init(&holds->lock, NULL);
    list_init(&holds->list);
    list_init(&holds->waiters);
}

void holds_add(struct holds *holds, struct hold *hold)
{
    pthread_mutex_lock(&holds->lock);
    hold->thread = thread_serial();
    list_append(&holds->list, &hold->link);
    holds->count++;
    pthread_mutex_unlock(&holds->lock);
}

void holds_detach(struct holds *holds, struct hold *hold)
{
    pthread_mutex_lock(&holds->lock);
    hold->thread = 0;
    pthread_mutex_unlock(&holds->lock);
}

void holds_end(struct holds *holds, struct hold *hold, struct graph *graph)
{
    pthread_mutex_lock(&holds->lock);
    list_remove(&hold->link);
    pthread_mutex_unlock(&holds->lock);

    struct task_list ready = {0};
    task_finish(hold->task, (struct interval){.start = hold->granted_at}, &ready);
    task_dispatch(graph, &ready);
    holds->count--;
}

static struct task *own_host_task(const struct holds *holds)
{
    return this_thread.holds == holds ? this_thread.host_task : NULL;
}

bool holds_begin_wait(struct holds *holds, struct waiter *waiter, struct task_ref target)
{
    if (LIKELY(!own_host_task(holds) && !holds->count))
        return false;
    *waiter = (struct waiter){
        .thread = thread_serial(), .host_task = own_host_task(holds), .target = target};
    pthread_mutex_lock(&holds->lock);
    list_append(&holds->waiters, &waiter->link);
    pthread_mutex_unlock(&holds->lock);
    return true;
}

void holds_end_wait(struct holds *holds, struct waiter *waiter)
{
    pthread_mutex_lock(&holds->lock);
    list_remove(&waiter->link);
    pthread_mutex_unlock(&holds->lock);
}

/* ---- The search ----
 *
 * Nothing behind a held task can become ready, so its edges stand still and its `next` is free to
 * queue it for the search. The lock on the holds keeps other searches out. */

static void reach(struct task_list *reached, struct task *task)
{
    if (task && !task->reached) {
        task->reached = true;
        task_list_append(reached, task);
    }
}

static bool is_reached(struct task_ref ref)
{
    return task_is_pending(ref) && ref.task->reached;
}

/* Adds what is held by the threads that are waiting for something reached. */
static void reach_through_waiters(struct holds *holds, struct task_list *reached)
{
    LIST_FOR_EACH (at, &holds->waiters) {
        struct waiter *waiter = CONTAINER_OF(at, struct waiter, link);
        if (waiter->thread == thread_serial() || !is_reached(waiter->target))
            continue;
        reach(reached, waiter->host_task);
        LIST_FOR_EACH (held, &holds->list) {
            const struct hold *hold = CONTAINER_OF(held, struct hold, link);
            if (hold->thread == waiter->thread)
                reach(reached, hold->task);
        }
    }
}

/* Whether one of the targets is `held` or waits for it. */
static bool holds_back(struct holds *holds, struct task *held, const struct task_ref *targets,
                       size_t count)
{
    struct task_list reached = {0};
    reach(&reached, held);
    for (struct task *task = held; task; task = task->next) {
        for (struct edge *edge = task_successors(task); edge; edge = edge->next)
            reach(&reached, edge->successor);
        if (!task->next)
            reach_through_waiters(holds, &reached);
    }
    bool found = false;
    for (size_t i = 0; i < count && !found; i++)
        found = is_reached(targets[i]);
    for (struct task *task = held; task; task = task->next)
        task->reached = false;
    return found;
}

static dagr_status check_mappings(struct holds *holds, const struct task_ref *targets, size_t count)
{
    LIST_FOR_EACH (at, &holds->list) {
        const struct hold *hold = CONTAINER_OF(at, struct hold, link);
        if (hold->thread == thread_serial() &&
            (!targets || holds_back(holds, hold->task, targets, count)))
            return FAIL(DAGR_ERROR_DEADLOCK,
                        "this wait could never end: the same thread has buffer '%s' mapped",
                        hold->buffer_name);
    }
    return DAGR_OK;
}

OUT_OF_LINE dagr_status holds_check(struct holds *holds, const struct task_ref *targets,
                                    size_t count)
{
    struct task *host_task = own_host_task(holds);
    if (LIKELY(!host_task && !holds->count) || (targets && !count))
        return DAGR_OK;
    pthread_mutex_lock(&holds->lock);
    dagr_status status = check_mappings(holds, targets, count);
    if (!status && host_task && (!targets || holds_back(holds, host_task, targets, count)))
        status = FAIL(DAGR_ERROR_DEADLOCK,
                      "host task '%s' cannot wait for itself, or for work that waits for it",
                      host_task->kernel->name);
    pthread_mutex_unlock(&holds->lock);
    return status;
}

void holds_destroy(struct holds *holds)
{
    for (unsigned attempts = 0; holds->count;)
        back_off(&attempts);
    pthread_mutex_destroy(&holds->lock);
}
