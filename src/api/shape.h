/* Checking users' shapes. */
#ifndef DAGR_API_SHAPE_H
#define DAGR_API_SHAPE_H

#include "graph/task.h"

/* These set `extent`, with 1 for missing dimensions, and the second their product too. The message
 * of an error says what is wrong, and the caller adds whose shape it was. */
dagr_status shape_extents(const dagr_shape *shape, size_t extent[DAGR_MAX_RANK]);
dagr_status shape_measure(const dagr_shape *shape, size_t extent[DAGR_MAX_RANK], size_t *items);

/* The task's range and group. */
dagr_status shape_grid(const dagr_task *desc, const char *kernel_name, struct grid *grid);

#endif
