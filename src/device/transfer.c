#include "device/transfer.h"

#include "device/move.h"
#include "graph/invalid.h"

static void lose_data(struct graph *graph, struct task *task)
{
    const struct transfer *transfer = task->chore;
    const struct failure *loss = context_loss(transfer->source);
    struct failure *failure = failure_create(
        loss ? DAGR_ERROR_DEVICE_LOST : DAGR_ERROR_NO_MEMORY, NULL,
        "'%s' could not be copied from %s: %s", transfer->region.contents->name,
        transfer->source->entry->id, loss ? loss->message : "the driver had no memory for it");
    region_set_failure(graph, &transfer->region, failure);
    failure_log_add(task->log, failure);
    failure_release(failure);
}

/* Looks up the device memory. Returns false if there is nothing to be done. */
static bool prepare_transfer(struct graph *graph, struct task *task)
{
    struct transfer *transfer = task->chore;
    /* Whoever wanted invalid contents will be skipped, and whoever has no memory will fail. */
    if (region_is_all_invalid(graph, &transfer->region) || (transfer->to && !transfer->to->memory))
        return false;
    if (transfer->from && (!transfer->from->memory || transfer->source->fault)) {
        lose_data(graph, task);
        return false;
    }
    if (transfer->to)
        transfer->movement.to.memory = transfer->to->memory;
    if (transfer->from)
        transfer->movement.from.memory = transfer->from->memory;
    return true;
}

dagr_status transfer_send(struct context *context, void *stream, struct task *task)
{
    const struct transfer *transfer = task->chore;
    if (!prepare_transfer(context->graph, task))
        return DAGR_OK;
    if (transfer->zeros)
        return move_fill(context->backend, stream, transfer->movement, "", 1);
    context->bytes_within += movement_bytes(&transfer->movement);
    return move_copy(context->backend, stream, transfer->movement);
}

/* ---- In a lane ---- */

static dagr_status copy_and_wait(const struct transfer_lane *lane, const struct movement *movement)
{
    const struct backend *backend = lane->context->backend;
    dagr_status status = move_copy(backend, lane->stream, *movement);
    dagr_status drained = backend->drain(lane->stream);
    return status ? status : drained;
}

/* CUDA refuses host memory of which only some is pinned, whoever pinned it. */
static dagr_status copy_through_buffer(const struct transfer_lane *lane,
                                       const struct movement *movement)
{
    void *buffer = malloc(movement_bytes(movement));
    if (!buffer)
        return OUT_OF_MEMORY();
    struct movement first = *movement, second = *movement;
    first.to = second.from = site_packed(buffer, movement->extent);
    if (movement->from.on_host)
        movement_copy(&first);
    dagr_status status = copy_and_wait(lane, movement->from.on_host ? &second : &first);
    if (movement->to.on_host && !status)
        movement_copy(&second);
    free(buffer);
    return status;
}

static dagr_status move_piece(const struct transfer_lane *lane, const struct transfer *transfer,
                              const struct movement *piece)
{
    if (transfer->to && transfer->from)
        return copy_and_wait(lane, piece);
    pinning_begin_copy(transfer->pinning, lane->context);
    dagr_status status = copy_and_wait(lane, piece) ? copy_through_buffer(lane, piece) : DAGR_OK;
    pinning_end_copy();
    return status;
}

static dagr_status move_all(const struct transfer_lane *lane, const struct transfer *transfer)
{
    struct context *context = lane->context;
    struct movement all = transfer->movement;
    movement_simplify(&all);
    size_t d = all.extent[2] > 1 ? 2 : all.extent[1] > 1 ? 1 : 0;
    size_t step = MAX(TRANSFER_PIECE / (movement_bytes(&all) / all.extent[d]), 1);
    for (size_t begin = 0; begin < all.extent[d]; begin += step) {
        struct movement piece = movement_slice(&all, d, begin, MIN(begin + step, all.extent[d]));
        TRY(context_enter(context));
        dagr_status status = move_piece(lane, transfer, &piece);
        context_leave(context);
        TRY(status);
    }
    atomic_fetch_add(!transfer->from ? &context->bytes_uploaded
                     : transfer->to  ? &context->bytes_from_peers
                                     : &context->bytes_downloaded,
                     movement_bytes(&all));
    return DAGR_OK;
}

static struct interval run_transfer(struct lane *base, struct task *task)
{
    const struct transfer_lane *lane = CONTAINER_OF(base, struct transfer_lane, lane);
    const struct transfer *transfer = task->chore;
    struct context *context = lane->context;
    if (!prepare_transfer(context->graph, task))
        return (struct interval){0};
    if (context->fault || move_all(lane, transfer)) {
        /* Later tasks count on this copy, so the device cannot go on without it. */
        context_lose(context);
        if (!transfer->to)
            lose_data(context->graph, task);
    }
    return (struct interval){0};
}

void transfer_lane_init(struct transfer_lane *lane, struct context *context,
                        enum direction direction)
{
    lane_init(&lane->lane, context->graph, direction == INWARD ? "dagr-upload" : "dagr-download",
              run_transfer, 1);
    lane->context = context;
}
