#include "graph/validity.h"

#include "base/error.h"
#include "graph/event.h"

void contents_set_failure(struct graph *graph, struct contents *contents, struct failure *failure)
{
    if (!failure && !LOAD_RELAXED(&graph->invalid_buffers))
        return;
    spinlock_lock(&graph->failure_lock);
    if (failure && !contents->failure) {
        contents->failure = failure_retain(failure->origin);
        graph->invalid_buffers++;
    } else if (!failure && contents->failure) {
        failure_release(contents->failure);
        contents->failure = NULL;
        graph->invalid_buffers--;
    }
    spinlock_unlock(&graph->failure_lock);
}

struct failure *contents_failure(struct graph *graph, const struct contents *contents)
{
    if (!LOAD_RELAXED(&graph->invalid_buffers))
        return NULL;
    spinlock_lock(&graph->failure_lock);
    struct failure *failure = failure_retain(contents->failure);
    spinlock_unlock(&graph->failure_lock);
    return failure;
}

dagr_status contents_check(struct graph *graph, const struct contents *contents)
{
    struct failure *failure = contents_failure(graph, contents);
    if (!failure)
        return DAGR_OK;
    dagr_status status = failure_report(failure);
    failure_release(failure);
    return FAIL(status, "buffer '%s' is invalid: %s", contents->name, dagr_last_error());
}

static void set_outputs(struct graph *graph, const struct task *task, struct failure *failure)
{
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct binding *binding = &task_bindings(task)[i];
        if (binding->mode & ACCESS_WRITE)
            contents_set_failure(graph, binding->contents, failure);
    }
}

void task_fail(struct graph *graph, struct task *task, dagr_status status, struct failure *cause,
               const char *format, ...)
{
    if (task->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format(format, arguments);
    va_end(arguments);
    struct failure *failure =
        failure_create(status, cause, "task '%s' %s", task_name(task), text ? text : "failed");
    free(text);

    /* Several chunks of a range can fail at once. */
    struct failure *none = NULL;
    if (!atomic_compare_exchange_strong(&task->failure, &none, failure)) {
        failure_release(failure);
        return;
    }
    set_outputs(graph, task, failure);
    if (task->event)
        task->event->failure = failure_retain(failure);
    failure_log_add(task->log, failure);
}

static bool follows_failed_event(struct graph *graph, struct task *task)
{
    for (dagr_event **after = task->after; after && *after; after++) {
        struct failure *cause = (*after)->failure;
        if (cause) {
            task_fail(graph, task, DAGR_ERROR_SKIPPED, cause,
                      "was skipped because it follows a failed event: %s", cause->origin->message);
            return true;
        }
    }
    return false;
}

static bool reads_invalid_buffer(struct graph *graph, struct task *task)
{
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct binding *binding = &task_bindings(task)[i];
        struct failure *cause =
            binding->mode & ACCESS_READ ? contents_failure(graph, binding->contents) : NULL;
        if (cause) {
            task_fail(graph, task, DAGR_ERROR_SKIPPED, cause,
                      "was skipped because buffer '%s' is invalid: %s", binding->contents->name,
                      cause->message);
            failure_release(cause);
            return true;
        }
    }
    return false;
}

OUT_OF_LINE bool task_admit_carefully(struct graph *graph, struct task *task)
{
    if (task->event && !event_begin(task->event)) {
        task_fail(graph, task, DAGR_ERROR_CANCELLED, NULL, "was cancelled");
        return false;
    }
    if (follows_failed_event(graph, task))
        return false;
    if (!LOAD_RELAXED(&graph->invalid_buffers))
        return true;
    if (reads_invalid_buffer(graph, task))
        return false;
    /* Nothing else can look at its outputs until it has succeeded, or marked them again. */
    set_outputs(graph, task, NULL);
    return true;
}
