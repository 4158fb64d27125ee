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
    if (anyone_observes())
        observe_task(*task);
    (*task)->chore = task_store(*task, size, alignof(void *));
    return (*task)->chore ? DAGR_OK : chore_drop(ledger, *task);
}

static uint64_t cause_of_chore(struct writer *writer, const struct portrait *portrait, size_t index)
{
    if (portrait->kind == KIND_JOIN)
        return CAUSE_JOIN;
    return portrait->name && !index ? cause_in(writer, CAUSE_TRANSFER, portrait->name)
                                    : CAUSE_MEMORY;
}

/* In several parts if need be, since this may not fail. */
OUT_OF_LINE static void observe_chore(struct task *task, const struct portrait *portrait,
                                      const struct task_ref *follows, size_t count)
{
    if (task->fence && trace_is_on())
        task->flags |= TASK_TIMED;
    size_t next = 0;
    do {
        struct writer *writer = writer_get();
        struct dependency part[TRACE_EDGES_PER_RECORD];
        size_t length = 0;
        for (; next < count && length < COUNT_OF(part); next++)
            if (writer && follows[next].id)
                part[length++] =
                    (struct dependency){follows[next].id, cause_of_chore(writer, portrait, next)};
        observe_submit(task, portrait, part, length);
    } while (next < count);
}

dagr_status chore_start(struct ledger *ledger, struct task *task, struct portrait portrait,
                        const struct task_ref *follows, size_t count, struct task_ref *ref)
{
    struct edge *edges = task_store(task, count * sizeof *edges, alignof(struct edge));
    if (!edges)
        return chore_drop(ledger, task);
    struct task_ref entered = ledger_enter(ledger, task);
    portrait.queue = &ledger->label;
    if (task_is_observed(task))
        observe_chore(task, &portrait, follows, count);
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
        bool counts = trace_is_on() ? tasks[i].id : task_is_pending(tasks[i]);
        if (!counts || tasks[i].id == only.id)
            continue;
        if (only.id) {
            struct task *join;
            TRY(chore_create(ledger, NULL, 0, &join));
            return chore_start(ledger, join, (struct portrait){.kind = KIND_JOIN}, tasks, count,
                               ref);
        }
        only = tasks[i];
    }
    *ref = only;
    return DAGR_OK;
}
