/* Waiting for tasks. */
#ifndef DAGR_API_WAIT_H
#define DAGR_API_WAIT_H

#include "api/runtime.h"

/* Refuses a wait from a kernel, or on a handle of that generation after fork. */
dagr_status wait_is_allowed(unsigned generation);

/* Until no task is pending. The thread must hold none. */
void wait_for_everything(dagr_runtime *runtime);

#endif
