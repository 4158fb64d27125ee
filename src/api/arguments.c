#include "api/arguments.h"

#include "api/access.h"
#include "graph/claims.h"

/* ---- Binding ---- */

bool arguments_keep_bytes(struct task *task, size_t index, const void *bytes, size_t size)
{
    /* A type's alignment divides its size. */
    void *copy = task_store(task, size, MIN(size & -size, CACHE_LINE));
    if (UNLIKELY(!copy))
        return false;
    task->args[index] = size == sizeof(uint64_t)   ? memcpy(copy, bytes, sizeof(uint64_t))
                        : size == sizeof(uint32_t) ? memcpy(copy, bytes, sizeof(uint32_t))
                                                   : memcpy(copy, bytes, size);
    task_bindings(task)[index] = (struct binding){.size = (uint32_t)size};
    return true;
}

bool arguments_keep_region(struct task *task, struct access *access, struct binding *binding)
{
    struct region *region = task_store(task, sizeof *region, alignof(struct region));
    if (UNLIKELY(!region))
        return false;
    *region = (struct region){&access->array->contents, *access_box(access), access->kind};
    access->box = access->box ? &region->box : NULL;
    binding->region = region;
    return true;
}

static dagr_status check_kept(bool kept)
{
    return LIKELY(kept) ? DAGR_OK
                        : FAIL(DAGR_ERROR_NO_MEMORY, "could not be copied: out of host memory");
}

static dagr_status check_plain(const dagr_arg *arg)
{
    if (LIKELY(argument_is_plain(arg)))
        return DAGR_OK;
    return arg->reserved ? FAIL(DAGR_ERROR_UNSUPPORTED, "sets a reserved field")
                         : FAIL(DAGR_ERROR_INVALID, "has a box or a reducer, but no buffer");
}

static dagr_status bind_value(const dagr_arg *arg, struct task *task, size_t index)
{
    if (UNLIKELY(!arg->object || !arg->size))
        return FAIL(DAGR_ERROR_INVALID, "is a value with no bytes");
    if (UNLIKELY(arg->size > DAGR_MAX_VALUE_SIZE))
        return FAIL(DAGR_ERROR_LIMIT, "is a value of %zu bytes, and the limit is %d: use a buffer",
                    arg->size, DAGR_MAX_VALUE_SIZE);
    TRY(check_plain(arg));
    return check_kept(arguments_keep_bytes(task, index, arg->object, arg->size));
}

static dagr_status bind_pointer(const dagr_arg *arg, struct task *task, size_t index)
{
    task->args[index] = (void *)arg->object;
    task_bindings(task)[index] = (struct binding){.kind = BINDING_POINTER, .size = sizeof(void *)};
    return check_plain(arg);
}

OUT_OF_LINE static dagr_status bind_pitch(const dagr_arg *arg, struct task *task, size_t index)
{
    const dagr_buffer *buffer = arg->object;
    if (!buffer)
        return FAIL(DAGR_ERROR_INVALID, "is the pitch of a NULL buffer");
    if (arg->size >= DAGR_MAX_RANK)
        return FAIL(DAGR_ERROR_INVALID, "is the pitch of dimension %zu of buffer '%s'", arg->size,
                    buffer->array->name);
    TRY(check_kept(arguments_keep_bytes(task, index, &(uint64_t){0}, sizeof(uint64_t))));
    task_bindings(task)[index].kind = BINDING_PITCH;
    return DAGR_OK;
}

static dagr_status bind_buffer(const dagr_queue *queue, const dagr_arg *arg, unsigned modes,
                               struct task *task, size_t index, struct accesses *accesses)
{
    struct access *access = &accesses->items[accesses->count];
    struct box storage;
    TRY(access_parse(arg, access, &storage));
    struct array *array = ((const dagr_buffer *)arg->object)->array;
    if (UNLIKELY(array->runtime != queue->runtime))
        return FAIL(DAGR_ERROR_INVALID, "has buffer '%s', which belongs to another runtime",
                    array->name);
    access->mode &= modes;
    struct binding *binding = &task_bindings(task)[index];
    *binding = (struct binding){.region = &array->contents.whole,
                                .size = array->has_shape ? sizeof(void *) : 0,
                                .kind = BINDING_BUFFER,
                                .mode = (uint8_t)access->mode};
    task->args[index] = NULL;
    if (UNLIKELY(!access->array))
        return DAGR_OK;
    task->args[index] = access_host_pointer(access);
    if (UNLIKELY(access->box || access->kind))
        TRY(check_kept(arguments_keep_region(task, access, binding)));
    binding->index = (uint16_t)accesses_admit(accesses);
    return DAGR_OK;
}

