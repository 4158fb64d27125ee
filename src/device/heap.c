#include "device/heap.h"

#include "base/error.h"

enum { SMALLEST_BLOCK = 256 };

/* Rounds the size up to its class. */
static struct block describe_block(size_t size)
{
    size = MAX(size, SMALLEST_BLOCK);
    int step_shift = 63 - __builtin_clzll(size) - HEAP_STEP_BITS;
    size_t steps = ((size - 1) >> step_shift) + 1;
    return (struct block){.size = steps << step_shift,
                          .size_class = ((size_t)step_shift << HEAP_STEP_BITS) + steps};
}

static struct block *take_free_block(struct heap *heap, size_t size_class)
{
    spinlock_lock(&heap->lock);
    struct block *block = heap->free_blocks[size_class];
    if (block) {
        heap->free_blocks[size_class] = block->next;
        heap->free_bytes -= block->size;
    }
    spinlock_unlock(&heap->lock);
    return block;
}

static dagr_status ask_driver(struct context *context, struct block *block)
{
    TRY(context_enter(context));
    context->allocations++;
    dagr_status status = context->backend->allocate(context->handle, block->size, &block->memory);
    context_leave(context);
    return status;
}

static void return_to_driver(struct context *context, struct block *block)
{
    if (!context_enter(context)) {
        context->backend->free(block->memory);
        context_leave(context);
    }
    free(block);
}

dagr_status heap_allocate(struct heap *heap, size_t size, struct block **block)
{
    uint64_t largest = heap->context->entry->info.largest_buffer_bytes;
    if (size > largest)
        return FAIL(DAGR_ERROR_LIMIT, "the largest that it takes has %llu bytes",
                    (unsigned long long)largest);
    struct block wanted = describe_block(size);
    *block = take_free_block(heap, wanted.size_class);
    if (*block)
        return DAGR_OK;

    struct block *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return OUT_OF_MEMORY();
    *fresh = wanted;
    fresh->size = MIN(wanted.size, largest);
    dagr_status status = ask_driver(heap->context, fresh);
    if (status == DAGR_ERROR_NO_MEMORY) {
        heap_trim(heap);
        status = ask_driver(heap->context, fresh);
    }
    if (status)
        free(fresh);
    else
        *block = fresh;
    return status;
}

void heap_free(struct heap *heap, struct block *block)
{
    uint64_t most = heap->context->entry->info.memory_bytes / POOL_SHARE_DIVISOR;
    spinlock_lock(&heap->lock);
    bool kept = heap->free_bytes + block->size <= most;
    if (kept) {
        block->next = heap->free_blocks[block->size_class];
        heap->free_blocks[block->size_class] = block;
        heap->free_bytes += block->size;
    }
    spinlock_unlock(&heap->lock);
    if (!kept)
        return_to_driver(heap->context, block);
}

void heap_trim(struct heap *heap)
{
    for (size_t size_class = 0; size_class < HEAP_CLASSES; size_class++)
        for (struct block *block; (block = take_free_block(heap, size_class));)
            return_to_driver(heap->context, block);
}
