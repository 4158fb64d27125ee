/* Waiting for tasks. */
#ifndef DAGR_API_WAIT_H
#define DAGR_API_WAIT_H

#include "api/runtime.h"

/* Refuses a wait from a kernel, or on a handle of that generation after fork. */
dagr_status wait_is_allowed(unsigned generation);

/* For a task just enqueued with REQUEST_AWAITED: until it finishes, or reaches the stage. */
void wait_for_own_task(dagr_runtime *runtime, struct task_ref task, uint64_t stage, bool helps);

/* Until no task is pending. The thread must hold none. */
void wait_for_everything(dagr_runtime *runtime);

#endif
