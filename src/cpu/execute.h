/* What a seated thread does. */
#ifndef DAGR_CPU_EXECUTE_H
#define DAGR_CPU_EXECUTE_H

#include "cpu/pool.h"

/* Runs *next or, if that is NULL, any work that it can find. Leaves in *next a successor to run
 * straight afterwards, or NULL. Returns false if there was nothing to do. */
bool execute_next(struct seat *seat, struct task **next);

/* Runs all of a task that has just been submitted. */
void execute_in_place(struct seat *seat, struct task *task);

#endif
