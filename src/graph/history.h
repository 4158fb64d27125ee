/* Dependency analysis: who last wrote some elements, and who has read them since. The owner locks
 * it.
 */
#ifndef DAGR_GRAPH_HISTORY_H
#define DAGR_GRAPH_HISTORY_H

#include "base/error.h"
#include "base/regions.h"
#include "graph/task.h"

/* A growing array. Zero is empty. */
struct ref_array {
    struct task_ref *items;
    size_t count, capacity;
};

dagr_status ref_array_grow(struct ref_array *array, size_t needed);

static inline dagr_status ref_array_reserve(struct ref_array *array, size_t more)
{
    size_t needed = array->count + more;
    return LIKELY(needed <= array->capacity) ? DAGR_OK : ref_array_grow(array, needed);
}

/* Room must have been reserved. Ignores no task, and a repeat of the last. */
static inline void ref_array_add(struct ref_array *array, struct task_ref ref)
{
    if (ref.id && (!array->count || array->items[array->count - 1].id != ref.id))
        array->items[array->count++] = ref;
}

static inline dagr_status ref_array_append(struct ref_array *array, struct task_ref ref)
{
    TRY(ref_array_reserve(array, 1));
    ref_array_add(array, ref);
    return DAGR_OK;
}

static inline dagr_status ref_array_extend(struct ref_array *array, const struct ref_array *more)
{
    TRY(ref_array_reserve(array, more->count));
    for (size_t i = 0; i < more->count; i++)
        array->items[array->count++] = more->items[i];
    return DAGR_OK;
}

void ref_array_drop_finished(struct ref_array *array);
dagr_status ref_array_compact(struct ref_array *array);

/* Makes room for one more in an array that need not remember finished tasks. */
static inline dagr_status ref_array_make_room(struct ref_array *array)
{
    return LIKELY(array->count < array->capacity) ? DAGR_OK : ref_array_compact(array);
}

/* A run of accesses that commute with each other. Together they count as the last writer. */
struct sharers {
    const void *kind;
    struct ref_array before; /* what each of them follows */
    struct ref_array members;
    uint64_t newest_id; /* of the members, even once it is forgotten */
};

/* Zero is elements that no task has touched. */
struct history {
    struct task_ref writer; /* unless there are sharers */
    struct ref_array readers;
    struct sharers *sharers;
    const struct task *slot; /* if not NULL, every task here had this slot */
    bool written;            /* if not, they are zeros */
};

extern const struct cell_type history_cell;

/* Adds the last writer, or the sharers that stand for it. */
dagr_status history_add_writers(const struct history *history, struct ref_array *tasks);

/* Adds what a writer would have to follow. Readers follow the last writer, so they are enough. */
static inline dagr_status history_add_latest(const struct history *history, struct ref_array *tasks)
{
    return history->readers.count ? ref_array_extend(tasks, &history->readers)
                                  : history_add_writers(history, tasks);
}

dagr_status history_consult_shared(struct history *history, const void *kind,
                                   struct ref_array *predecessors);

/* Adds the tasks that a new access must follow to `predecessors`, and makes sure that
 * history_record cannot fail. ACCESS_SHARED accesses commute with those of the same `kind`. */
static inline dagr_status history_consult(struct history *history, unsigned mode, const void *kind,
                                          struct ref_array *predecessors)
{
    if (UNLIKELY(mode & ACCESS_SHARED))
        return history_consult_shared(history, kind, predecessors);
    if (mode & ACCESS_EXCLUSIVE)
        return history_add_latest(history, predecessors);
    TRY(ref_array_make_room(&history->readers));
    return history_add_writers(history, predecessors);
}

/* Whether history_consult would find nothing pending, for an access that is not shared by a task in
 * a slot just taken. If so, history_record_idle cannot fail. */
static inline bool history_is_idle(struct history *history, unsigned mode, const struct task *slot)
{
    if (UNLIKELY(history->sharers))
        return false;
    bool unknown = history->slot != slot;
    if (unknown && task_is_pending(history->writer))
        return false;
    if (!(mode & ACCESS_EXCLUSIVE))
        return !ref_array_make_room(&history->readers);
    for (size_t i = 0; unknown && i < history->readers.count; i++)
        if (task_is_pending(history->readers.items[i]))
            return false;
    return true;
}

/* Frees the sharers, and the room for readers. There must be none of those. */
void history_shrink(struct history *history);

static inline void history_record(struct history *history, unsigned mode, struct task_ref task)
{
    history->slot = NULL;
    history->written |= (mode & ACCESS_WRITE) != 0;
    if (UNLIKELY(mode & ACCESS_SHARED)) {
        ref_array_add(&history->sharers->members, task);
        history->sharers->newest_id = task.id;
    } else if (mode & ACCESS_EXCLUSIVE) {
        history->writer = task;
        history->readers.count = 0;
        if (UNLIKELY(history->sharers || history->readers.capacity > MANY_READERS))
            history_shrink(history);
    } else if (history->writer.id != task.id) {
        ref_array_add(&history->readers, task);
    }
}

/* Tasks run in place reuse one slot, so the next of them need not ask whether each has finished. */
static inline void history_record_idle(struct history *history, unsigned mode, struct task_ref task)
{
    bool all_in_slot = (mode & ACCESS_EXCLUSIVE) || history->slot == task.task;
    history_record(history, mode, task);
    history->slot = all_in_slot ? task.task : NULL;
}

void history_forget_finished(struct history *history);

#endif
