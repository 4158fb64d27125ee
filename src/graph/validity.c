#include "graph/validity.h"

#include "base/error.h"
#include "graph/event.h"

static void spoil_outputs(struct graph *graph, const struct task *task, struct failure *failure)
{
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct binding *binding = &task_bindings(task)[i];
        if (binding->mode & ACCESS_WRITE)
            region_set_failure(graph, binding->region, failure);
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
    spoil_outputs(graph, task, failure);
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
            binding->mode & ACCESS_READ ? region_failure(graph, binding->region) : NULL;
        if (cause) {
            task_fail(graph, task, DAGR_ERROR_SKIPPED, cause,
                      "was skipped because buffer '%s' is invalid: %s",
                      binding->region->contents->name, cause->message);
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
    /* Nothing else can look at what it overwrites until it has succeeded, or marked that again. */
    for (size_t i = 0; i < task->arg_count; i++)
        if ((task_bindings(task)[i].mode & ACCESS_DATA) == ACCESS_WRITE)
            region_set_failure(graph, task_bindings(task)[i].region, NULL);
    return true;
}
