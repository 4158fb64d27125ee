#include "graph/holds.h"

#include "base/error.h"
#include "base/thread.h"

void holds_init(struct holds *holds)
{
    pthread_mutex_init(&holds->lock, NULL);
    list_init(&holds->list);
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
    task_finish(hold->task, (struct interval){0}, &ready);
    task_dispatch(graph, &ready);
    holds->count--;
}

/* Whether one of the targets is `held` or waits for it.
 *
 * Nothing behind a held task can become ready, so its edges stand still and its `next` is free to
 * queue it for the search. The lock on the holds keeps other searches out. */
static bool holds_back(struct task *held, const struct task_ref *targets, size_t count)
{
    struct task_list reached = {0};
    task_list_append(&reached, held);
    held->reached = true;
    for (struct task *task = held; task; task = task->next) {
        for (struct edge *edge = task_successors(task); edge; edge = edge->next) {
            if (!edge->successor->reached)
                task_list_append(&reached, edge->successor);
            edge->successor->reached = true;
        }
    }
    bool found = false;
    for (size_t i = 0; i < count && !found; i++)
        found = task_is_pending(targets[i]) && targets[i].task->reached;
    for (struct task *task = held; task; task = task->next)
        task->reached = false;
    return found;
}

static dagr_status check_mappings(struct holds *holds, const struct task_ref *targets, size_t count)
{
    LIST_FOR_EACH (at, &holds->list) {
        const struct hold *hold = CONTAINER_OF(at, struct hold, link);
        if (hold->thread == thread_serial() && (!targets || holds_back(hold->task, targets, count)))
            return FAIL(DAGR_ERROR_DEADLOCK,
                        "this wait could never end: the same thread has buffer '%s' mapped",
                        hold->buffer_name);
    }
    return DAGR_OK;
}

OUT_OF_LINE dagr_status holds_check(struct holds *holds, const struct task_ref *targets,
                                    size_t count)
{
    struct task *host_task = this_thread.holds == holds ? this_thread.host_task : NULL;
    if (LIKELY(!host_task && !holds->count) || (targets && !count))
        return DAGR_OK;
    pthread_mutex_lock(&holds->lock);
    dagr_status status = check_mappings(holds, targets, count);
    if (!status && host_task && (!targets || holds_back(host_task, targets, count)))
        status = FAIL(DAGR_ERROR_DEADLOCK,
                      "host task '%s' cannot wait for itself, or for work that follows it",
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
