/* Surviving fork and exit. */
#ifndef DAGR_BASE_PROCESS_H
#define DAGR_BASE_PROCESS_H

#include "base/error.h"

/* Higher in a forked child than in its parent. Every handle remembers the one it was made in. */
extern unsigned process_generation;

static inline dagr_status process_check_owner(unsigned generation)
{
    if (UNLIKELY(generation != process_generation))
        return FAIL(DAGR_ERROR_FORKED, "this handle was made before fork, in the parent process");
    return DAGR_OK;
}

/* A driver tears itself down in exit handlers, and crashes if it is in use meanwhile. So every
 * driver call is made between these two, and exit shuts the door first. */
dagr_status process_enter_driver(void);
void process_leave_driver(void);

/* Call after a driver may have registered exit handlers: later handlers run first. */
void process_guard_exit(void);

bool process_is_exiting(void);

/* PoCL compiles on its own threads, with statics that exit destroys before any handler of Dagr's
 * can run. So work that may compile lies between these two, and the main thread waits for it as the
 * very first thing in exit. From then on `begin` returns false, until something waits for a task.
 */
bool process_begin_compiling(void);
void process_end_compiling(void);
void process_resume_compiling(void);

#endif
