#include "api/arguments.h"

#include "graph/event.h"
#include "memory/replicas.h"

dagr_status argument_access(const dagr_arg *arg, struct access *access)
{
    static const unsigned modes[] = {
        [DAGR_ARG_READ] = ACCESS_READ,
        [DAGR_ARG_OVERWRITE] = ACCESS_WRITE | ACCESS_EXCLUSIVE,
        [DAGR_ARG_UPDATE] = ACCESS_READ | ACCESS_WRITE | ACCESS_EXCLUSIVE,
    };
    if (UNLIKELY(arg->kind < DAGR_ARG_READ || arg->kind > DAGR_ARG_UPDATE))
        return FAIL(DAGR_ERROR_INVALID, "is not from dagr_read, dagr_overwrite or dagr_update");
    if (UNLIKELY(arg->reserved[0] || arg->reserved[1]))
        return FAIL(DAGR_ERROR_UNSUPPORTED, "sets a reserved field");
    dagr_buffer *buffer = (dagr_buffer *)arg->object;
    if (UNLIKELY(!buffer))
        return FAIL(DAGR_ERROR_INVALID, "has a NULL buffer");
    unsigned mode = modes[arg->kind];
    if (UNLIKELY(buffer->constant && mode & ACCESS_WRITE))
        return FAIL(DAGR_ERROR_INVALID, "writes buffer '%s', which is constant", buffer->name);
    *access = (struct access){buffer, buffer->size ? mode : mode & ACCESS_EXCLUSIVE};
    return DAGR_OK;
}

static dagr_status refuse_foreign_buffer(const dagr_buffer *buffer)
{
    return FAIL(DAGR_ERROR_INVALID, "has buffer '%s', which belongs to another runtime",
                buffer->name);
}

static dagr_status bind_bytes(struct task *task, size_t index, const void *bytes, size_t size)
{
    /* A type's alignment divides its size. */
    void *copy = task_store(task, size, MIN(size & -size, CACHE_LINE));
    if (UNLIKELY(!copy))
        return FAIL(DAGR_ERROR_NO_MEMORY, "could not be copied: out of host memory");
    task->args[index] = size == sizeof(uint64_t)   ? memcpy(copy, bytes, sizeof(uint64_t))
                        : size == sizeof(uint32_t) ? memcpy(copy, bytes, sizeof(uint32_t))
                                                   : memcpy(copy, bytes, size);
    task_bindings(task)[index] = (struct binding){.size = (uint32_t)size};
    return DAGR_OK;
}

static dagr_status bind_value(const dagr_arg *arg, struct task *task, size_t index)
{
    if (UNLIKELY(!arg->object || !arg->size))
        return FAIL(DAGR_ERROR_INVALID, "is a value with no bytes");
    if (UNLIKELY(arg->size > DAGR_MAX_VALUE_SIZE))
        return FAIL(DAGR_ERROR_LIMIT, "is a value of %zu bytes, and the limit is %d: use a buffer",
                    arg->size, DAGR_MAX_VALUE_SIZE);
    if (UNLIKELY(arg->reserved[0] || arg->reserved[1]))
        return FAIL(DAGR_ERROR_UNSUPPORTED, "sets a reserved field");
    return bind_bytes(task, index, arg->object, arg->size);
}

OUT_OF_LINE static dagr_status bind_pitch(const dagr_queue *queue, const dagr_arg *arg,
                                          struct task *task, size_t index)
{
    const dagr_buffer *buffer = arg->object;
    if (!buffer)
        return FAIL(DAGR_ERROR_INVALID, "is the pitch of a NULL buffer");
    if (buffer->runtime != queue->runtime)
        return refuse_foreign_buffer(buffer);
    if (arg->size >= DAGR_MAX_RANK)
        return FAIL(DAGR_ERROR_INVALID, "is the pitch of dimension %zu of buffer '%s'", arg->size,
                    buffer->name);
    uint64_t pitch = buffer->contents.pitch[arg->size];
    return bind_bytes(task, index, &pitch, sizeof pitch);
}

