/* Heap memory in the shapes that the library needs. All of it is freed with free(). */
#ifndef DAGR_BASE_ALLOC_H
#define DAGR_BASE_ALLOC_H

#include "base/compiler.h"
#include "base/tuning.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* `alignment` is a power of two. */
static inline size_t align_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline void *align_pointer(void *pointer, size_t alignment)
{
    return (char *)pointer + (-(uintptr_t)pointer & (alignment - 1));
}

/* Zeroed, and on cache lines of its own. */
static inline void *alloc_lines(size_t size)
{
    size = align_up(size, CACHE_LINE);
    void *memory = aligned_alloc(CACHE_LINE, size);
    return memory ? memset(memory, 0, size) : NULL;
}

/* Returns the array with room for at least `needed` items, or NULL with the array untouched. */
static inline void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t larger = MAX(needed, 2 * *capacity);
    items = reallocarray(items, larger, item_size);
    if (items)
        *capacity = larger;
    return items;
}

#endif
