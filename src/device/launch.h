/* What a task on a device has besides. */
#ifndef DAGR_DEVICE_LAUNCH_H
#define DAGR_DEVICE_LAUNCH_H

#include "device/heap.h"
#include "device/program.h"

/* Where a buffer argument is. */
struct placement {
    struct block *block; /* NULL if it has no elements */
    size_t offset;       /* in bytes */
};

/* It is stored in the task, whose `fence` points here. */
struct launch {
    struct fence fence;
    struct program *program; /* one of these two, unless the task is hollow or a transfer */
    dagr_function *native;
    struct interval ran;
    struct placement *placements; /* for each argument */
    size_t (*pitches)[DAGR_MAX_RANK];
};

static inline struct launch *launch_of(const struct task *task)
{
    return CONTAINER_OF(task->fence, struct launch, fence);
}

/* Makes the task one for a device's streams. `code` is NULL if it runs none. */
dagr_status launch_attach(struct task *task, struct executor *streams, const struct launch *code);

/* With TASK_TAKES_TURNS. Tasks that commute on a block are issued as they become ready, and each
 * goes behind the last on the streams. Call these before choosing a stream, and after. */
void launch_await_turn(struct task *task);
void launch_take_turn(struct task *task, size_t stream, uint64_t position);

/* Points the arguments at device memory, now that it exists. Returns false if some does not. */
bool launch_resolve(struct task *task);

#endif
