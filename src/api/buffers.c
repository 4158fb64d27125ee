#include "api/buffers.h"

#include "api/enqueue.h"
#include "api/kernels.h"
#include "api/shape.h"
#include "api/wait.h"
#include "base/sized.h"
#include "graph/validity.h"
#include "memory/replicas.h"

/* ---- The runtime's list ---- */

static bool wraps_memory(const dagr_buffer *buffer)
{
    return buffer->size && !buffer->allocation;
}

static struct span **span_set_of(const dagr_buffer *buffer)
{
    return buffer->constant ? &buffer->runtime->constant_memory : &buffer->runtime->writable_memory;
}

static dagr_status claim_memory(dagr_buffer *buffer)
{
    dagr_runtime *runtime = buffer->runtime;
    uintptr_t begin = (uintptr_t)buffer->host, end = begin + buffer->size;
    struct span *shared = spans_find(runtime->writable_memory, begin, end);
    if (!shared && !buffer->constant)
        shared = spans_find(runtime->constant_memory, begin, end);
    if (shared)
        return FAIL(DAGR_ERROR_INVALID,
                    "buffer '%s' overlaps the memory of buffer '%s', which would hide conflicts",
                    buffer->name, CONTAINER_OF(shared, dagr_buffer, span)->name);
    buffer->span = (struct span){.begin = begin, .end = end};
    spans_insert(span_set_of(buffer), &buffer->span);
    return DAGR_OK;
}

static dagr_status list_buffer(dagr_buffer *buffer)
{
    dagr_runtime *runtime = buffer->runtime;
    spinlock_lock(&runtime->objects_lock);
    dagr_status status = wraps_memory(buffer) ? claim_memory(buffer) : DAGR_OK;
    if (!status)
        list_append(&runtime->buffers, &buffer->link);
    spinlock_unlock(&runtime->objects_lock);
    return status;
}

static void free_buffer(dagr_buffer *buffer)
{
    dagr_runtime *runtime = buffer->runtime;
    spinlock_lock(&runtime->objects_lock);
    list_remove(&buffer->link);
    if (wraps_memory(buffer))
        spans_remove(span_set_of(buffer), &buffer->span);
    spinlock_unlock(&runtime->objects_lock);

    contents_set_failure(&runtime->graph, &buffer->contents, NULL);
    replicas_free(buffer);
    free(buffer->history.readers.items);
    free(buffer->allocation);
    free(buffer);
}

/* ---- Creating ---- */

/* The message of an error lacks the buffer's name. */
static dagr_status lay_out(dagr_buffer *buffer, const dagr_buffer_desc *desc)
{
    void *wrapped = desc->host ? desc->host : (void *)desc->constant;
    size_t extent[DAGR_MAX_RANK], elements;
    TRY(shape_measure(&desc->shape, extent, &elements));
    if (desc->host && desc->constant)
        return FAIL(DAGR_ERROR_INVALID, "has both .host and .constant");
    if (wrapped && !desc->shape.rank)
        return FAIL(DAGR_ERROR_INVALID, "has memory but no .shape");
    elements = desc->shape.rank ? elements : 0;
    if (__builtin_mul_overflow(elements, buffer->element_size, &buffer->size) ||
        buffer->size > PTRDIFF_MAX)
        return FAIL(DAGR_ERROR_LIMIT, "is too large: %zu elements of %zu bytes are 2^63 or more",
                    elements, buffer->element_size);
    for (size_t d = 0; d < desc->shape.rank; d++)
        buffer->contents.pitch[d] = d ? buffer->contents.pitch[d - 1] * extent[d - 1] : 1;

    buffer->host = buffer->size ? wrapped : NULL;
    if (buffer->host || !buffer->size)
        return DAGR_OK;
    /* Large blocks from calloc take no memory until the host touches them. */
    buffer->allocation = calloc(align_up(buffer->size, CACHE_LINE) + CACHE_LINE, 1);
    if (!buffer->allocation)
        return FAIL(DAGR_ERROR_NO_MEMORY, "needs %zu bytes: out of host memory", buffer->size);
    buffer->host = align_pointer(buffer->allocation, CACHE_LINE);
    buffer->all_zero = true;
    return DAGR_OK;
}

