#include "graph/history.h"

#include "trace/writer.h"

OUT_OF_LINE dagr_status ref_array_grow(struct ref_array *array, size_t needed)
{
    struct task_ref *items = array_grow(array->items, &array->capacity, needed, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY();
    array->items = items;
    return DAGR_OK;
}

void ref_array_drop_finished(struct ref_array *array)
{
    size_t kept = 0;
    for (size_t i = 0; i < array->count; i++)
        if (task_is_pending(array->items[i]))
            array->items[kept++] = array->items[i];
    array->count = kept;
}

OUT_OF_LINE dagr_status ref_array_compact(struct ref_array *array)
{
    /* Leaving half of the array free makes the sweep cost a constant for each task added. */
    if (array->count >= (trace_is_on() ? READERS_TRACED : READERS_KEPT))
        ref_array_drop_finished(array);
    return ref_array_reserve(array, MAX(array->count, READERS_KEPT / 4));
}

dagr_status history_add_writers(const struct history *history, struct ref_array *tasks)
{
    const struct sharers *sharers = history->sharers;
    if (LIKELY(!sharers))
        return ref_array_append(tasks, history->writer);
    return ref_array_extend(tasks, sharers->members.count ? &sharers->members : &sharers->before);
}

/* ---- Sharers ---- */

static void free_sharers(struct sharers *sharers)
{
    if (sharers) {
        free(sharers->before.items);
        free(sharers->members.items);
        free(sharers);
    }
}

OUT_OF_LINE void history_shrink(struct history *history)
{
    free_sharers(history->sharers);
    free(history->readers.items);
    history->sharers = NULL;
    history->readers = (struct ref_array){0};
}

static dagr_status begin_sharing(struct history *history, const void *kind)
{
    struct sharers *sharers = calloc(1, sizeof *sharers);
    dagr_status status = sharers ? history_add_latest(history, &sharers->before) : OUT_OF_MEMORY();
    if (status) {
        free_sharers(sharers);
        return status;
    }
    sharers->kind = kind;
    free_sharers(history->sharers);
    history->sharers = sharers;
    history->writer = (struct task_ref){0};
    history->readers.count = 0;
    return DAGR_OK;
}

OUT_OF_LINE dagr_status history_consult_shared(struct history *history, const void *kind,
                                               struct ref_array *predecessors)
{
    if (!history->sharers || history->sharers->kind != kind || history->readers.count)
        TRY(begin_sharing(history, kind));
    struct sharers *sharers = history->sharers;
    TRY(ref_array_make_room(&sharers->members));
    return ref_array_extend(predecessors, &sharers->before);
}

void history_forget_finished(struct history *history)
{
    history->written = true; /* or cells that differ in nothing else could not be joined */
    if (!task_is_pending(history->writer))
        history->writer = (struct task_ref){0};
    ref_array_drop_finished(&history->readers);
    if (!history->sharers)
        return;
    ref_array_drop_finished(&history->sharers->before);
    ref_array_drop_finished(&history->sharers->members);
    if (!history->sharers->before.count && !history->sharers->members.count &&
        !history->readers.count)
        history_shrink(history);
}

/* ---- As the state of a cell ---- */

/* Many tasks that have finished are not worth copying to every new cell. The newest are: without
 * them, the next writer would seem to follow what came before them all. */
static bool copy_refs(struct ref_array *to, const struct ref_array *from)
{
    for (size_t i = 0; i < from->count; i++)
        if ((from->count - i <= READERS_KEPT || task_is_pending(from->items[i])) &&
            ref_array_append(to, from->items[i]))
            return false;
    return true;
}

static bool copy_history(void *to_cell, const void *from_cell)
{
    struct history *to = to_cell;
    const struct history *from = from_cell;
    to->writer = from->writer;
    to->written = from->written;
    if (!copy_refs(&to->readers, &from->readers))
        return false;
    if (!from->sharers)
        return true;
    to->sharers = calloc(1, sizeof *to->sharers);
    if (!to->sharers)
        return false;
    to->sharers->kind = from->sharers->kind;
    return copy_refs(&to->sharers->before, &from->sharers->before) &&
           copy_refs(&to->sharers->members, &from->sharers->members);
}

static void destroy_history(void *cell)
{
    struct history *history = cell;
    free(history->readers.items);
    free_sharers(history->sharers);
}

static bool ref_arrays_equal(const struct ref_array *a, const struct ref_array *b)
{
    return a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static bool histories_equal(const void *a_cell, const void *b_cell)
{
    const struct history *a = a_cell, *b = b_cell;
    if (a->writer.id != b->writer.id || a->written != b->written ||
        !ref_arrays_equal(&a->readers, &b->readers))
        return false;
    if (!a->sharers || !b->sharers)
        return a->sharers == b->sharers;
    return a->sharers->kind == b->sharers->kind &&
           ref_arrays_equal(&a->sharers->before, &b->sharers->before) &&
           ref_arrays_equal(&a->sharers->members, &b->sharers->members);
}

const struct cell_type history_cell = {sizeof(struct history), copy_history, destroy_history,
                                       histories_equal};
