#include "graph/chores.h"

dagr_status chore_drop(struct ledger *ledger, struct task *task)
{
    task_abandon(task);
    ledger_give_back(ledger, task);
    return OUT_OF_MEMORY();
}

dagr_status chore_create(struct ledger *ledger, struct executor *executor, size_t size,
                         struct task **task)
{
    TRY(ledger_reserve(ledger, 1));
    *task = ledger_take(ledger, NULL);
    (*task)->executor = executor;
    (*task)->flags = executor ? TASK_CHORE : TASK_CHORE | TASK_HOLLOW;
    (*task)->chore = task_store(*task, size, alignof(void *));
    return (*task)->chore ? DAGR_OK : chore_drop(ledger, *task);
}

dagr_status chore_start(struct ledger *ledger, struct task *task, const struct task_ref *follows,
                        size_t count, struct task_ref *ref)
{
    struct edge *edges = task_store(task, count * sizeof *edges, alignof(struct edge));
    if (!edges)
        return chore_drop(ledger, task);
    struct task_ref entered = ledger_enter(ledger, task);
    if (task_start(task, task_link(task, follows, count, edges)))
        task_post(ledger->graph, task);
    *ref = entered; /* which may be one of `follows` */
    return DAGR_OK;
}

dagr_status chore_join(struct ledger *ledger, const struct task_ref *tasks, size_t count,
                       struct task_ref *ref)
{
    struct task_ref only = {0};
    for (size_t i = 0; i < count; i++) {
        if (!task_is_pending(tasks[i]) || tasks[i].id == only.id)
            continue;
        if (only.id) {
            struct task *join;
            TRY(chore_create(ledger, NULL, 0, &join));
            return chore_start(ledger, join, tasks, count, ref);
        }
        only = tasks[i];
    }
    *ref = only;
    return DAGR_OK;
}
