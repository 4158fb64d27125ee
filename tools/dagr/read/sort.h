/* Ordering by time what is mostly in order already, as each thread's records are. */
#ifndef DAGR_TOOL_SORT_H
#define DAGR_TOOL_SORT_H

#include <glib.h>
#include <stddef.h>

/* As a comparison function returns it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Stably sorts indices into `items` by the uint64_t at that offset in each. It takes time in
 * proportion to their number, times the logarithm of the number of sorted runs among them. */
void sort_indices(GArray *indices, GArray *items, size_t time_offset);

#endif
