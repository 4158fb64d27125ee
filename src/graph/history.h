/* Dependency analysis: who last wrote a buffer, and who has read it since. The owner locks it. */
#ifndef DAGR_GRAPH_HISTORY_H
#define DAGR_GRAPH_HISTORY_H

#include "base/error.h"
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

/* Room must have been reserved. */
static inline void ref_array_add(struct ref_array *array, struct task_ref ref)
{
    if (ref.id)
        array->items[array->count++] = ref;
}

void ref_array_drop_finished(struct ref_array *array);

/* Zero is a buffer that no task has touched. */
struct history {
    struct task_ref writer;
    struct ref_array readers;
};

dagr_status history_make_room(struct history *history);

/* Adds the tasks that a new access must follow to `predecessors`, and makes sure that
 * history_record cannot fail. */
static inline dagr_status history_consult(struct history *history, bool exclusive,
                                          struct ref_array *predecessors)
{
    const struct ref_array *readers = &history->readers;
    if (exclusive && readers->count) {
        /* The readers follow the writer, so there is no need to. */
        TRY(ref_array_reserve(predecessors, readers->count));
        for (size_t i = 0; i < readers->count; i++)
            predecessors->items[predecessors->count++] = readers->items[i];
        return DAGR_OK;
    }
    if (!exclusive && UNLIKELY(readers->count == readers->capacity))
        TRY(history_make_room(history));
    TRY(ref_array_reserve(predecessors, 1));
    ref_array_add(predecessors, history->writer);
    return DAGR_OK;
}

static inline void history_record(struct history *history, bool exclusive, struct task_ref task)
{
    if (exclusive) {
        history->writer = task;
        history->readers.count = 0;
    } else {
        history->readers.items[history->readers.count++] = task;
    }
}

#endif
