#include "api/queue.h"

#include "api/spread.h"
#include "base/sized.h"
#include "device/catalog.h"

/* ---- The window ---- */

/* Returns whether any task had finished. */
static bool sweep_queue(dagr_queue *queue)
{
    struct ledger *ledger = &queue->ledger;
    size_t before = ledger->count;
    /* What held the oldest task up has passed, and with it the reason for a wide window. */
    if (before && !task_state(ledger->tasks[0]))
        queue->window = MAX(queue->window / 2, WINDOW_SIZE);
    ledger_sweep(ledger);
    if (ledger->count < WINDOW_SIZE / 2)
        queue->window = WINDOW_SIZE;
    return ledger->count < before;
}

/* Only the caller may be able to set the pending tasks going, so a window that stands still grows.
 */
static void widen_if_stalled(dagr_queue *queue, bool moved)
{
    uint64_t now = clock_now();
    if (moved || !queue->stalled_since || runtime_is_computing(queue->runtime))
        queue->stalled_since = now;
    else if (now - queue->stalled_since >= WINDOW_PATIENCE)
        queue->window *= 2;
}

static void wait_for_room(dagr_queue *queue, bool drains)
{
    struct ledger *ledger = &queue->ledger;
    bool traced = ledger->count >= queue->window && span_begin(SPAN_ROOM_WAIT, &ledger->label, 0);
    /* The task watched may be stuck while others finish, so look at them all now and then. */
    for (uint64_t nap = LONGEST_NAP; ledger->count >= queue->window;
         nap = MIN(2 * nap, WINDOW_PATIENCE / 4)) {
        struct task *watched = ledger->tasks[drains ? ledger->count - 1 : ledger->count / 2];
        struct goal goal = {.task = task_ref(watched), .deadline = clock_after(nap)};
        queue_unlock(queue);
        if (goal.task.id)
            pool_wait(&queue->runtime->pool, &goal, !queue->device);
        queue_lock(queue);
        bool moved = sweep_queue(queue);
        if (ledger->count >= queue->window)
            widen_if_stalled(queue, moved);
    }
    queue->stalled_since = 0;
    span_end(traced, false);
}

OUT_OF_LINE void queue_make_room(dagr_queue *queue, bool drains)
{
    sweep_queue(queue);
    if (this_thread.role == ROLE_CALLER && queue != queue->runtime->own_queue)
        wait_for_room(queue, drains);

    /* Far enough ahead that sweeping costs a constant for each task. */
    size_t pending = queue->ledger.count;
    size_t next = MIN(MAX(2 * pending, SLOTS_PER_SLAB), queue->window);
    queue->sweep_at = MAX(next, pending + pending / 4);
}

/* ---- All of a runtime's queues ---- */

static dagr_queue *queue_of(struct link *link)
{
    return CONTAINER_OF(link, dagr_queue, link);
}

static struct task_ref queue_any_pending(dagr_queue *queue, uint64_t *stamp)
{
    queue_lock(queue);
    struct task_ref pending = ledger_newest(&queue->ledger, UINT64_MAX);
    *stamp += queue->ledger.last_id;
    queue_unlock(queue);
    return pending;
}

struct task_ref queues_any_pending(dagr_runtime *runtime, uint64_t *stamp)
{
    struct link *lists[] = {&runtime->queues, &runtime->abandoned_queues};
    struct task_ref pending = {0};
    *stamp = 0;
    pthread_mutex_lock(&runtime->queues_lock);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (struct link *at = lists[i]->next; at != lists[i] && !pending.id; at = at->next)
            pending = queue_any_pending(queue_of(at), stamp);
    pthread_mutex_unlock(&runtime->queues_lock);
    return pending;
}

struct failure *queues_unreported(dagr_runtime *runtime)
{
    struct link *lists[] = {&runtime->abandoned_queues, &runtime->queues};
    struct failure *failure = NULL;
    pthread_mutex_lock(&runtime->queues_lock);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (struct link *at = lists[i]->next; at != lists[i] && !failure; at = at->next)
            failure = failure_log_unreported(&queue_of(at)->ledger.log);
    pthread_mutex_unlock(&runtime->queues_lock);
    return failure;
}

