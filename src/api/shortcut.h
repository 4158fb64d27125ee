/* The short way through submit, for a quick kernel whose arguments are plain and idle. It makes the
 * same task as enqueue would, in one pass, and leaves everything else to that: errors too. */
#ifndef DAGR_API_SHORTCUT_H
#define DAGR_API_SHORTCUT_H

#include "api/kernels.h"
#include "api/queue.h"

/* Runs the task in place, or returns false having changed nothing. It has no event and no range. */
bool shortcut_run(dagr_queue *queue, const dagr_task *desc);

#endif
