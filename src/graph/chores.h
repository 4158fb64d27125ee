/* Tasks that Dagr makes for itself while it plans a user's: transfers, allocations and joins. Each
 * stands on its own, so one that is made need not be undone if the user's task is then refused. */
#ifndef DAGR_GRAPH_CHORES_H
#define DAGR_GRAPH_CHORES_H

#include "graph/ledger.h"
#include "graph/observe.h"

/* A task whose `chore` points to `size` bytes for the caller to fill in, before chore_start. */
dagr_status chore_create(struct ledger *ledger, struct executor *executor, size_t size,
                         struct task **task);

/* Undoes that for want of memory, and returns the error. */
dagr_status chore_drop(struct ledger *ledger, struct task *task);

/* On failure the task is gone. A transfer follows the producer of its data first. */
dagr_status chore_start(struct ledger *ledger, struct task *task, struct portrait portrait,
                        const struct task_ref *follows, size_t count, struct task_ref *ref);

/* Something that is pending until all of these have finished. With up to two of them, it cannot
 * fail if the ledger has a slot reserved. In a trace it stands for the finished ones too. */
dagr_status chore_join(struct ledger *ledger, const struct task_ref *tasks, size_t count,
                       struct task_ref *ref);

#endif
