/* A device's thread. It issues ready tasks to the streams, and finishes those that have landed.
 *
 * With one thread in charge the streams need no lock, a driver call that blocks never holds up a
 * submit, and submitting overlaps with launching. */
#ifndef DAGR_DEVICE_ISSUER_H
#define DAGR_DEVICE_ISSUER_H

#include "device/streams.h"
#include "graph/levels.h"

#include <pthread.h>

struct issuer {
    /* Constant. */
    struct executor executor;
    struct context *context;
    pthread_t thread;
    bool has_thread;

    /* Written by any thread. */
    alignas(CACHE_LINE) atomic_uint doorbell;
    struct spinlock inbox_lock;
    struct task_list inbox;
    atomic_bool stopping;

    /* Written by its own. */
    alignas(CACHE_LINE) atomic_bool busy;
    bool holds_exit; /* see process_begin_compiling */
    struct levels ready;
    struct streams streams;
};

/* The issuer must be zeroed, but for its streams. */
dagr_status issuer_start(struct issuer *issuer, struct context *context);

/* Every task must have finished. */
void issuer_stop(struct issuer *issuer);

#endif
