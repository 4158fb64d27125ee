#include "api/shortcut.h"

#include "api/access.h"
#include "api/arguments.h"
#include "api/tracing.h"
#include "memory/histories.h"

enum { SHORTCUT_ARGS = 8 };

/* The history that the argument goes into, if it is all of one in this territory and nothing there
 * is in its way. */
static struct history *bind_if_idle(const struct territory *territory, const dagr_arg *arg,
                                    struct task *task, size_t index)
{
    dagr_buffer *buffer = (dagr_buffer *)arg->object;
    struct array *array = buffer->array;
    unsigned mode = access_modes[arg->kind];
    if (LOAD_RELAXED(&array->location) != territory || mode & LOAD_RELAXED(&array->unusual_modes) ||
        LOAD_RELAXED(&array->replicas))
        return NULL;

    struct access access = {
        .array = array, .box = buffer->is_part ? &buffer->box : NULL, .view = buffer};
    if (!histories_recall(&access) || !history_is_idle(access.cell, mode, task))
        return NULL;
    struct binding *binding = &task_bindings(task)[index];
    *binding = (struct binding){
        .region = &array->contents.whole, .kind = BINDING_BUFFER, .mode = (uint8_t)mode};
    task->args[index] = array->host + buffer->host_offset;
    return access.box && !arguments_keep_region(task, &access, binding) ? NULL : access.cell;
}

static bool bind_all_if_idle(const dagr_queue *queue, const dagr_task *desc, struct task *task,
                             struct history **histories)
{
    size_t count = desc->arg_count;
    task->args =
        task_store(task, count * (sizeof(void *) + sizeof(struct binding)), alignof(void *));
    task->arg_count = (uint16_t)count;
    for (size_t i = 0; i < count; i++) {
        const dagr_arg *arg = &desc->args[i];
        if (!arg->object || !argument_is_plain(arg))
            return false;
        histories[i] = NULL;
        if (arg->kind == DAGR_ARG_VALUE) {
            if (arg->size - 1 >= DAGR_MAX_VALUE_SIZE ||
                !arguments_keep_bytes(task, i, arg->object, arg->size))
                return false;
        } else if (arg->kind < DAGR_ARG_READ || arg->kind > DAGR_ARG_UPDATE ||
                   !(histories[i] = bind_if_idle(queue->territory, arg, task, i))) {
            return false;
        }
    }
    return true;
}

/* Returns the task, with this thread seated to run it, or NULL. */
static inline struct task *enter_if_idle(dagr_queue *queue, const dagr_task *desc, bool observed)
{
    struct ledger *ledger = &queue->ledger;
    if (!queue->newest_was_ready || task_is_pending(queue->leader))
        return NULL;
    ledger_trim(ledger);
    if (!ledger_has_room(ledger, 1) || ledger->count >= queue->sweep_at)
        return NULL;

    struct pool *pool = &queue->runtime->pool;
    struct task *task = ledger_take(ledger, &desc->kernel->core);
    struct history *histories[SHORTCUT_ARGS];
    task->flags = desc->kernel->task_flags;
    if (observed)
        observe_task(task);
    if (UNLIKELY(!bind_all_if_idle(queue, desc, task, histories) ||
                 (observed && tracing_list_idle_dependencies(queue, task, histories)) ||
                 !pool_sit(pool, queue->territory))) {
        task_abandon(task);
        ledger_give_back(ledger, task);
        return NULL;
    }
    task->executor = &pool->executor;

    struct task_ref ref = ledger_enter(ledger, task);
    for (size_t i = 0; i < desc->arg_count; i++)
        if (histories[i])
            history_record_idle(histories[i], task_bindings(task)[i].mode, ref);
    if (queue->in_order)
        queue_set_leader(queue, ref);
    if (observed) {
        struct request request = {.desc = desc, .kernel = task->kernel, .executor = task->executor};
        STORE_RELAXED(&task->not_before, tracing_submit(queue, &request, task));
    }
    return task;
}

/* A second copy of all that, so that the first has no trace of tracing in it. */
OUT_OF_LINE FLATTEN static struct task *enter_observed_if_idle(dagr_queue *queue,
                                                               const dagr_task *desc)
{
    return enter_if_idle(queue, desc, true);
}

bool shortcut_run(dagr_queue *queue, const dagr_task *desc)
{
    if (desc->arg_count > SHORTCUT_ARGS || (desc->arg_count && !desc->args) || desc->after_count ||
        desc->priority > DAGR_MAX_PRIORITY ||
        !pool_prefers_in_place(&queue->runtime->pool, &desc->kernel->core, 1))
        return false;
    queue_lock(queue);
    struct task *task =
        anyone_observes() ? enter_observed_if_idle(queue, desc) : enter_if_idle(queue, desc, false);
    queue_unlock(queue);
    if (task)
        pool_run_in_place(task);
    return task;
}
