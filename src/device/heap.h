/* A device's memory: a budget, and a pool of blocks within it. The runtime's lock on memory guards
 * it.
 *
 * Like transfers, memory is planned at submission. A block can be given back while tasks are still
 * to use it, tagged with a task that follows them all; its next owner then follows that. Edges only
 * ever point back in submission order, so tasks cannot deadlock over memory or evict each other for
 * ever.
 *
 * Drivers take up to milliseconds to allocate, and freeing may wait for the whole device, so blocks
 * are reused by size where they can be. */
#ifndef DAGR_DEVICE_HEAP_H
#define DAGR_DEVICE_HEAP_H

#include "cpu/lane.h"
#include "device/context.h"
#include "graph/ledger.h"

/* Sizes are rounded up to one of this many steps between powers of two. */
enum { HEAP_STEP_BITS = 4, HEAP_CLASSES = 64 << HEAP_STEP_BITS };

struct block {
    /* Valid after `idle_after`. NULL then if the driver had none after all. */
    void *memory;
    struct task_ref idle_after;
    atomic_bool failed;

    /* The device thread's: where on the streams the last task to commute on it went. */
    size_t turn_stream;
    uint64_t turn_position;

    size_t charge;     /* against the budget: the size asked for */
    size_t size_class; /* 0 for a block that is only room in the budget */
    struct link by_age, in_class;
};

struct heap {
    struct context *context;
    struct lane lane; /* for exchanging blocks with the driver once they are idle */
    uint64_t budget, default_budget;
    uint64_t held, free_bytes; /* the charges of all blocks, and of the free ones */
    struct link free_blocks;
    struct link classes[HEAP_CLASSES];
};

void heap_init(struct heap *heap, struct context *context);

/* Sets *block to NULL if more must be given back first. `ceiling` starts as the budget, and is
 * lowered if the driver turns out to have less. */
dagr_status heap_allocate(struct heap *heap, size_t size, uint64_t *ceiling, struct ledger *ledger,
                          struct block **block);

void heap_free(struct heap *heap, struct block *block, struct task_ref idle_after);

/* Moves idle blocks to a list until at most `kept` bytes are free. Returning them to the driver may
 * take long, and needs no lock. */
void heap_shed(struct heap *heap, uint64_t kept, struct link *shed);
void heap_return(struct heap *heap, struct link *shed);

#endif
