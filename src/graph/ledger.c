#include "graph/ledger.h"

enum { IDS_PER_BLOCK = 1024 };

/* A header, then SLOTS_PER_SLAB slots. */
struct slab {
    alignas(CACHE_LINE) struct slab *next;
};

static dagr_status add_slab(struct ledger *ledger)
{
    struct slab *slab = alloc_lines(sizeof *slab + SLOTS_PER_SLAB * TASK_SLOT_SIZE);
    if (!slab)
        return OUT_OF_MEMORY();
    for (size_t i = SLOTS_PER_SLAB; i--;)
        ledger_give_back(ledger, (struct task *)((char *)(slab + 1) + i * TASK_SLOT_SIZE));

    struct graph *graph = ledger->graph;
    spinlock_lock(&graph->slot_lock);
    slab->next = graph->slabs;
    graph->slabs = slab;
    spinlock_unlock(&graph->slot_lock);
    return DAGR_OK;
}

static void borrow_slots(struct ledger *ledger, size_t wanted)
{
    struct graph *graph = ledger->graph;
    spinlock_lock(&graph->slot_lock);
    while (ledger->free_count < wanted && graph->free_slots) {
        struct task *task = graph->free_slots;
        graph->free_slots = task->next;
        ledger_give_back(ledger, task);
    }
    spinlock_unlock(&graph->slot_lock);
}

/* Lets other queues have the free slots beyond `kept`. */
static void lend_slots(struct ledger *ledger, size_t kept)
{
    struct task_list spare = {0};
    while (ledger->free_count > kept)
        task_list_prepend(&spare, ledger_take(ledger, NULL));
    if (!spare.first)
        return;
    struct graph *graph = ledger->graph;
    spinlock_lock(&graph->slot_lock);
    spare.last->next = graph->free_slots;
    graph->free_slots = spare.first;
    spinlock_unlock(&graph->slot_lock);
}

OUT_OF_LINE dagr_status ledger_grow(struct ledger *ledger, size_t tasks)
{
    size_t needed = ledger->count + tasks + 1;
    if (needed > ledger->capacity) {
        struct task **grown = array_grow(ledger->tasks, &ledger->capacity, needed, sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY();
        ledger->tasks = grown;
    }
    if (ledger->free_count < tasks)
        borrow_slots(ledger, MAX(tasks, MIN(ledger->count, SLOTS_PER_SLAB)));
    while (ledger->free_count < tasks)
        TRY(add_slab(ledger));
    return DAGR_OK;
}

OUT_OF_LINE void ledger_renew_ids(struct ledger *ledger)
{
    static _Atomic uint64_t last_id; /* of the process, since a trace covers all its runtimes */
    ledger->last_id = atomic_fetch_add(&last_id, IDS_PER_BLOCK);
    ledger->id_limit = ledger->last_id + IDS_PER_BLOCK;
}

void ledger_sweep(struct ledger *ledger)
{
    enum { LOOK_AHEAD = 8 }; /* each slot was last written on another core */
    size_t kept = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        if (i + LOOK_AHEAD < ledger->count)
            __builtin_prefetch(ledger->tasks[i + LOOK_AHEAD]);
        struct task *task = ledger->tasks[i];
        if (task_state(task))
            ledger->tasks[kept++] = task;
        else
            ledger_give_back(ledger, task);
    }
    ledger->count = kept;
    lend_slots(ledger, MAX(kept, WINDOW_SIZE));
}

struct task_ref ledger_newest(struct ledger *ledger, uint64_t horizon)
{
    ledger_trim(ledger);
    for (size_t i = ledger->count; i--;) {
        struct task_ref ref = task_ref(ledger->tasks[i]);
        unsigned flags = ref.task->flags;
        if (flags & TASK_CHORE && flags & TASK_HOLLOW && horizon != UINT64_MAX)
            continue;
        if (ref.id && (ref.id <= horizon || flags & TASK_NESTED))
            return ref;
    }
    return (struct task_ref){0};
}

void ledger_destroy(struct ledger *ledger)
{
    ledger_trim(ledger);
    lend_slots(ledger, 0);
    free(ledger->tasks);
    failure_log_clear(&ledger->log);
}

void graph_destroy(struct graph *graph)
{
    while (graph->slabs) {
        struct slab *slab = graph->slabs;
        graph->slabs = slab->next;
        free(slab);
    }
}
