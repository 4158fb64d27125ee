#include "graph/claims.h"

#include "base/error.h"

struct claim {
    struct link link; /* among those held on its contents */
    const struct region *region;
    struct claims *owner;
};

/* It is stored in its task. */
struct claims {
    struct spinlock *lock; /* the graph's, for all claims */
    bool held;
    struct task_list waiting;
    size_t count;
    struct claim items[];
};

static bool needs_claim(const struct binding *binding, bool reductions_too)
{
    return binding->mode & ACCESS_SHARED && (reductions_too || !(binding->mode & ACCESS_REDUCES));
}

dagr_status claims_attach(struct graph *graph, struct task *task, bool reductions_too)
{
    const struct binding *bindings = task_bindings(task);
    size_t count = 0;
    for (size_t i = 0; i < task->arg_count; i++)
        count += needs_claim(&bindings[i], reductions_too);
    if (!count)
        return DAGR_OK;
    struct claims *claims =
        task_store(task, sizeof *claims + count * sizeof *claims->items, alignof(struct claims));
    if (!claims)
        return OUT_OF_MEMORY();
    *claims = (struct claims){.lock = &graph->claims_lock};
    for (size_t i = 0; i < task->arg_count; i++)
        if (needs_claim(&bindings[i], reductions_too))
            claims->items[claims->count++] =
                (struct claim){.region = bindings[i].region, .owner = claims};
    task->claims = claims;
    return DAGR_OK;
}

static bool take_or_wait(struct task *task)
{
    struct claims *claims = task->claims;
    for (size_t i = 0; i < claims->count; i++) {
        const struct region *wanted = claims->items[i].region;
        LIST_FOR_EACH (at, &wanted->contents->claims) {
            const struct claim *held = CONTAINER_OF(at, struct claim, link);
            if (box_overlaps(&held->region->box, &wanted->box)) {
                task_list_append(&held->owner->waiting, task);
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

static bool claims_cover(const struct claims *claims, const struct region *region)
{
    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].region->contents == region->contents &&
            box_contains(&claims->items[i].region->box, &region->box))
            return true;
    return false;
}

/* Whatever waited for `old` would wait for an heir that claims as much, and need not be asked. */
static void bequeath(struct claims *old, struct claims *heir)
{
    for (size_t i = 0; i < old->count; i++)
        if (!claims_cover(heir, old->items[i].region))
            return;
    task_list_splice(&heir->waiting, &old->waiting);
}

void claims_release(struct claims *claims)
{
    if (!claims->held)
        return;
    struct task_list granted = {0};
    spinlock_lock(claims->lock);
    for (size_t i = 0; i < claims->count; i++)
        list_remove(&claims->items[i].link);
    for (struct task *task; (task = task_list_pop(&claims->waiting));) {
        if (take_or_wait(task)) {
            task_list_append(&granted, task);
            bequeath(claims, task->claims);
        }
    }
    spinlock_unlock(claims->lock);
    for (struct task *task; (task = task_list_pop(&granted));)
        task->executor->post(task->executor, task);
}
