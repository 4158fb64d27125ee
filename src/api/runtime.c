#include "api/runtime.h"

#include "api/buffers.h"
#include "api/builtins.h"
#include "api/kernels.h"
#include "api/pointers.h"
#include "api/queue.h"
#include "api/tracing.h"
#include "api/wait.h"
#include "base/cores.h"
#include "base/settings.h"
#include "base/sized.h"
#include "device/catalog.h"
#include "graph/event.h"

#include <stdio.h>

/* ---- The process's runtimes ---- */

static struct spinlock runtimes_lock;
static struct link runtimes = {&runtimes, &runtimes};
static uint64_t last_runtime_serial;

static void forget_runtimes(void)
{
    list_init(&runtimes);
    runtimes_lock.held = false;
}

__attribute__((constructor)) static void forget_runtimes_on_fork(void)
{
    pthread_atfork(NULL, NULL, forget_runtimes);
}

/* Runs after the program's exit handlers, when no call is left to return a failure. */
__attribute__((destructor)) static void print_unreported_failures(void)
{
    spinlock_lock(&runtimes_lock);
    LIST_FOR_EACH (at, &runtimes) {
        struct failure *failure = queues_unreported(CONTAINER_OF(at, dagr_runtime, link));
        if (failure && !failure->caused_by_exit)
            fprintf(stderr, "dagr: nothing waited for this failure: %s\n", failure->message);
        failure_release(failure);
    }
    spinlock_unlock(&runtimes_lock);
}

dagr_runtime *runtime_visit(const dagr_event *event)
{
    /* A runtime completes its events before it takes this lock to leave the list. */
    spinlock_lock(&runtimes_lock);
    dagr_runtime *runtime = event_is_complete(event) ? NULL : event->runtime;
    if (runtime)
        runtime->visitors++;
    spinlock_unlock(&runtimes_lock);
    return runtime;
}

void runtime_end_visit(dagr_runtime *runtime)
{
    runtime->visitors--;
}

/* ---- Devices ---- */

static uint64_t budget_or_default(const dagr_runtime *runtime, const struct device *device,
                                  uint64_t bytes)
{
    return bytes                     ? bytes
           : runtime->default_budget ? runtime->default_budget
                                     : device->heap.default_budget;
}

dagr_status runtime_device(dagr_runtime *runtime, const struct device_entry *entry,
                           struct device **device)
{
    *device = NULL;
    if (!entry->backend)
        return DAGR_OK;
    pthread_mutex_lock(&runtime->devices_lock);
    struct device *found = runtime->devices;
    while (found && found->context.entry != entry)
        found = found->next;
    dagr_status status = DAGR_OK;
    if (!found) {
        status = device_open(entry, &runtime->graph, &found);
        if (!status) {
            found->heap.budget = budget_or_default(runtime, found, 0);
            found->next = runtime->devices;
            runtime->devices = found;
        }
    }
    pthread_mutex_unlock(&runtime->devices_lock);
    *device = found;
    return status;
}

dagr_status runtime_find_device(dagr_runtime *runtime, const char *selector, struct device **device)
{
    struct selection selection;
    TRY(catalog_find(selector, &selection));
    return runtime_device(runtime, selection.entries[0], device);
}

dagr_status dagr_device_set_budget(dagr_runtime *runtime, const char *device, uint64_t bytes)
{
    REQUIRE(runtime);
    TRY(process_check_owner(runtime->generation));
    struct device *found;
    TRY(runtime_find_device(runtime, device, &found));
    if (!found)
        return FAIL(DAGR_ERROR_INVALID,
                    "device 'cpu' works in the host's memory, and has no budget");
    pthread_mutex_lock(&runtime->memory.lock);
    found->heap.budget = budget_or_default(runtime, found, bytes);
    pthread_mutex_unlock(&runtime->memory.lock);
    return DAGR_OK;
}

void runtime_trim_pools(dagr_runtime *runtime, bool completely)
{
    for (struct device *device = runtime->devices; device; device = device->next) {
        uint64_t share = device->context.entry->info.memory_bytes / POOL_SHARE_DIVISOR;
        struct link blocks;
        pthread_mutex_lock(&runtime->memory.lock);
        heap_shed(&device->heap, completely ? 0 : share, &blocks);
        pthread_mutex_unlock(&runtime->memory.lock);
        heap_return(&device->heap, &blocks);
    }
}

bool runtime_is_computing(const dagr_runtime *runtime)
{
    for (const struct device *device = runtime->devices; device; device = device->next)
        if (device_is_busy(device))
            return true;
    return pool_is_busy(&runtime->pool);
}

dagr_status dagr_runtime_stats_sized(dagr_runtime *runtime, dagr_stats *stats, size_t stats_size)
{
    REQUIRE(runtime);
    REQUIRE(stats);
    TRY(process_check_owner(runtime->generation));
    dagr_stats totals = {.evictions = runtime->memory.evictions,
                         .coarsenings = runtime->memory.coarsenings};
    for (const struct device *device = runtime->devices; device; device = device->next)
        device_add_stats(device, &totals);
    sized_write(stats, stats_size, &totals, sizeof totals);
    return DAGR_OK;
}

