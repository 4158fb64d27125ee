#include "graph/history.h"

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

OUT_OF_LINE dagr_status history_make_room(struct history *history)
{
    /* Leaving half of the array free makes the sweep cost a constant for each reader. */
    ref_array_drop_finished(&history->readers);
    return ref_array_reserve(&history->readers, MAX(history->readers.count, READERS_KEPT));
}
