#include "api/buffers.h"

#include "api/access.h"
#include "api/enqueue.h"
#include "api/kernels.h"
#include "api/layout.h"
#include "api/wait.h"
#include "base/sized.h"
#include "graph/invalid.h"
#include "memory/histories.h"
#include "memory/replicas.h"

static bool is_view(const dagr_buffer *buffer)
{
    return buffer != &buffer->array->whole;
}

/* ---- Freeing ---- */

static void free_handle(dagr_buffer *buffer)
{
    struct array *array = buffer->array;
    spinlock_lock(&array->runtime->objects_lock);
    list_remove(&buffer->link);
    if (!is_view(buffer))
        layout_give_up(array);
    spinlock_unlock(&array->runtime->objects_lock);
    if (is_view(buffer))
        free(buffer);
    if (array->handles-- == 1)
        free(array);
}

/* Every task that names the array must have finished. */
static void free_storage(struct array *array)
{
    dagr_runtime *runtime = array->runtime;
    bool was_on_a_device = array->replicas;
    /* Another array's task may have set off an eviction of this one. */
    for (struct task_ref transfer; (transfer = replicas_free(&runtime->memory, array)).id;)
        task_sleep(transfer, 0, NEVER);
    if (was_on_a_device)
        runtime_trim_pools(runtime, false);
    pinning_undo(&array->pinning);
    region_set_failure(&runtime->graph, &array->contents.whole, NULL);
    histories_free(array);
    free(array->allocation);
    array->ended = true;
    array->unusual_modes = UINT8_MAX;
}

static void free_buffer(dagr_buffer *buffer)
{
    if (!is_view(buffer))
        free_storage(buffer->array);
    free_handle(buffer);
}

/* ---- Creating ---- */

static dagr_status settle_at_home(struct array *array)
{
    /* Nothing is pending on it yet, so the plan needs no ledger. */
    struct plan plan = {.memory = &array->runtime->memory};
    plan_begin(&plan);
    dagr_status status = replicas_create(&plan, array);
    plan_end(&plan);
    return status;
}

static dagr_status set_up_array(struct array *array, const dagr_buffer_desc *desc)
{
    dagr_runtime *runtime = array->runtime;
    dagr_status status = layout_set(array, desc);
    if (status)
        return FAIL(status, "buffer '%s' %s", array->name, dagr_last_error());
    array->whole.box = array->contents.whole.box;
    array->contents.label.text = array->name;
    array->contents.label.number =
        array->is_token ? 0 : box_items(&array->whole.box) * array->contents.element_size;
    array->unusual_modes =
        array->is_token ? UINT8_MAX : ACCESS_SHARED | (array->constant ? ACCESS_WRITE : 0);
    if (array->home)
        TRY(settle_at_home(array));

    spinlock_lock(&runtime->objects_lock);
    status = layout_claim(array);
    if (!status)
        list_append(&runtime->buffers, &array->whole.link);
    spinlock_unlock(&runtime->objects_lock);
    return status;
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
    struct array *array =
        aligned_alloc(CACHE_LINE, align_up(sizeof *array + name_size, CACHE_LINE));
    if (!array)
        return OUT_OF_MEMORY();
    *array = (struct array){
        .runtime = runtime,
        .constant = ours.constant,
        .undivided = &array->first_history,
        .whole = {.array = array, .generation = runtime->generation},
        .contents = {.whole.contents = &array->contents, .element_size = MAX(ours.element_size, 1)},
        .handles = 1,
        .shape = ours.shape,
    };
    array->contents.name = memcpy(array->name, name, name_size);
    list_init(&array->contents.claims);

    dagr_status status = set_up_array(array, &ours);
    if (status) {
        free_storage(array);
        free(array);
        return status;
    }
    *buffer = &array->whole;
    return DAGR_OK;
}

