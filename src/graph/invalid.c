#include "graph/invalid.h"

#include "base/error.h"
#include "base/regions.h"

static bool copy_failure(void *to, const void *from)
{
    *(struct failure **)to = failure_retain(*(struct failure *const *)from);
    return true;
}

static void destroy_failure(void *cell)
{
    failure_release(*(struct failure **)cell);
}

static bool failures_equal(const void *a, const void *b)
{
    return *(struct failure *const *)a == *(struct failure *const *)b;
}

static const struct cell_type failure_cell = {sizeof(struct failure *), copy_failure,
                                              destroy_failure, failures_equal};

static void set_cell(struct contents *contents, struct failure **cell, const struct box *box,
                     struct failure *failure)
{
    if (failure && !*cell) {
        *cell = failure_retain(failure->origin);
        contents->invalid_items += box_items(box);
    } else if (!failure && *cell) {
        failure_release(*cell);
        *cell = NULL;
        contents->invalid_items -= box_items(box);
    }
}

/* Returns false if out of memory. */
static bool divide_failures(struct contents *contents, const struct box *box)
{
    if (!contents->failures) {
        contents->failures = regions_create(&failure_cell, contents->rank, &contents->whole.box);
        if (!contents->failures)
            return false;
        *(struct failure **)regions_collapse(contents->failures) = contents->failure;
        contents->failure = NULL;
    }
    return regions_cut(contents->failures, box);
}

static void set_box(struct contents *contents, const struct box *box, struct failure *failure)
{
    /* With no memory to be exact, err towards invalid. */
    bool whole = box_equals(box, &contents->whole.box);
    if (!whole && !divide_failures(contents, box)) {
        if (!failure)
            return;
        box = &contents->whole.box;
    }
    if (!contents->failures) {
        set_cell(contents, &contents->failure, box, failure);
        return;
    }
    struct walk walk;
    REGIONS_FOR_EACH (struct failure *, cell, &walk, contents->failures, box)
        set_cell(contents, cell, &walk.box, failure);
    regions_tidy(contents->failures, box);
    if (!contents->invalid_items) {
        regions_destroy(contents->failures);
        contents->failures = NULL;
    }
}

/* What made some of the box invalid, or NULL; and whether any of it is valid. */
static struct failure *find_failure(const struct contents *contents, const struct box *box,
                                    bool *some_valid)
{
    struct failure *failure = contents->failure;
    *some_valid = !failure && !contents->failures;
    if (contents->failures) {
        struct walk walk;
        REGIONS_FOR_EACH (struct failure *, cell, &walk, contents->failures, box) {
            failure = failure ? failure : *cell;
            *some_valid |= !*cell;
        }
    }
    return failure;
}

void region_set_failure(struct graph *graph, const struct region *region, struct failure *failure)
{
    if (!failure && !LOAD_RELAXED(&graph->invalid_buffers))
        return;
    struct contents *contents = region->contents;
    spinlock_lock(&graph->failure_lock);
    bool was_invalid = contents->invalid_items, some_valid;
    bool some_invalid = find_failure(contents, &region->box, &some_valid);
    if (failure ? some_valid : some_invalid)
        set_box(contents, &region->box, failure);
    if (was_invalid != (contents->invalid_items != 0))
        graph->invalid_buffers += was_invalid ? -1 : 1;
    spinlock_unlock(&graph->failure_lock);
}

/* find_failure, with the lock, giving a reference. */
static struct failure *survey(struct graph *graph, const struct region *region, bool *some_valid)
{
    *some_valid = true;
    if (!LOAD_RELAXED(&graph->invalid_buffers))
        return NULL;
    spinlock_lock(&graph->failure_lock);
    struct failure *failure =
        failure_retain(find_failure(region->contents, &region->box, some_valid));
    spinlock_unlock(&graph->failure_lock);
    return failure;
}

struct failure *region_failure(struct graph *graph, const struct region *region)
{
    bool some_valid;
    return survey(graph, region, &some_valid);
}

bool region_is_all_invalid(struct graph *graph, const struct region *region)
{
    bool some_valid;
    failure_release(survey(graph, region, &some_valid));
    return !some_valid;
}

dagr_status region_check(struct graph *graph, const struct region *region)
{
    struct failure *failure = region_failure(graph, region);
    if (!failure)
        return DAGR_OK;
    dagr_status status = failure_report(failure);
    failure_release(failure);
    return FAIL(status, "buffer '%s' is invalid: %s", region->contents->name, dagr_last_error());
}
