/* Data follows the tasks. Transfers are decided at submission, and are tasks themselves, which
 * later readers share. `place` is the device where a task needs the data, or NULL for the host.
 *
 * The buffer must be locked. */
#ifndef DAGR_MEMORY_REPLICAS_H
#define DAGR_MEMORY_REPLICAS_H

#include "device/device.h"
#include "graph/ledger.h"
#include "memory/buffer.h"

/* The most tasks that replicas_commit adds to the ledger: a download and an upload. */
enum { TRANSFERS_PER_ACCESS = 2 };

/* Whether the two calls below have anything to do. */
static inline bool replicas_matter(struct access access, const struct device *place)
{
    return (place || access.buffer->on_devices) && access.mode & (ACCESS_READ | ACCESS_WRITE);
}

/* Gets the buffer memory at that place. */
dagr_status replicas_reserve(dagr_buffer *buffer, struct device *place);

/* Starts whatever transfers the access needs, and records its effect. Returns the transfer that the
 * task must follow, if any. Call it before recording the access in the buffer's history. */
struct task_ref replicas_commit(struct access access, struct device *place, struct ledger *ledger);

/* The memory that replicas_reserve got. */
void *replicas_memory(const dagr_buffer *buffer, const struct device *device);

/* Every task on the buffer must have finished. */
void replicas_free(dagr_buffer *buffer);

#endif