dagr_status dagr_buffer_view(dagr_buffer *parent, const dagr_box *box, dagr_buffer **view)
{
    REQUIRE(parent);
    REQUIRE(box);
    REQUIRE(view);
    TRY(process_check_owner(parent->generation));
    struct array *array = parent->array;
    struct access access;
    struct box located;
    dagr_arg arg = dagr_boxed(dagr_read(parent), box);
    TRY(access_parse_for(__func__, &arg, &access, &located));
    dagr_buffer *created = malloc(sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    *created = (dagr_buffer){
        .array = array,
        .is_part = !array->is_token && !box_equals(&located, &array->whole.box),
        .is_empty_part = !box_items(&located),
        .generation = parent->generation,
        .host_offset = box_offset(&array->whole.box, &located, array->contents.pitch) *
                       array->contents.element_size,
        .box = located,
    };
    array->handles++;
    spinlock_lock(&array->runtime->objects_lock);
    list_append(&array->runtime->buffers, &created->link);
    spinlock_unlock(&array->runtime->objects_lock);
    *view = created;
    return DAGR_OK;
}

/* ---- Destroying ---- */

/* Completes a request that follows every task on the array, and brings wrapped memory up to date.
 */
static dagr_status enqueue_last(struct array *array, struct request *request)
{
    unsigned mode = ACCESS_EXCLUSIVE | ACCESS_AT_HOME | (array->wrapped.memory ? ACCESS_READ : 0);
    struct access access = {.array = array, .mode = mode};
    struct request last = *request;
    last.access = &access;
    last.place = array->home;
    TRY(enqueue(array->runtime->own_queue, &last, NULL));
    request->task = last.task;
    return DAGR_OK;
}

/* The tasks before the last may have submitted more. */
static bool is_still_last(struct array *array, struct task_ref task)
{
    dagr_queue *queue = array->runtime->own_queue;
    queue_lock(queue);
    territory_yield(queue->territory, &array->location);
    bool last = histories_end_with(array, task);
    queue_unlock(queue);
    return last;
}

static dagr_status end_buffer(struct array *array)
{
    struct graph *graph = &array->runtime->graph;
    dagr_status status = region_check(graph, &array->contents.whole);
    struct failure *loss = array->home ? context_loss(&array->home->context) : NULL;
    status = !status && loss ? failure_report(loss) : status;
    free_buffer(&array->whole);
    return status;
}

dagr_status dagr_buffer_destroy(dagr_buffer *buffer)
{
    if (!buffer)
        return DAGR_OK;
    TRY(process_check_owner(buffer->generation));
    if (is_view(buffer)) {
        free_handle(buffer);
        return DAGR_OK;
    }
    TRY(wait_is_allowed(buffer->generation));
    struct array *array = buffer->array;
    struct request request = {.desc = &no_arguments, .options = REQUEST_AWAITED};
    do {
        TRY(enqueue_last(array, &request));
        wait_for_own_task(array->runtime, request.task, 0, true);
    } while (!is_still_last(array, request.task));
    return end_buffer(array);
}

static dagr_status enqueue_release(struct array *array)
{
    dagr_runtime *runtime = array->runtime;
    return enqueue_last(array,
                        &(struct request){.desc = &(dagr_task){DAGR_ARGS(dagr_pointer(array))},
                                          .kernel = &runtime->builtins[BUILTIN_RELEASE]->core,
                                          .executor = &runtime->host.lane.executor});
}

int buffer_finish_release(const dagr_chunk *chunk)
{
    struct array *array = chunk->arg[0];
    if (!is_still_last(array, task_ref(this_thread.host_task)))
        return enqueue_release(array) ? dagr_fail(chunk, "%s", dagr_last_error()) : 0;
    dagr_release_callback *callback = array->on_release;
    void *user_data = array->release_data;
    /* With nobody to tell, a failure stays unreported. */
    if (callback)
        callback(end_buffer(array), user_data);
    else
        free_buffer(&array->whole);
    return 0;
}

dagr_status dagr_buffer_release(dagr_buffer *buffer, dagr_release_callback *callback,
                                void *user_data)
{
    REQUIRE(buffer);
    TRY(process_check_owner(buffer->generation));
    if (is_view(buffer)) {
        free_handle(buffer);
        if (callback)
            callback(DAGR_OK, user_data);
        return DAGR_OK;
    }
    struct array *array = buffer->array;
    TRY(lane_prepare(&array->runtime->host.lane));
    array->on_release = callback;
    array->release_data = user_data;
    array->unusual_modes = UINT8_MAX;
    array->released = true;
    dagr_status status = enqueue_release(array);
    if (status)
        array->released = false;
    return status;
}

dagr_status buffers_write_all_back(dagr_runtime *runtime)
{
    LIST_FOR_EACH (at, &runtime->buffers) {
        dagr_buffer *buffer = CONTAINER_OF(at, dagr_buffer, link);
        if (!is_view(buffer) && buffer->array->replicas)
            TRY(enqueue_last(buffer->array, &(struct request){.desc = &no_arguments}));
    }
    return DAGR_OK;
}

void buffers_free_all(dagr_runtime *runtime)
{
    for (struct link *link; (link = list_pop(&runtime->buffers));)
        free_buffer(CONTAINER_OF(link, dagr_buffer, link));
}
