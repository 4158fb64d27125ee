/* Data follows the tasks. Transfers and evictions are decided at submission, and are tasks
 * themselves, which later tasks share. `place` is the device where a task needs its data, or NULL
 * for the host. */
#ifndef DAGR_MEMORY_REPLICAS_H
#define DAGR_MEMORY_REPLICAS_H

#include "device/device.h"
#include "memory/array.h"

static inline bool replicas_matter(const struct access *access, const struct device *place)
{
    return (place || LOAD_RELAXED(&access->array->replicas)) && access->mode & ACCESS_DATA;
}

/* Takes the lock on memory, and releases it. The arrays' territory is locked. */
void plan_begin(struct plan *plan);
void plan_end(struct plan *plan);

/* For an array that has no `replicas`. */
dagr_status replicas_create(const struct plan *plan, struct array *array);

/* Gets the accesses memory at that place, starts the transfers that they need, and adds what the
 * task must follow to `arrivals`. */
dagr_status replicas_prepare(struct plan *plan, struct device *place, struct accesses *accesses,
                             struct ref_array *arrivals);

/* Tells a task on a device where its arguments are. */
void replicas_place_arguments(const struct accesses *accesses, struct task *task);

/* Notes what the task writes. The ledger must have room for the plan's joins. */
void replicas_record(const struct plan *plan, struct device *place, const struct accesses *accesses,
                     struct task_ref task);

/* dagr_wont_need. NULL stands for every device. */
dagr_status replicas_demote(const struct plan *plan, const struct access *access,
                            struct device *device);

/* These take the lock themselves. */

/* How many bytes the access would have to bring to a device, or to the host. */
size_t replicas_missing(struct memory *memory, const struct access *access,
                        const struct device_entry *entry);

/* Frees the array's device memory, once every user's task on it has finished. If a transfer of it
 * is still pending, returns that instead. */
struct task_ref replicas_free(struct memory *memory, struct array *array);

#endif