dagr_status arguments_bind(const dagr_queue *queue, const dagr_task *desc, unsigned modes,
                           struct task *task, struct accesses *accesses, unsigned *found)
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
        else if (UNLIKELY(arg->kind == DAGR_ARG_POINTER))
            status = bind_pointer(arg, task, i);
        else if (UNLIKELY(arg->kind == DAGR_ARG_PITCH))
            status = bind_pitch(arg, task, i);
        else
            status = bind_buffer(queue, arg, modes, task, i, accesses);
        if (UNLIKELY(status))
            return FAIL(status, "kernel '%s': argument %zu %s", task_name(task), i,
                        dagr_last_error());
        *found |= 1U << arg->kind;
    }
    return DAGR_OK;
}

/* ---- Pitches ---- */

static bool same_box(const dagr_box *a, const dagr_box *b)
{
    return a && b ? memcmp(a, b, sizeof *a) == 0 : a == b;
}

/* The message of an error lacks whose argument it was. */
static dagr_status match_pitch(const dagr_task *desc, struct task *task, size_t index)
{
    const dagr_arg *pitch = &desc->args[index], *first = NULL;
    struct binding *bindings = task_bindings(task);
    bool ambiguous = false;
    for (size_t i = 0; i < desc->arg_count; i++) {
        const dagr_arg *arg = &desc->args[i];
        if (bindings[i].kind != BINDING_BUFFER || arg->object != pitch->object)
            continue;
        if (same_box(arg->box, pitch->box)) {
            bindings[index].index = (uint16_t)i;
            return DAGR_OK;
        }
        ambiguous |= first && !same_box(arg->box, first->box);
        first = first ? first : arg;
    }
    const char *name = ((const dagr_buffer *)pitch->object)->array->name;
    if (!first || pitch->box)
        return FAIL(DAGR_ERROR_INVALID, "is a pitch of buffer '%s' that matches no argument", name);
    if (ambiguous)
        return FAIL(DAGR_ERROR_INVALID,
                    "is a pitch of buffer '%s', which has several boxes here: give it one of them",
                    name);
    bindings[index].index = (uint16_t)(first - desc->args);
    return DAGR_OK;
}

OUT_OF_LINE dagr_status arguments_match_pitches(const dagr_task *desc, struct task *task)
{
    for (size_t i = 0; i < desc->arg_count; i++)
        if (desc->args[i].kind == DAGR_ARG_PITCH && match_pitch(desc, task, i))
            return FAIL(DAGR_ERROR_INVALID, "kernel '%s': argument %zu %s", task_name(task), i,
                        dagr_last_error());
    return DAGR_OK;
}

OUT_OF_LINE void arguments_set_pitches(const dagr_task *desc, struct task *task)
{
    const struct binding *bindings = task_bindings(task);
    for (size_t i = 0; i < desc->arg_count && !(task->flags & TASK_HOLLOW); i++) {
        size_t of = bindings[i].index, dimension = desc->args[i].size;
        if (bindings[i].kind == BINDING_PITCH)
            *(uint64_t *)task->args[i] = task->fence ? launch_of(task)->pitches[of][dimension]
                                                     : binding_pitch(&bindings[of], dimension);
    }
}

/* ---- Commuting and reducing ---- */

OUT_OF_LINE dagr_status arguments_share(struct graph *graph, struct task *task,
                                        struct accesses *accesses)
{
    struct access *first = accesses->items, *end = first + accesses->count;
    for (struct access *a = first; a < end; a++)
        for (const struct access *b = first; b < end && a->mode & ACCESS_SHARED; b++)
            if (a != b && a->array == b->array && box_overlaps(access_box(a), access_box(b)))
                a->mode &= ~ACCESS_SHARED;
    if (task->flags & TASK_HOLLOW)
        return DAGR_OK;
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct binding *binding = &task_bindings(task)[i];
        if (task->fence && binding->mode & ACCESS_SHARED)
            task->flags |= TASK_TAKES_TURNS;
        else if (binding->mode &
                 ACCESS_REDUCES) /* a fold must not change what a chunk is reading */
            task->flags |=
                TASK_REDUCES | (first[binding->index].mode & ACCESS_SHARED ? 0 : TASK_UNSPLIT);
    }
    return claims_attach(graph, task);
}

/* ---- Events ---- */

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
