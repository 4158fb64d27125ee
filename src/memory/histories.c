#include "memory/histories.h"

#include "graph/chores.h"

static void note_division(struct array *array)
{
    struct regions *histories = array->histories;
    struct walk walk;
    array->undivided =
        histories->cells == 1 ? regions_first(histories, &histories->bounds, &walk) : NULL;
}

/* ---- Keeping the cells few ---- */

/* Makes all later tasks on the array follow all earlier ones. */
static dagr_status coarsen_histories(const struct plan *plan, struct regions *histories)
{
    struct ref_array latest = {0};
    dagr_status status = DAGR_OK;
    struct walk walk;
    REGIONS_FOR_EACH (struct history, history, &walk, histories, &histories->bounds)
        status = status ? status : history_add_latest(history, &latest);
    struct task_ref join;
    status = status ? status : chore_join(plan->ledger, latest.items, latest.count, &join);
    free(latest.items);
    TRY(status);

    struct history *history = regions_collapse(histories);
    history_cell.destroy(history);
    *history = (struct history){.writer = join, .written = true};
    plan->memory->coarsenings++;
    return DAGR_OK;
}

static dagr_status relieve_histories(const struct plan *plan, struct array *array)
{
    struct regions *histories = array->histories;
    size_t allowance = CELLS_PER_VIEW * LOAD_RELAXED(&array->handles);
    if (!histories || !regions_are_overworked(histories, allowance))
        return DAGR_OK;
    struct walk walk;
    REGIONS_FOR_EACH (struct history, history, &walk, histories, &histories->bounds)
        history_forget_finished(history);
    dagr_status status =
        regions_recover(histories, allowance) ? DAGR_OK : coarsen_histories(plan, histories);
    regions_forgive(histories);
    note_division(array);
    return status;
}

/* ---- Analysis ---- */

static dagr_status cut_histories(struct array *array, const struct box *box)
{
    if (!array->histories) {
        const struct contents *contents = &array->contents;
        array->histories = regions_create(&history_cell, contents->rank, &contents->whole.box);
        if (!array->histories)
            return OUT_OF_MEMORY();
        *(struct history *)regions_collapse(array->histories) = array->first_history;
        array->first_history = (struct history){0};
    }
    bool done = regions_cut(array->histories, box);
    note_division(array);
    return done ? DAGR_OK : OUT_OF_MEMORY();
}

static dagr_status fold_if_many(const struct plan *plan, struct ref_array *tasks)
{
    struct task_ref join;
    if (tasks->count <= MANY_SHARERS)
        return DAGR_OK;
    TRY(chore_join(plan->ledger, tasks->items, tasks->count, &join));
    tasks->count = 0;
    ref_array_add(tasks, join);
    return DAGR_OK;
}

/* Where many tasks would each follow many others, a join stands between. */
static dagr_status consult_cell(const struct plan *plan, struct history *history,
                                const struct access *access, struct ref_array *predecessors)
{
    if (history->sharers && access->mode & ACCESS_SHARED)
        TRY(fold_if_many(plan, &history->sharers->before));
    else if (history->sharers && !(access->mode & ACCESS_EXCLUSIVE))
        TRY(fold_if_many(plan, &history->sharers->members));
    return history_consult(history, access->mode, access->kind, predecessors);
}

static dagr_status consult_cells(const struct plan *plan, struct access *access,
                                 struct ref_array *predecessors)
{
    if (histories_recall(access))
        return consult_cell(plan, access->cell, access, predecessors);
    struct regions *histories = access->array->histories;
    size_t count = 0;
    struct walk walk;
    REGIONS_FOR_EACH (struct history, history, &walk, histories, access_box(access)) {
        TRY(consult_cell(plan, history, access, predecessors));
        access->cell = count++ ? NULL : history;
    }
    if (access->view) {
        access->view->cell = access->cell;
        access->view->cell_stamp = access->cell ? regions_stamp(access->cell) : 0;
    }
    return DAGR_OK;
}

OUT_OF_LINE dagr_status histories_consult(const struct plan *plan, struct accesses *accesses,
                                          struct ref_array *predecessors)
{
    /* In three passes, since each changes what the next looks at, for every access to the array. */
    struct access *first = accesses->items, *end = first + accesses->count;
    for (struct access *access = first; access < end; access++)
        TRY(relieve_histories(plan, access->array));
    for (struct access *access = first; access < end; access++)
        if (access->box && !histories_recall(access))
            TRY(cut_histories(access->array, access->box));
    for (struct access *access = first; access < end; access++) {
        TRY(consult_cells(plan, access, predecessors));
        access->found = predecessors->count;
    }
    return DAGR_OK;
}

OUT_OF_LINE void histories_record(const struct accesses *accesses, struct task_ref task)
{
    const struct access *first = accesses->items, *end = first + accesses->count;
    for (const struct access *access = first; access < end; access++) {
        struct walk walk;
        if (access->cell)
            history_record(access->cell, access->mode, task);
        else
            REGIONS_FOR_EACH (struct history, cell, &walk, access->array->histories,
                              access_box(access))
                history_record(cell, access->mode, task);
    }
    for (const struct access *access = first; access < end; access++) {
        if (!access->cell && access->mode & ACCESS_EXCLUSIVE) {
            regions_tidy(access->array->histories, access_box(access));
            note_division(access->array);
        }
    }
}

static bool history_ends_with(const struct history *history, struct task_ref task)
{
    return history->writer.id == task.id && !history->readers.count;
}

bool histories_end_with(const struct array *array, struct task_ref task)
{
    if (array->undivided)
        return history_ends_with(array->undivided, task);
    struct walk walk;
    REGIONS_FOR_EACH (struct history, history, &walk, array->histories, &array->histories->bounds)
        if (!history_ends_with(history, task))
            return false;
    return true;
}

void histories_free(struct array *array)
{
    history_cell.destroy(&array->first_history);
    regions_destroy(array->histories);
}
