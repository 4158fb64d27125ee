/* The tables of how long things took: count, total, median and 99th percentile. */
#ifndef DAGR_TOOL_DURATIONS_H
#define DAGR_TOOL_DURATIONS_H

#include "report/path.h"
#include "report/rows.h"

json_t *time_kernels(const struct process *process, const struct path *path);

/* A tag's row counts the tasks of the tags inside it too. */
json_t *time_tags(const struct process *process, const struct path *path);

json_t *time_itt_tasks(const struct process *process);
json_t *time_waits(const struct process *process);

#endif