size_t dagr_runtime_threads(const dagr_runtime *runtime)
{
    return runtime ? runtime->pool.seat_count : 0;
}

/* ---- Destroying ---- */

/* No task may be pending. */
static void tear_down(dagr_runtime *runtime)
{
    spinlock_lock(&runtimes_lock);
    list_remove(&runtime->link);
    spinlock_unlock(&runtimes_lock);
    for (unsigned attempts = 0; runtime->visitors;)
        back_off(&attempts);
    holds_destroy(&runtime->holds);

    pool_stop(&runtime->pool);
    lane_stop(&runtime->host.lane);
    for (struct device *device = runtime->devices; device; device = device->next)
        device_stop(device);

    /* Task slots refer to kernels, and kernels and buffers to devices. */
    queues_free_all(runtime);
    kernels_free_all(runtime);
    builtins_destroy(runtime);
    buffers_free_all(runtime);
    pointers_free_all(runtime);
    while (runtime->devices) {
        struct device *device = runtime->devices;
        runtime->devices = device->next;
        device_close(device);
    }
    lane_destroy(&runtime->host.lane);
    pool_destroy(&runtime->pool);
    graph_destroy(&runtime->graph);
    pthread_mutex_destroy(&runtime->memory.lock);
    pthread_mutex_destroy(&runtime->devices_lock);
    pthread_mutex_destroy(&runtime->queues_lock);
    free(runtime);
}

dagr_status dagr_runtime_destroy(dagr_runtime *runtime)
{
    if (!runtime)
        return DAGR_OK;
    TRY(wait_is_allowed(runtime->generation));
    TRY(holds_check(&runtime->holds, NULL, 0));

    wait_for_everything(runtime);
    kernels_run_destructors(runtime);
    wait_for_everything(runtime); /* for whatever their destructors released */
    dagr_status status = buffers_write_all_back(runtime);
    wait_for_everything(runtime);

    struct failure *failure = queues_unreported(runtime);
    tear_down(runtime);
    status = failure ? failure_report(failure) : status;
    failure_release(failure);
    return status;
}

/* ---- Creating ---- */

static dagr_status start_runtime(dagr_runtime *runtime, size_t threads, bool runs_in_place)
{
    runtime->generation = process_generation;
    runtime->cpu_label = (struct label){.text = "cpu", .number = threads};
    holds_init(&runtime->holds);
    host_lane_init(&runtime->host, &runtime->graph, &runtime->holds);
    pthread_mutex_init(&runtime->memory.lock, NULL);
    pthread_mutex_init(&runtime->devices_lock, NULL);
    pthread_mutex_init(&runtime->queues_lock, NULL);
    list_init(&runtime->queues);
    list_init(&runtime->abandoned_queues);
    list_init(&runtime->kernels);
    list_init(&runtime->buffers);

    spinlock_lock(&runtimes_lock);
    runtime->serial = ++last_runtime_serial;
    list_append(&runtimes, &runtime->link);
    spinlock_unlock(&runtimes_lock);

    TRY(pool_start(&runtime->pool, &runtime->graph, threads, runs_in_place));
    TRY(dagr_queue_create(runtime, &(dagr_queue_desc){.name = "runtime", .device = "cpu"},
                          &runtime->own_queue));
    return builtins_create(runtime);
}

dagr_status dagr_runtime_create_sized(const dagr_runtime_desc *desc, size_t desc_size,
                                      dagr_runtime **runtime)
{
    REQUIRE(runtime);
    dagr_runtime_desc ours;
    TRY(sized_read(&ours, sizeof ours, desc, desc_size));
    if (ours.threads > DAGR_MAX_THREADS)
        return FAIL(DAGR_ERROR_LIMIT, "a runtime can have %d threads, not %zu", DAGR_MAX_THREADS,
                    ours.threads);
    size_t threads = 0, runs_in_place = 1, pins_memory = 1;
    uint64_t budget = 0;
    TRY(setting_number("DAGR_THREADS", 1, DAGR_MAX_THREADS, &threads));
    TRY(setting_number("DAGR_IN_PLACE", 0, 1, &runs_in_place));
    TRY(setting_number("DAGR_PIN_MEMORY", 0, 1, &pins_memory));
    TRY(setting_bytes("DAGR_MEMORY_BUDGET", &budget));
    TRY(catalog_check_setting());
    TRY(observers_prepare());
    threads = ours.threads ? ours.threads : threads ? threads : cores_available();

    dagr_runtime *created = alloc_lines(sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->default_budget = budget;
    created->pins_memory = pins_memory;
    dagr_status status = start_runtime(created, threads, runs_in_place);
    if (status)
        tear_down(created);
    else
        *runtime = created;
    return status;
}
