#include "api/pointers.h"

#include "api/queue.h"

struct allocation {
    struct span span;
    struct origin origin;
};

static dagr_status ask_for_pointer(struct origin *origin)
{
    struct context *context = &origin->device->context;
    TRY(context_enter(context));
    dagr_status status = context->backend->allocate_pointer(context->handle, origin->kind,
                                                            origin->size, &origin->pointer);
    context_leave(context);
    return status;
}

static dagr_status allocate_pointer(dagr_runtime *runtime, struct origin *origin)
{
    if (!origin->device) {
        origin->pointer = aligned_alloc(CACHE_LINE, align_up(origin->size, CACHE_LINE));
        return origin->pointer ? DAGR_OK : OUT_OF_MEMORY();
    }
    const struct device_entry *entry = origin->device->context.entry;
    if (!(origin->kind == DAGR_MEMORY_DEVICE ? entry->has_pointers : entry->shares_with_host))
        return FAIL(DAGR_ERROR_UNSUPPORTED, "the device has no memory of that kind");
    dagr_status status = ask_for_pointer(origin);
    if (status != DAGR_ERROR_NO_MEMORY)
        return status;
    runtime_trim_pools(runtime, true);
    return ask_for_pointer(origin);
}

static void return_pointer(struct origin *origin)
{
    struct context *context = origin->device ? &origin->device->context : NULL;
    if (!context) {
        free(origin->pointer);
    } else if (!context_enter(context)) {
        context->backend->free_pointer(context->handle, origin->kind, origin->pointer);
        context_leave(context);
    }
}

dagr_status dagr_alloc(dagr_queue *queue, dagr_memory_kind kind, size_t size, void **pointer)
{
    REQUIRE(queue);
    REQUIRE(pointer);
    TRY(process_check_owner(queue->generation));
    if ((unsigned)kind > DAGR_MEMORY_SHARED)
        return FAIL(DAGR_ERROR_INVALID, "%d is not a dagr_memory_kind", (int)kind);
    if (size > PTRDIFF_MAX)
        return FAIL(DAGR_ERROR_LIMIT, "cannot allocate %zu bytes: that is 2^63 or more", size);
    if (!size) {
        *pointer = NULL;
        return DAGR_OK;
    }
    dagr_runtime *runtime = queue->runtime;
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return OUT_OF_MEMORY();
    allocation->origin = (struct origin){.size = size, .device = queue->device, .kind = kind};
    dagr_status status = allocate_pointer(runtime, &allocation->origin);
    if (status) {
        free(allocation);
        return FAIL(status, "cannot allocate %zu bytes on %s: %s", size, queue->entry->info.id,
                    dagr_last_error());
    }
    *pointer = allocation->origin.pointer;
    allocation->span =
        (struct span){.begin = (uintptr_t)*pointer, .end = (uintptr_t)*pointer + size};
    spinlock_lock(&runtime->objects_lock);
    spans_insert(&runtime->allocations, &allocation->span);
    spinlock_unlock(&runtime->objects_lock);
    return DAGR_OK;
}

/* The lock on objects is held. */
static struct allocation *find_allocation(const dagr_runtime *runtime, const void *pointer)
{
    struct span *span =
        spans_find(runtime->allocations, (uintptr_t)pointer, (uintptr_t)pointer + 1);
    return span ? CONTAINER_OF(span, struct allocation, span) : NULL;
}

bool pointers_find(dagr_runtime *runtime, const void *pointer, struct origin *origin)
{
    spinlock_lock(&runtime->objects_lock);
    const struct allocation *found = find_allocation(runtime, pointer);
    if (found)
        *origin = found->origin;
    spinlock_unlock(&runtime->objects_lock);
    return found;
}

dagr_status dagr_free(dagr_runtime *runtime, void *pointer)
{
    REQUIRE(runtime);
    TRY(process_check_owner(runtime->generation));
    if (!pointer)
        return DAGR_OK;
    spinlock_lock(&runtime->objects_lock);
    struct allocation *allocation = find_allocation(runtime, pointer);
    allocation = allocation && allocation->origin.pointer == pointer ? allocation : NULL;
    if (allocation)
        spans_remove(&runtime->allocations, &allocation->span);
    spinlock_unlock(&runtime->objects_lock);
    if (!allocation)
        return FAIL(DAGR_ERROR_INVALID, "%p is not a live pointer from this runtime's dagr_alloc",
                    pointer);
    return_pointer(&allocation->origin);
    free(allocation);
    return DAGR_OK;
}

void pointers_free_all(dagr_runtime *runtime)
{
    while (runtime->allocations)
        dagr_free(runtime,
                  CONTAINER_OF(runtime->allocations, struct allocation, span)->origin.pointer);
}
