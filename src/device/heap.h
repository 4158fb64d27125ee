/* A pool of device memory. Drivers take up to milliseconds to allocate, and freeing may wait for
 * the whole device, so freed blocks are kept by size for the next buffer. */
#ifndef DAGR_DEVICE_HEAP_H
#define DAGR_DEVICE_HEAP_H

#include "device/context.h"

/* Sizes are rounded up to one of this many steps between powers of two. */
enum { HEAP_STEP_BITS = 4, HEAP_CLASSES = 64 << HEAP_STEP_BITS };

struct block {
    void *memory;
    size_t size, size_class;
    struct block *next;
};

/* Zero, with `context` set, is empty. */
struct heap {
    struct context *context;
    struct spinlock lock;
    size_t free_bytes;
    struct block *free_blocks[HEAP_CLASSES];
};

dagr_status heap_allocate(struct heap *heap, size_t size, struct block **block);

/* No work on the device may still be using the block. */
void heap_free(struct heap *heap, struct block *block);

/* Returns the free blocks to the driver. */
void heap_trim(struct heap *heap);

#endif
