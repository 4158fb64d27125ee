#include "api/shape.h"

#include "base/error.h"

dagr_status shape_extents(const dagr_shape *shape, size_t extent[DAGR_MAX_RANK])
{
    if (shape->rank > DAGR_MAX_RANK)
        return FAIL(DAGR_ERROR_LIMIT, "has %zu dimensions, and the limit is %d", shape->rank,
                    DAGR_MAX_RANK);
    for (size_t d = shape->rank; d < COUNT_OF(shape->extent); d++)
        if (shape->extent[d])
            return FAIL(DAGR_ERROR_INVALID, "has an extent beyond its rank of %zu: use DAGR_SHAPE",
                        shape->rank);
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        extent[d] = d < shape->rank ? shape->extent[d] : 1;
    return DAGR_OK;
}

dagr_status shape_measure(const dagr_shape *shape, size_t extent[DAGR_MAX_RANK], size_t *items)
{
    TRY(shape_extents(shape, extent));
    bool too_large = false;
    *items = 1;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        too_large |= __builtin_mul_overflow(*items, extent[d], items) || *items > PTRDIFF_MAX;
    if (too_large)
        return FAIL(DAGR_ERROR_LIMIT, "is too large: %zu x %zu x %zu is 2^63 or more", extent[0],
                    extent[1], extent[2]);
    return DAGR_OK;
}

static dagr_status measure_group(const dagr_shape *group, struct grid *grid)
{
    TRY(shape_extents(group, grid->group));
    if (!group->rank) {
        memset(grid->group, 0, sizeof grid->group);
        return DAGR_OK;
    }
    if (group->rank != grid->rank)
        return FAIL(DAGR_ERROR_INVALID, "has %zu dimensions, but the range has %zu", group->rank,
                    grid->rank);
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        if (!grid->group[d] || grid->extent[d] % grid->group[d])
            return FAIL(DAGR_ERROR_INVALID,
                        "is %zu in dimension %zu, which does not divide the range's %zu",
                        grid->group[d], d, grid->extent[d]);
    return DAGR_OK;
}

OUT_OF_LINE dagr_status shape_grid(const dagr_task *desc, const char *kernel_name,
                                   struct grid *grid)
{
    grid->rank = desc->range.rank;
    dagr_status status = shape_measure(&desc->range, grid->extent, &grid->items);
    if (status)
        return FAIL(status, "kernel '%s': the range %s", kernel_name, dagr_last_error());
    status = measure_group(&desc->group, grid);
    if (status)
        return FAIL(status, "kernel '%s': the group %s", kernel_name, dagr_last_error());
    return DAGR_OK;
}
