#include "device/transfer.h"

#include "base/cores.h"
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

static dagr_status move_to_or_from_host(struct transfer_lane *lane, const struct movement *piece)
{
    const struct backend *backend = lane->context->backend;
    const struct site *host = piece->to.on_host ? &piece->to : &piece->from;
    if (movement_bytes(piece) >= LEAST_WORTH_STAGING && lane->staging_threads > 1 &&
        backend->is_pinned && !backend->is_pinned((char *)host->memory + host->offset) &&
        !staging_copy(&lane->staging, piece, lane->staging_threads))
        return DAGR_OK;
    /* CUDA refuses host memory of which only some is pinned, whoever pinned it. */
    return move_and_wait(backend, lane->stream, piece) ? staging_copy(&lane->staging, piece, 1)
                                                       : DAGR_OK;
}

static dagr_status move_piece(struct transfer_lane *lane, const struct transfer *transfer,
                              const struct movement *piece)
{
    if (transfer->to && transfer->from)
        return move_and_wait(lane->context->backend, lane->stream, piece);
    pinning_begin_copy(transfer->pinning, lane->context);
    dagr_status status = move_to_or_from_host(lane, piece);
    pinning_end_copy();
    return status;
}

static dagr_status move_all(struct transfer_lane *lane, const struct transfer *transfer)
{
    struct context *context = lane->context;
    struct movement all = transfer->movement, piece;
    movement_simplify(&all);
    for (size_t i = 0; movement_part(&all, TRANSFER_PIECE, i, &piece); i++) {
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

static void run_transfer(struct lane *base, struct task *task)
{
    struct transfer_lane *lane = CONTAINER_OF(base, struct transfer_lane, lane);
    const struct transfer *transfer = task->chore;
    struct context *context = lane->context;
    if (!prepare_transfer(context->graph, task))
        return;
    if (context->fault || move_all(lane, transfer)) {
        /* Later tasks count on this copy, so the device cannot go on without it. */
        context_lose(context);
        if (transfer->to)
            failure_log_add(task->log, context_loss(context));
        else
            lose_data(context->graph, task);
    }
}

void transfer_lane_init(struct transfer_lane *lane, struct context *context,
                        enum direction direction)
{
    lane_init(&lane->lane, context->graph, direction == INWARD ? "dagr-upload" : "dagr-download",
              run_transfer, 1);
    lane->context = lane->staging.context = context;
    lane->staging_threads = cores_available() / 2;
}
