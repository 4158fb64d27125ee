/* An open device's driver context: getting into it, and losing it. */
#ifndef DAGR_DEVICE_CONTEXT_H
#define DAGR_DEVICE_CONTEXT_H

#include "device/backend.h"

struct context {
    /* Constant. */
    const struct device_entry *entry;
    const struct backend *backend;
    void *handle;
    struct graph *graph;
    struct label label;

    /* Each set once. `fault` is the driver's word; `verdict` adds the kernels that may be to blame.
     */
    _Atomic(struct failure *) fault, verdict;

    /* For dagr_stats. */
    alignas(CACHE_LINE) _Atomic uint64_t commands;
    _Atomic uint64_t allocations, bytes_uploaded, bytes_downloaded, bytes_from_peers, bytes_within;
    _Atomic uint64_t largest_nudge;
};

/* The context must be zeroed. Close it even if this fails. */
dagr_status context_open(struct context *context, const struct device_entry *entry,
                         struct graph *graph);
void context_close(struct context *context);

/* Fails only while the process is exiting. A lost context can be entered, to clean up. */
dagr_status context_enter(struct context *context);
void context_leave(struct context *context);

/* Gives the context up, for the reason in dagr_last_error(). */
void context_lose(struct context *context);

/* Why the context was lost, or NULL. It lasts as long as the context. */
static inline struct failure *context_loss(const struct context *context)
{
    struct failure *verdict = context->verdict;
    return verdict ? verdict : context->fault;
}

#endif
