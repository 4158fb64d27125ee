/* Which elements of a buffer are invalid, and why. */
#ifndef DAGR_GRAPH_INVALID_H
#define DAGR_GRAPH_INVALID_H

#include "graph/task.h"

/* Makes the region invalid, where it is not already, or valid if `failure` is NULL. */
void region_set_failure(struct graph *graph, const struct region *region, struct failure *failure);

/* A reference to what made some of the region invalid, or NULL. */
struct failure *region_failure(struct graph *graph, const struct region *region);

/* Reports that, if there is any. */
dagr_status region_check(struct graph *graph, const struct region *region);

bool region_is_all_invalid(struct graph *graph, const struct region *region);

#endif
