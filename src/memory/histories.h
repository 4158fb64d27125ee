/* Dependency analysis for parts of arrays: each cell has a history of its own. The arrays'
 * territory is locked. */
#ifndef DAGR_MEMORY_HISTORIES_H
#define DAGR_MEMORY_HISTORIES_H

#include "memory/array.h"

/* Sets the access's cell and returns true, if it is known to be one. */
static inline bool histories_recall(struct access *access)
{
    struct array *array = access->array;
    if (LIKELY(!access->box))
        return (access->cell = array->undivided) != NULL;
    const dagr_buffer *view = access->view;
    if (!view || !view->cell || view->cell_stamp != regions_stamp(view->cell))
        return false;
    regions_credit_access(array->histories);
    access->cell = view->cell;
    return true;
}

/* history_consult for each cell of each access, having cut the cells to fit. */
dagr_status histories_consult(const struct plan *plan, struct accesses *accesses,
                              struct ref_array *predecessors);

/* Likewise history_record. */
void histories_record(const struct accesses *accesses, struct task_ref task);

/* Whether nothing has touched any of the array since this task wrote all of it. */
bool histories_end_with(const struct array *array, struct task_ref task);

void histories_free(struct array *array);

#endif
