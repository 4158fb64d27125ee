/* Checking a task's arguments and events, and copying them into it. */
#ifndef DAGR_API_ARGUMENTS_H
#define DAGR_API_ARGUMENTS_H

#include "api/queue.h"
#include "memory/buffer.h"

/* A task's buffers, each once. */
struct accesses {
    size_t count;
    struct access items[DAGR_MAX_ARGS + 1];
};

static inline void accesses_add(struct accesses *accesses, dagr_buffer *buffer, unsigned mode)
{
    for (size_t i = 0; i < accesses->count; i++) {
        if (UNLIKELY(accesses->items[i].buffer == buffer)) {
            accesses->items[i].mode |= mode;
            return;
        }
    }
    accesses->items[accesses->count++] = (struct access){buffer, mode};
}

/* The buffer and mode of dagr_read, dagr_overwrite or dagr_update. The message of an error says
 * what is wrong, and the caller adds whose argument it was. */
dagr_status argument_access(const dagr_arg *arg, struct access *access);

/* Buffer arguments point to host memory afterwards. With `orders_only`, the task touches no data.
 */
dagr_status arguments_bind(const dagr_queue *queue, const dagr_task *desc, bool orders_only,
                           struct task *task, struct accesses *accesses);

/* Points the buffer arguments to their memory on the device. */
void arguments_move_to(const struct device *device, struct task *task);

/* Keeps the events of .after in the task, to see later whether they failed. */
dagr_status arguments_bind_events(const dagr_queue *queue, const dagr_task *desc,
                                  struct task *task);

#endif
