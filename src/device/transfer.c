#include "device/transfer.h"

#include "base/error.h"
#include "device/native.h"
#include "graph/validity.h"

static dagr_status move_piece(const struct transfer_lane *lane, const struct transfer *transfer,
                              size_t offset, size_t size)
{
    struct context *context = lane->context;
    const struct backend *backend = context->backend;
    struct device_address address = {transfer->memory, offset};
    if (!transfer->host) {
        TRY(native_fill_memory(backend, lane->stream, address, size, "", 1));
        return backend->drain(lane->stream);
    }
    char *host = (char *)transfer->host + offset;
    bool uploads = lane->direction == UPLOAD;
    TRY(uploads ? backend->upload(lane->stream, address, host, size)
                : backend->download(lane->stream, host, address, size));
    TRY(backend->drain(lane->stream));
    atomic_fetch_add(uploads ? &context->bytes_uploaded : &context->bytes_downloaded, size);
    return DAGR_OK;
}

static dagr_status move_all(const struct transfer_lane *lane, const struct transfer *transfer)
{
    for (size_t offset = 0; offset < transfer->size; offset += TRANSFER_PIECE) {
        TRY(context_enter(lane->context));
        dagr_status status =
            move_piece(lane, transfer, offset, MIN(transfer->size - offset, TRANSFER_PIECE));
        context_leave(lane->context);
        TRY(status);
    }
    return DAGR_OK;
}

static void lose_only_copy(struct context *context, struct task *task)
{
    struct contents *contents = task->transfer->contents;
    struct failure *failure =
        failure_create(DAGR_ERROR_DEVICE_LOST, NULL, "'%s' could not be copied to the host: %s",
                       contents->name, context_loss(context)->message);
    contents_set_failure(context->graph, contents, failure);
    failure_log_add(task->log, failure);
    failure_release(failure);
}

static struct interval run_transfer(struct lane *base, struct task *task)
{
    const struct transfer_lane *lane = CONTAINER_OF(base, struct transfer_lane, lane);
    struct context *context = lane->context;

    /* Invalid contents are not worth moving: whoever wanted them will be skipped. */
    struct failure *invalid = contents_failure(context->graph, task->transfer->contents);
    if (invalid) {
        failure_release(invalid);
        return (struct interval){0};
    }
    if (!context->fault) {
        if (!move_all(lane, task->transfer))
            return (struct interval){0};
        /* Later tasks count on this copy, so the device cannot go on without it. */
        context_lose(context);
    }
    if (lane->direction == DOWNLOAD)
        lose_only_copy(context, task);
    return (struct interval){0};
}

void transfer_lane_init(struct transfer_lane *lane, struct context *context,
                        enum direction direction)
{
    lane_init(&lane->lane, context->graph, direction == UPLOAD ? "dagr-upload" : "dagr-download",
              run_transfer, 1);
    lane->context = context;
    lane->direction = direction;
}
