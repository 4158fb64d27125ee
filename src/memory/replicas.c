#include "memory/replicas.h"

static struct device_replica *replica_on(const dagr_buffer *buffer, const struct device *device)
{
    struct device_replica *replica = buffer->on_devices;
    while (replica && replica->device != device)
        replica = replica->next;
    return replica;
}

OUT_OF_LINE dagr_status replicas_reserve(dagr_buffer *buffer, struct device *place)
{
    if (!place || replica_on(buffer, place))
        return DAGR_OK;
    struct block *block;
    dagr_status status = heap_allocate(&place->heap, buffer->size, &block);
    if (status)
        return FAIL(status, "buffer '%s' of %zu bytes does not fit on %s: %s", buffer->name,
                    buffer->size, place->context.entry->id, dagr_last_error());
    struct device_replica *replica = malloc(sizeof *replica);
    if (!replica) {
        heap_free(&place->heap, block);
        return OUT_OF_MEMORY();
    }
    *replica = (struct device_replica){.device = place, .block = block, .next = buffer->on_devices};
    buffer->on_devices = replica;
    return DAGR_OK;
}

void *replicas_memory(const dagr_buffer *buffer, const struct device *device)
{
    return replica_on(buffer, device)->block->memory;
}

/* The destination is stale, so whoever used it came before the last writer: the transfer need
 * follow only that, and the arrival of its source. The next writer follows the task that asked for
 * the transfer, and so the transfer too. */
static struct replica start_transfer(dagr_buffer *buffer, const struct device_replica *replica,
                                     enum direction direction, struct ledger *ledger)
{
    const struct replica *source = direction == UPLOAD ? &buffer->on_host : &replica->state;
    struct task_ref follows[] = {buffer->history.writer, source->arrival};
    struct stored {
        struct transfer transfer;
        struct edge edges[COUNT_OF(follows)];
    };
    _Static_assert(sizeof(struct task) + sizeof(struct stored) <= TASK_SLOT_SIZE, "cannot fail");

    struct task *task = ledger_take(ledger, NULL);
    struct stored *stored = task_store(task, sizeof *stored, alignof(struct stored));
    stored->transfer = (struct transfer){.contents = &buffer->contents,
                                         .host = buffer->all_zero ? NULL : buffer->host,
                                         .memory = replica->block->memory,
                                         .size = buffer->size};
    task->transfer = &stored->transfer;
    task->flags = TASK_TRANSFER;
    task->executor = &replica->device->transfers[direction].lane.executor;

    struct task_ref arrival = ledger_enter(ledger, task);
    if (task_start(task, task_link(task, follows, COUNT_OF(follows), stored->edges)))
        task->executor->post(task->executor, task);
    return (struct replica){.valid = true, .arrival = arrival};
}

/* Data passes between devices through the host, so when that lacks it one device has it. */
static void bring_to_host(dagr_buffer *buffer, struct ledger *ledger)
{
    for (struct device_replica *from = buffer->on_devices; !buffer->on_host.valid;
         from = from->next)
        if (from->state.valid)
            buffer->on_host = start_transfer(buffer, from, DOWNLOAD, ledger);
}

struct task_ref replicas_commit(struct access access, struct device *place, struct ledger *ledger)
{
    dagr_buffer *buffer = access.buffer;
    struct device_replica *on_device = place ? replica_on(buffer, place) : NULL;
    struct replica *here = on_device ? &on_device->state : &buffer->on_host;
    if (access.mode & ACCESS_READ && !here->valid) {
        bring_to_host(buffer, ledger);
        if (on_device)
            *here = start_transfer(buffer, on_device, UPLOAD, ledger);
    }
    struct task_ref arrival = here->arrival;

    if (access.mode & ACCESS_WRITE) {
        buffer->on_host = (struct replica){0};
        for (struct device_replica *other = buffer->on_devices; other; other = other->next)
            other->state = (struct replica){0};
        here->valid = true;
    }
    return arrival;
}

void replicas_free(dagr_buffer *buffer)
{
    while (buffer->on_devices) {
        struct device_replica *replica = buffer->on_devices;
        buffer->on_devices = replica->next;
        heap_free(&replica->device->heap, replica->block);
        free(replica);
    }
}