dagr_status dagr_buffer_create_sized(dagr_runtime *runtime, const dagr_buffer_desc *desc,
                                     size_t desc_size, dagr_buffer **buffer)
{
    REQUIRE(runtime);
    REQUIRE(buffer);
    TRY(process_check_owner(runtime->generation));
    dagr_buffer_desc ours;
    TRY(sized_read(&ours, sizeof ours, desc, desc_size));
    const char *name = ours.name ? ours.name : "unnamed";
    size_t name_size = strlen(name) + 1;
    dagr_buffer *created = malloc(sizeof *created + name_size);
    if (!created)
        return OUT_OF_MEMORY();
    *created = (dagr_buffer){.on_host.valid = true,
                             .runtime = runtime,
                             .constant = ours.constant,
                             .shape = ours.shape,
                             .element_size = MAX(ours.element_size, 1),
                             .generation = runtime->generation};
    created->contents.name = memcpy(created->name, name, name_size);

    dagr_status status = lay_out(created, &ours);
    if (status)
        error_format("buffer '%s' %s", name, dagr_last_error());
    else
        status = list_buffer(created);
    if (status)
        free(created);
    else
        *buffer = created;
    return status;
}

/* ---- Destroying ---- */

/* Follows every task on the buffer, and brings wrapped memory up to date. */
static struct access last_access(dagr_buffer *buffer)
{
    return (struct access){buffer, ACCESS_EXCLUSIVE | (wraps_memory(buffer) ? ACCESS_READ : 0)};
}

/* The tasks before the last access may have submitted more. */
static bool is_still_last(dagr_buffer *buffer, struct task_ref task)
{
    dagr_queue *queue = buffer->runtime->own_queue;
    queue_lock(queue);
    territory_yield(queue->territory, &buffer->location);
    bool last = buffer->history.writer.id == task.id && !buffer->history.readers.count;
    queue_unlock(queue);
    return last;
}

static dagr_status end_buffer(dagr_buffer *buffer)
{
    dagr_status status = contents_check(&buffer->runtime->graph, &buffer->contents);
    free_buffer(buffer);
    return status;
}

dagr_status dagr_buffer_destroy(dagr_buffer *buffer)
{
    if (!buffer)
        return DAGR_OK;
    TRY(wait_is_allowed(buffer->generation));
    dagr_runtime *runtime = buffer->runtime;
    struct access access = last_access(buffer);
    struct request request = {.desc = &no_arguments, .access = &access, .options = REQUEST_AWAITED};
    do {
        TRY(enqueue(runtime->own_queue, &request, NULL));
        pool_wait(&runtime->pool, &(struct goal){.task = request.task, .deadline = NEVER}, true);
    } while (!is_still_last(buffer, request.task));
    return end_buffer(buffer);
}

static dagr_status enqueue_release(dagr_buffer *buffer)
{
    dagr_runtime *runtime = buffer->runtime;
    struct access access = last_access(buffer);
    struct request request = {.desc = &(dagr_task){DAGR_ARGS(DAGR_VALUE(buffer))},
                              .kernel = &runtime->builtins[BUILTIN_RELEASE]->core,
                              .executor = &runtime->host.lane.executor,
                              .access = &access};
    return enqueue(runtime->own_queue, &request, NULL);
}

int buffer_finish_release(const dagr_chunk *chunk)
{
    dagr_buffer *buffer = *(dagr_buffer *const *)chunk->arg[0];
    if (!is_still_last(buffer, task_ref(this_thread.host_task)))
        return enqueue_release(buffer) ? dagr_fail(chunk, "%s", dagr_last_error()) : 0;
    dagr_release_callback *callback = buffer->on_release;
    void *user_data = buffer->release_data;
    /* With nobody to tell, a failure stays unreported. */
    if (callback)
        callback(end_buffer(buffer), user_data);
    else
        free_buffer(buffer);
    return 0;
}

dagr_status dagr_buffer_release(dagr_buffer *buffer, dagr_release_callback *callback,
                                void *user_data)
{
    REQUIRE(buffer);
    TRY(process_check_owner(buffer->generation));
    TRY(lane_prepare(&buffer->runtime->host.lane));
    buffer->on_release = callback;
    buffer->release_data = user_data;
    return enqueue_release(buffer);
}

dagr_status buffers_write_all_back(dagr_runtime *runtime)
{
    LIST_FOR_EACH (at, &runtime->buffers) {
        dagr_buffer *buffer = CONTAINER_OF(at, dagr_buffer, link);
        struct access access = last_access(buffer);
        struct request request = {.desc = &no_arguments, .access = &access};
        if (!buffer->on_host.valid)
            TRY(enqueue(runtime->own_queue, &request, NULL));
    }
    return DAGR_OK;
}

void buffers_free_all(dagr_runtime *runtime)
{
    for (struct link *link; (link = list_pop(&runtime->buffers));)
        free_buffer(CONTAINER_OF(link, dagr_buffer, link));
}