static dagr_status bind_buffer(const dagr_queue *queue, const dagr_arg *arg, bool orders_only,
                               struct task *task, size_t index, struct accesses *accesses)
{
    struct access access;
    TRY(argument_access(arg, &access));
    dagr_buffer *buffer = access.buffer;
    if (UNLIKELY(buffer->runtime != queue->runtime))
        return refuse_foreign_buffer(buffer);
    unsigned mode = orders_only ? access.mode & ACCESS_EXCLUSIVE : access.mode;
    accesses_add(accesses, buffer, mode);
    task->args[index] = buffer->host;
    task_bindings(task)[index] = (struct binding){.contents = &buffer->contents,
                                                  .size = buffer->shape.rank ? sizeof(void *) : 0,
                                                  .mode = mode};
    return DAGR_OK;
}

dagr_status arguments_bind(const dagr_queue *queue, const dagr_task *desc, bool orders_only,
                           struct task *task, struct accesses *accesses)
{
    size_t count = desc->arg_count;
    if (UNLIKELY(count > DAGR_MAX_ARGS))
        return FAIL(DAGR_ERROR_LIMIT, "kernel '%s' has %zu arguments, and the limit is %d",
                    task_name(task), count, DAGR_MAX_ARGS);
    if (UNLIKELY(count && !desc->args))
        return FAIL(DAGR_ERROR_INVALID, "kernel '%s' has an .arg_count but no .args",
                    task_name(task));
    task->args =
        task_store(task, count * (sizeof(void *) + sizeof(struct binding)), alignof(void *));
    if (UNLIKELY(!task->args))
        return OUT_OF_MEMORY();
    task->arg_count = (uint16_t)count;

    for (size_t i = 0; i < count; i++) {
        const dagr_arg *arg = &desc->args[i];
        dagr_status status;
        if (arg->kind == DAGR_ARG_VALUE)
            status = bind_value(arg, task, i);
        else if (UNLIKELY(arg->kind == DAGR_ARG_PITCH))
            status = bind_pitch(queue, arg, task, i);
        else
            status = bind_buffer(queue, arg, orders_only, task, i, accesses);
        if (UNLIKELY(status))
            return FAIL(status, "kernel '%s': argument %zu %s", task_name(task), i,
                        dagr_last_error());
    }
    return DAGR_OK;
}

void arguments_move_to(const struct device *device, struct task *task)
{
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct binding *binding = &task_bindings(task)[i];
        if (binding->mode & (ACCESS_READ | ACCESS_WRITE))
            task->args[i] =
                replicas_memory(CONTAINER_OF(binding->contents, dagr_buffer, contents), device);
    }
}

static dagr_status check_event(const dagr_queue *queue, const dagr_event *event,
                               const struct task *task, size_t index)
{
    if (!event || event->runtime_serial != queue->runtime->serial)
        return FAIL(DAGR_ERROR_INVALID, "task '%s': event %zu of those that it follows %s",
                    task_name(task), index, event ? "belongs to another runtime" : "is NULL");
    return DAGR_OK;
}

OUT_OF_LINE dagr_status arguments_bind_events(const dagr_queue *queue, const dagr_task *desc,
                                              struct task *task)
{
    size_t count = desc->after_count;
    if (!desc->after)
        return FAIL(DAGR_ERROR_INVALID, "task '%s' has a count of events but no array of them",
                    task_name(task));
    if (count > DAGR_MAX_AFTER)
        return FAIL(DAGR_ERROR_LIMIT, "task '%s' follows %zu events, and the limit is %d",
                    task_name(task), count, DAGR_MAX_AFTER);
    for (size_t i = 0; i < count; i++)
        TRY(check_event(queue, desc->after[i], task, i));
    task->after = task_store(task, (count + 1) * sizeof *task->after, alignof(void *));
    if (!task->after)
        return OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        task->after[i] = dagr_event_retain(desc->after[i]);
    task->after[count] = NULL;
    return DAGR_OK;
}
