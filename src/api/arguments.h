/* Checking a task's arguments and events, and copying them into it. */
#ifndef DAGR_API_ARGUMENTS_H
#define DAGR_API_ARGUMENTS_H

#include "api/queue.h"
#include "memory/array.h"

/* Takes in the access written just past the end of the list. Returns its index. */
static inline size_t accesses_admit(struct accesses *accesses)
{
    const struct access *added = &accesses->items[accesses->count];
    for (size_t i = 0; i < accesses->count; i++) {
        struct access *known = &accesses->items[i];
        if (UNLIKELY(known->array == added->array && !known->box && !added->box)) {
            known->mode = (known->mode | added->mode) & ~ACCESS_SHARED;
            return i;
        }
    }
    return accesses->count++;
}

/* These copy a value, or the access's box, into the task. They return false if out of memory. */
bool arguments_keep_bytes(struct task *task, size_t index, const void *bytes, size_t size);
bool arguments_keep_region(struct task *task, struct access *access, struct binding *binding);

/* Buffer arguments point to host memory afterwards. Only the `modes` given are kept. *found gets a
 * bit for each dagr_arg_kind, some of which need the calls below. */
dagr_status arguments_bind(const dagr_queue *queue, const dagr_task *desc, unsigned modes,
                           struct task *task, struct accesses *accesses, unsigned *found);

/* Finds the argument that each pitch is of, and later sets their values. */
dagr_status arguments_match_pitches(const dagr_task *desc, struct task *task);
void arguments_set_pitches(const dagr_task *desc, struct task *task);

/* Sets the task up to commute and reduce, once its executor is known. */
dagr_status arguments_share(struct graph *graph, struct task *task, struct accesses *accesses);

/* Keeps the events of .after in the task, to see later whether they failed. */
dagr_status arguments_bind_events(const dagr_queue *queue, const dagr_task *desc,
                                  struct task *task);

#endif
