#include "graph/claims.h"

#include "base/error.h"

struct claim {
    struct link link; /* among those held on its contents */
    const struct region *region;
    struct task_list waiting;
};

/* It is stored in its task. */
struct claims {
    struct spinlock *lock; /* the graph's, for all claims */
    bool held;
    size_t count;
    struct claim items[];
};

static bool needs_claim(const struct task *task, const struct binding *binding)
{
    return binding->mode & ACCESS_SHARED &&
           !(binding->mode & (task->fence ? ACCESS_DATA : ACCESS_REDUCES));
}

dagr_status claims_attach(struct graph *graph, struct task *task)
{
    const struct binding *bindings = task_bindings(task);
    size_t count = 0;
    for (size_t i = 0; i < task->arg_count; i++)
        count += needs_claim(task, &bindings[i]);
    if (!count)
        return DAGR_OK;
    struct claims *claims =
        task_store(task, sizeof *claims + count * sizeof *claims->items, alignof(struct claims));
    if (!claims)
        return OUT_OF_MEMORY();
    *claims = (struct claims){.lock = &graph->claims_lock};
    for (size_t i = 0; i < task->arg_count; i++)
        if (needs_claim(task, &bindings[i]))
            claims->items[claims->count++] = (struct claim){.region = bindings[i].region};
    task->claims = claims;
    return DAGR_OK;
}

static bool take_or_wait(struct task *task)
{
    struct claims *claims = task->claims;
    for (size_t i = 0; i < claims->count; i++) {
        const struct region *wanted = claims->items[i].region;
        LIST_FOR_EACH (at, &wanted->contents->claims) {
            struct claim *held = CONTAINER_OF(at, struct claim, link);
            if (box_overlaps(&held->region->box, &wanted->box)) {
                task_list_append(&held->waiting, task);
                return false;
            }
        }
    }
    for (size_t i = 0; i < claims->count; i++)
        list_append(&claims->items[i].region->contents->claims, &claims->items[i].link);
    claims->held = true;
    return true;
}

OUT_OF_LINE bool claims_acquire_slowly(struct task *task)
{
    struct spinlock *lock = task->claims->lock;
    spinlock_lock(lock);
    bool held = task->claims->held || take_or_wait(task);
    spinlock_unlock(lock);
    return held;
}

/* Whatever waited for `old` would wait for a claim that covers it, and need not be asked. */
static void bequeath(struct claim *old, struct claims *heir)
{
    for (struct claim *claim = heir->items; claim < heir->items + heir->count; claim++)
        if (claim->region->contents == old->region->contents &&
            box_contains(&claim->region->box, &old->region->box))
            task_list_splice(&claim->waiting, &old->waiting);
}

void claims_release(struct claims *claims)
{
    if (!claims->held)
        return;
    struct task_list granted = {0};
    spinlock_lock(claims->lock);
    for (size_t i = 0; i < claims->count; i++)
        list_remove(&claims->items[i].link);
    for (struct claim *claim = claims->items; claim < claims->items + claims->count; claim++) {
        for (struct task *task; (task = task_list_pop(&claim->waiting));) {
            if (take_or_wait(task)) {
                task_list_append(&granted, task);
                bequeath(claim, task->claims);
            }
        }
    }
    spinlock_unlock(claims->lock);
    for (struct task *task; (task = task_list_pop(&granted));)
        task->executor->post(task->executor, task);
}
