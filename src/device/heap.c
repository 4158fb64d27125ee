#include "device/heap.h"

#include "graph/chores.h"

enum { SMALLEST_BLOCK = 256 };

/* Frees some blocks, and allocates another in their place. It is stored in its task. */
struct exchange {
    struct link old_blocks;
    struct block *block;
    size_t size;
};

static size_t classify(size_t size, size_t *rounded)
{
    size = MAX(size, SMALLEST_BLOCK);
    int step_shift = 63 - __builtin_clzll(size) - HEAP_STEP_BITS;
    size_t steps = ((size - 1) >> step_shift) + 1;
    *rounded = steps << step_shift;
    return ((size_t)step_shift << HEAP_STEP_BITS) + steps;
}

static struct block *oldest_free(struct heap *heap)
{
    return CONTAINER_OF(heap->free_blocks.next, struct block, by_age);
}

static struct block *take_free(struct heap *heap, struct block *block)
{
    list_remove(&block->by_age);
    list_remove(&block->in_class);
    heap->free_bytes -= block->charge;
    heap->held -= block->charge;
    return block;
}

void heap_free(struct heap *heap, struct block *block, struct task_ref idle_after)
{
    block->idle_after = idle_after;
    list_append(&heap->free_blocks, &block->by_age);
    list_append(&heap->classes[block->failed ? 0 : block->size_class], &block->in_class);
    heap->free_bytes += block->charge;
}

/* ---- The driver ---- */

static dagr_status ask_driver(struct context *context, size_t size, void **memory)
{
    TRY(context_enter(context));
    context->allocations++;
    dagr_status status = context->backend->allocate(context->handle, size, memory);
    context_leave(context);
    return status;
}

void heap_shed(struct heap *heap, uint64_t kept, struct link *shed)
{
    list_init(shed);
    while (heap->free_bytes > kept && !task_is_pending(oldest_free(heap)->idle_after))
        list_append(shed, &take_free(heap, oldest_free(heap))->by_age);
}

void heap_return(struct heap *heap, struct link *shed)
{
    for (struct link *link; (link = list_pop(shed));) {
        struct block *block = CONTAINER_OF(link, struct block, by_age);
        if (block->memory && !context_enter(heap->context)) {
            heap->context->backend->free(block->memory);
            context_leave(heap->context);
        }
        free(block);
    }
}

static void run_exchange(struct lane *lane, struct task *task)
{
    struct heap *heap = CONTAINER_OF(lane, struct heap, lane);
    struct exchange *exchange = task->chore;
    heap_return(heap, &exchange->old_blocks);
    void *memory = NULL;
    exchange->block->failed = ask_driver(heap->context, exchange->size, &memory) != DAGR_OK;
    exchange->block->memory = exchange->block->failed ? NULL : memory;
}

void heap_init(struct heap *heap, struct context *context)
{
    heap->context = context;
    lane_init(&heap->lane, context->graph, "dagr-memory", run_exchange, 1);
    list_init(&heap->free_blocks);
    for (size_t i = 0; i < HEAP_CLASSES; i++)
        list_init(&heap->classes[i]);
}

/* ---- Allocating ---- */

/* Something that follows the oldest free blocks that add up to `wanted`. */
static dagr_status follow_oldest(struct heap *heap, uint64_t wanted, struct ledger *ledger,
                                 struct task_ref *idle)
{
    struct task_ref pair[2] = {0};
    for (struct link *at = heap->free_blocks.next; wanted; at = at->next) {
        const struct block *block = CONTAINER_OF(at, struct block, by_age);
        pair[1] = block->idle_after;
        TRY(chore_join(ledger, pair, 2, &pair[0]));
        wanted -= MIN(wanted, block->charge);
    }
    *idle = pair[0];
    return DAGR_OK;
}

/* What is freed beyond `wanted` is room that later blocks can have only after the exchange too. */
static dagr_status plan_exchange(struct heap *heap, struct block *block, size_t size,
                                 uint64_t wanted, struct ledger *ledger)
{
    struct task_ref idle;
    struct task *task;
    TRY(lane_prepare(&heap->lane));
    TRY(follow_oldest(heap, wanted, ledger, &idle));
    struct block *change = calloc(1, sizeof *change);
    dagr_status status =
        change ? chore_create(ledger, &heap->lane.executor, sizeof(struct exchange), &task)
               : OUT_OF_MEMORY();
    if (status) {
        free(change);
        return status;
    }
    struct exchange *exchange = task->chore;
    *exchange = (struct exchange){.block = block, .size = size};
    list_init(&exchange->old_blocks);
    while (change->charge < wanted) {
        struct block *old = take_free(heap, oldest_free(heap));
        change->charge += old->charge;
        list_append(&exchange->old_blocks, &old->by_age);
    }
    struct portrait portrait = {
        .kind = KIND_ALLOCATION, .device = &heap->context->label, .amount = size};
    chore_start(ledger, task, portrait, &idle, 1,
                &block->idle_after); /* its one edge fits in the slot */

    change->charge -= wanted;
    heap->held += change->charge;
    if (change->charge)
        heap_free(heap, change, block->idle_after);
    else
        free(change);
    return DAGR_OK;
}

/* The oldest free block of the class, unless it is busy and there is room for a new one. */
static struct block *reuse_block(struct heap *heap, size_t size_class, size_t size,
                                 uint64_t ceiling)
{
    if (list_is_empty(&heap->classes[size_class]))
        return NULL;
    struct block *block = CONTAINER_OF(heap->classes[size_class].next, struct block, in_class);
    bool has_room = heap->held + size <= ceiling;
    if (block->failed || (has_room && task_is_pending(block->idle_after)) ||
        heap->held - block->charge + size > ceiling)
        return NULL;
    return take_free(heap, block);
}

static dagr_status create_block(struct heap *heap, size_t size, size_t rounded, uint64_t *ceiling,
                                struct ledger *ledger, struct block *block, bool *made)
{
    if (heap->held + size <= *ceiling) {
        dagr_status status = ask_driver(heap->context, rounded, &block->memory);
        *made = !status;
        if (status != DAGR_ERROR_NO_MEMORY)
            return status;
        block->memory = NULL;
        *ceiling = heap->held;
    }
    if (heap->held - heap->free_bytes + size > *ceiling)
        return DAGR_OK;
    TRY(plan_exchange(heap, block, rounded, heap->held + size - *ceiling, ledger));
    *made = true;
    return DAGR_OK;
}

dagr_status heap_allocate(struct heap *heap, size_t size, uint64_t *ceiling, struct ledger *ledger,
                          struct block **block)
{
    size_t rounded, size_class = classify(size, &rounded);
    *block = reuse_block(heap, size_class, size, *ceiling);
    if (!*block) {
        struct block *fresh = calloc(1, sizeof *fresh);
        if (!fresh)
            return OUT_OF_MEMORY();
        bool made = false;
        rounded = MIN(rounded, heap->context->entry->info.largest_buffer_bytes);
        dagr_status status = create_block(heap, size, rounded, ceiling, ledger, fresh, &made);
        if (!made) {
            free(fresh);
            return status;
        }
        *block = fresh;
    }
    (*block)->size_class = size_class;
    (*block)->charge = size;
    heap->held += size;
    return DAGR_OK;
}
