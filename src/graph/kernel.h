/* What a task knows of its kernel. */
#ifndef DAGR_GRAPH_KERNEL_H
#define DAGR_GRAPH_KERNEL_H

#include "graph/cost.h"
#include "trace/label.h"

#include <dagr/dagr.h>
#include <stdalign.h>

struct kernel {
    /* Constant. */
    const char *name;
    dagr_function *on_host; /* .cpu or .host */
    void *user_data;
    size_t min_chunk;
    void (*dispose)(struct kernel *kernel);

    struct cost cost; /* of on_host */
    struct label label;

    /* One for the user's handle, and one for each task slot that names it. */
    alignas(CACHE_LINE) atomic_size_t references;
};

static inline void kernel_retain(struct kernel *kernel)
{
    if (kernel)
        atomic_fetch_add(&kernel->references, 1);
}

static inline void kernel_release(struct kernel *kernel)
{
    if (kernel && atomic_fetch_sub(&kernel->references, 1) == 1)
        kernel->dispose(kernel);
}

#endif
