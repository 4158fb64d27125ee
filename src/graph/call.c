#include "graph/call.h"

#include "base/error.h"
#include "graph/validity.h"

/* A header, then `size` bytes. */
struct scratch_block {
    alignas(CACHE_LINE) struct scratch_block *older;
    size_t size;
};

static const struct call *call_of(const dagr_chunk *chunk)
{
    return CONTAINER_OF(chunk, struct call, chunk);
}

static void free_blocks(struct scratch_block *block)
{
    while (block) {
        struct scratch_block *older = block->older;
        free(block);
        block = older;
    }
}

OUT_OF_LINE void scratch_reset(struct scratch *scratch)
{
    free_blocks(scratch->blocks->older);
    scratch->blocks->older = NULL;
    scratch->used = 0;
}

void scratch_free(struct scratch *scratch)
{
    free_blocks(scratch->blocks);
    *scratch = (struct scratch){0};
}

void *dagr_scratch(const dagr_chunk *chunk, size_t size)
{
    if (!chunk || size > SIZE_MAX / 4)
        return NULL;
    size = align_up(MAX(size, 1), CACHE_LINE);
    struct scratch *scratch = call_of(chunk)->scratch;
    size_t capacity = scratch->blocks ? scratch->blocks->size : 0;
    if (!scratch->blocks || size > capacity - scratch->used) {
        /* Large enough for all that this call has asked for, so that the next fits in one block. */
        capacity = scratch->used ? 2 * capacity + size : size;
        struct scratch_block *block = aligned_alloc(CACHE_LINE, sizeof *block + capacity);
        if (!block)
            return NULL;
        *block = (struct scratch_block){scratch->blocks, capacity};
        *scratch = (struct scratch){block, 0};
    }
    void *memory = (char *)(scratch->blocks + 1) + scratch->used;
    scratch->used += size;
    return memory;
}

int dagr_fail(const dagr_chunk *chunk, const char *format, ...)
{
    if (!chunk || !format)
        return 1;
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format(format, arguments);
    va_end(arguments);
    const struct call *call = call_of(chunk);
    task_fail(call->graph, call->task, DAGR_ERROR_FAILED, NULL, "failed: %s", text ? text : format);
    free(text);
    return 1;
}

size_t dagr_chunk_pitch(const dagr_chunk *chunk, size_t arg, size_t dimension)
{
    if (!chunk || arg >= chunk->arg_count || dimension >= DAGR_MAX_RANK)
        return 0;
    const struct call *call = call_of(chunk);
    const struct binding *binding = &task_bindings(call->task)[arg];
    if (binding->kind != BINDING_BUFFER)
        return 0;
    return call->pitches ? call->pitches[arg][dimension] : binding_pitch(binding, dimension);
}
