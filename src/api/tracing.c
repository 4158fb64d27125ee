#include "api/tracing.h"

#include "api/kernels.h"
#include "trace/profilers.h"

/* ---- Dependencies ---- */

static enum cause cause_of(unsigned mode)
{
    if (mode & ACCESS_SHARED)
        return mode & ACCESS_REDUCES ? CAUSE_REDUCE : CAUSE_COMMUTE;
    if (!(mode & ACCESS_EXCLUSIVE))
        return CAUSE_READ;
    return (mode & ACCESS_DATA) == ACCESS_WRITE ? CAUSE_OVERWRITE : CAUSE_UPDATE;
}

OUT_OF_LINE static dagr_status grow_dependencies(struct dependencies *list)
{
    struct dependency *items =
        array_grow(list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY();
    list->items = items;
    return DAGR_OK;
}

static dagr_status list_dependency(dagr_queue *queue, uint64_t id, uint64_t cause)
{
    struct dependencies *list = &queue->dependencies;
    if (!id)
        return DAGR_OK;
    if (UNLIKELY(list->count == list->capacity))
        TRY(grow_dependencies(list));
    list->items[list->count++] = (struct dependency){id, cause};
    return DAGR_OK;
}

/* The queue's predecessors from `first` up to `end`. */
static dagr_status list_conflicts(dagr_queue *queue, struct writer *writer, size_t first,
                                  size_t end, unsigned mode, struct contents *contents)
{
    for (size_t i = first; i < end; i++)
        TRY(list_dependency(queue, queue->predecessors.items[i].id,
                            cause_in(writer, cause_of(mode), &contents->label)));
    return DAGR_OK;
}

OUT_OF_LINE dagr_status tracing_list_dependencies(dagr_queue *queue, const struct request *request,
                                                  const struct accesses *accesses, size_t first,
                                                  bool moving)
{
    struct writer *writer = writer_get();
    queue->dependencies.count = 0;
    if (!writer)
        return DAGR_OK;
    for (size_t i = 0; i < accesses->count; first = accesses->items[i++].found) {
        const struct access *access = &accesses->items[i];
        TRY(list_conflicts(queue, writer, first, access->found, access->mode,
                           &access->array->contents));
        if (cause_of(access->mode) == CAUSE_COMMUTE && access->cell && access->cell->sharers)
            TRY(list_dependency(queue, access->cell->sharers->newest_id,
                                cause_in(writer, CAUSE_TURN, &access->array->contents.label)));
    }
    for (size_t i = 0; moving && i < queue->arrivals.count; i++)
        TRY(list_dependency(queue, queue->arrivals.items[i].id, CAUSE_MEMORY));
    for (size_t i = 0; i < request->desc->after_count; i++)
        TRY(list_dependency(queue, request->desc->after[i]->id, CAUSE_EVENT));
    return list_dependency(queue, queue->leader_id, CAUSE_QUEUE);
}

dagr_status tracing_list_idle_dependencies(dagr_queue *queue, const struct task *task,
                                           struct history *const *histories)
{
    struct writer *writer = writer_get();
    struct ref_array *found = &queue->predecessors;
    queue->dependencies.count = found->count = 0;
    for (size_t i = 0; writer && i < task->arg_count; i++) {
        const struct binding *binding = &task_bindings(task)[i];
        size_t first = found->count;
        if (!histories[i])
            continue;
        TRY(history_consult(histories[i], binding->mode, NULL, found));
        TRY(list_conflicts(queue, writer, first, found->count, binding->mode,
                           binding->region->contents));
    }
    return list_dependency(queue, queue->leader_id, CAUSE_QUEUE);
}

/* ---- Tasks ---- */

/* The bytes in each item of a built-in copy or fill; 0 for any other task. */
static size_t bytes_per_item(const dagr_runtime *runtime, const dagr_task *desc)
{
    if (desc->kernel == runtime->builtins[BUILTIN_FILL])
        return desc->args[1].size;
    return desc->kernel == runtime->builtins[BUILTIN_COPY] ||
           desc->kernel == runtime->builtins[BUILTIN_MEMCPY];
}

static void portray_work(dagr_runtime *runtime, const struct request *request,
                         const struct task *task, struct portrait *portrait)
{
    static struct label host = {.text = "host"};
    size_t item_bytes = bytes_per_item(runtime, request->desc);
    bool blocks = request->executor == &runtime->host.lane.executor;
    portrait->kind = blocks ? KIND_HOST : item_bytes ? KIND_COPY : KIND_KERNEL;
    portrait->amount = task_items(task) * MAX(item_bytes, 1);
    portrait->device = blocks           ? &host
                       : request->place ? &request->place->context.label
                                        : &runtime->cpu_label;
}

uint64_t tracing_submit(dagr_queue *queue, const struct request *request, struct task *task)
{
    struct portrait portrait = {.kind = KIND_BARRIER, .queue = &queue->ledger.label};
    if (LIKELY(request->kernel)) {
        portrait.kind = KIND_EMPTY;
        portrait.name = &request->kernel->label;
        /* One that crosses to the user's stream only waits. */
        if (LIKELY(request->executor && !(request->options & REQUEST_AT_HOME)))
            portray_work(queue->runtime, request, task, &portrait);
    } else if (request->access) {
        portrait.kind = request->executor ? KIND_MAPPING : KIND_DESTROY;
        portrait.name = &request->access->array->contents.label;
    } else if (request->executor) { /* of no elements */
        portrait.kind = KIND_MAPPING;
    }
    if (request->options & REQUEST_FOLLOWS_ALL)
        portrait.kind |= FOLLOWS_ITS_QUEUE;
    return observe_submit(task, &portrait, queue->dependencies.items, queue->dependencies.count);
}

/* ---- Public ---- */

static atomic_bool observers_are_prepared;

dagr_status observers_prepare(void)
{
    TRY(profilers_attach());
    TRY(trace_start_from_setting());
    observers_are_prepared = true;
    return DAGR_OK;
}

dagr_status dagr_tag_begin(const char *name)
{
    REQUIRE(name);
    if (UNLIKELY(!observers_are_prepared))
        TRY(observers_prepare());
    return tag_begin(name);
}

dagr_status dagr_tag_end(void)
{
    return tag_end();
}

dagr_status dagr_trace_start(const char *path)
{
    REQUIRE(path);
    return trace_start(path);
}

void dagr_trace_stop(void)
{
    trace_stop();
}
