#ifndef DAGR_TOOL_SETTLE_H
#define DAGR_TOOL_SETTLE_H

#include "read/recording.h"

/* Works out what the records leave implied. Afterwards every edge and every share is of a task that
 * the trace holds, and every span has an end. */
void settle_process(struct process *process);

#endif
