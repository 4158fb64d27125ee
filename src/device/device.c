#include "device/device.h"

#include "base/error.h"
#include "device/catalog.h"

static dagr_status set_up_in_context(struct device *device)
{
    struct context *context = &device->context;
    TRY(context_enter(context));
    dagr_status status = streams_create(&device->issuer.streams, context);
    for (size_t i = 0; i < DIRECTIONS && !status; i++)
        status = context->backend->create_stream(context->entry, context->handle,
                                                 &device->transfers[i].stream);
    uint64_t (*free_bytes)(void) = context->backend->free_bytes;
    device->heap.default_budget =
        (free_bytes ? free_bytes() : context->entry->info.memory_bytes) / 100 * BUDGET_PERCENT;
    context_leave(context);
    return status;
}

static dagr_status start_device(struct device *device, const struct device_entry *entry,
                                struct graph *graph)
{
    dagr_status status = context_open(&device->context, entry, graph);
    heap_init(&device->heap, &device->context);
    list_init(&device->pieces);
    list_init(&device->unwanted_pieces);
    for (size_t i = 0; i < DIRECTIONS; i++)
        transfer_lane_init(&device->transfers[i], &device->context, (enum direction)i);
    TRY(status);
    TRY(set_up_in_context(device));
    catalog_guard_exit(entry);
    for (size_t i = 0; i < DIRECTIONS; i++)
        TRY(lane_prepare(&device->transfers[i].lane));
    return issuer_start(&device->issuer, &device->context);
}

dagr_status device_open(const struct device_entry *entry, struct graph *graph,
                        struct device **device)
{
    struct device *opened = alloc_lines(sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    dagr_status status = start_device(opened, entry, graph);
    if (status) {
        device_stop(opened);
        device_close(opened);
        return FAIL(status, "cannot open device %s: %s", entry->id, dagr_last_error());
    }
    *device = opened;
    return DAGR_OK;
}

bool device_is_busy(const struct device *device)
{
    return device->issuer.busy || lane_is_busy(&device->transfers[INWARD].lane) ||
           lane_is_busy(&device->transfers[OUTWARD].lane);
}

void device_add_stats(const struct device *device, dagr_stats *stats)
{
    const struct context *context = &device->context;
    uint64_t nudge = context->largest_nudge;
    stats->bytes_uploaded += context->bytes_uploaded;
    stats->bytes_downloaded += context->bytes_downloaded;
    stats->bytes_between_devices += context->bytes_from_peers;
    stats->bytes_within_devices += context->bytes_within;
    stats->device_commands += context->commands;
    stats->device_allocations += context->allocations;
    stats->largest_nudge_ns = MAX(stats->largest_nudge_ns, nudge);
}

void device_stop(struct device *device)
{
    issuer_stop(&device->issuer);
    lane_stop(&device->heap.lane);
    for (size_t i = 0; i < DIRECTIONS; i++)
        lane_stop(&device->transfers[i].lane);
}

void device_close(struct device *device)
{
    struct context *context = &device->context;
    struct link blocks;
    heap_shed(&device->heap, 0, &blocks);
    heap_return(&device->heap, &blocks);
    lane_destroy(&device->heap.lane);
    bool has_driver = context->handle && !context_enter(context);
    streams_destroy(&device->issuer.streams, has_driver);
    for (size_t i = 0; i < DIRECTIONS; i++) {
        if (device->transfers[i].stream && has_driver)
            context->backend->destroy_stream(device->transfers[i].stream);
        staging_destroy(&device->transfers[i].staging, has_driver);
        lane_destroy(&device->transfers[i].lane);
    }
    if (has_driver)
        context_leave(context);
    context_close(context);
    free(device);
}