static dagr_status list_queue(dagr_queue *queue)
{
    dagr_runtime *runtime = queue->runtime;
    pthread_mutex_lock(&runtime->queues_lock);
    struct territory *vacant = runtime->vacant_territories;
    queue->territory = vacant ? vacant : alloc_lines(sizeof *queue->territory);
    if (queue->territory) {
        runtime->vacant_territories = queue->territory->next_vacant;
        list_append(&runtime->queues, &queue->link);
    }
    pthread_mutex_unlock(&runtime->queues_lock);
    return queue->territory ? DAGR_OK : OUT_OF_MEMORY();
}

static void queue_free(dagr_queue *queue)
{
    ledger_destroy(&queue->ledger);
    spread_destroy(queue->spread);
    free(queue->predecessors.items);
    free(queue->arrivals.items);
    free(queue->dependencies.items);
    queue->territory->next_vacant = queue->runtime->vacant_territories;
    queue->runtime->vacant_territories = queue->territory;
    free(queue);
}

void queues_free_all(dagr_runtime *runtime)
{
    for (struct link *link; (link = list_pop(&runtime->queues));)
        queue_free(queue_of(link));
    for (struct link *link; (link = list_pop(&runtime->abandoned_queues));)
        queue_free(queue_of(link));
    for (struct territory *vacant; (vacant = runtime->vacant_territories); free(vacant))
        runtime->vacant_territories = vacant->next_vacant;
}

/* Frees a destroyed queue if nothing more can come of it, or else lists it for later. */
static void abandon_queue(dagr_queue *queue)
{
    uint64_t stamp = 0;
    if (queue_any_pending(queue, &stamp).id) {
        list_append(&queue->runtime->abandoned_queues, &queue->link);
        return;
    }
    failure_log_bequeath(&queue->ledger.log, &queue->runtime->own_queue->ledger.log);
    queue_free(queue);
}

/* ---- Public ---- */

dagr_status dagr_queue_create_sized(dagr_runtime *runtime, const dagr_queue_desc *desc,
                                    size_t desc_size, dagr_queue **queue)
{
    REQUIRE(runtime);
    REQUIRE(queue);
    TRY(process_check_owner(runtime->generation));
    dagr_queue_desc ours;
    TRY(sized_read(&ours, sizeof ours, desc, desc_size));
    struct selection selection;
    TRY(catalog_find(ours.device, &selection));
    const struct device_entry *entry = selection.entries[0];
    struct device *device;
    TRY(runtime_device(runtime, entry, &device));

    const char *name = ours.name                            ? ours.name
                       : selection.count > 1 && ours.device ? ours.device
                                                            : entry->info.id;
    size_t name_size = strlen(name) + 1;
    dagr_queue *created = alloc_lines(sizeof *created + name_size);
    if (!created)
        return OUT_OF_MEMORY();
    *created = (dagr_queue){.runtime = runtime,
                            .entry = entry,
                            .device = device,
                            .generation = runtime->generation,
                            .in_order = ours.in_order,
                            .profiling = ours.profiling,
                            .window = WINDOW_SIZE,
                            .ledger.graph = &runtime->graph};
    created->ledger.label.text = memcpy(created->name, name, name_size);

    dagr_status status =
        selection.count > 1 ? spread_create(&selection, &created->spread) : DAGR_OK;
    status = status ? status : list_queue(created);
    if (status) {
        spread_destroy(created->spread);
        free(created);
        return status;
    }
    *queue = created;
    return DAGR_OK;
}

dagr_status dagr_queue_destroy(dagr_queue *queue)
{
    if (!queue)
        return DAGR_OK;
    TRY(process_check_owner(queue->generation));
    dagr_runtime *runtime = queue->runtime;
    pthread_mutex_lock(&runtime->queues_lock);
    /* Looking at two for each one added keeps the list no longer than it needs to be. */
    for (int i = 0; i < 2 && !list_is_empty(&runtime->abandoned_queues); i++)
        abandon_queue(queue_of(list_pop(&runtime->abandoned_queues)));
    list_remove(&queue->link);
    abandon_queue(queue);
    pthread_mutex_unlock(&runtime->queues_lock);
    return DAGR_OK;
}

dagr_status dagr_queue_device_sized(const dagr_queue *queue, dagr_device_info *info,
                                    size_t info_size)
{
    REQUIRE(queue);
    REQUIRE(info);
    TRY(process_check_owner(queue->generation));
    sized_write(info, info_size, &queue->entry->info, sizeof *info);
    return DAGR_OK;
}
