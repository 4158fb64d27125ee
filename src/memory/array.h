/* An array is the storage behind a buffer and its views. */
#ifndef DAGR_MEMORY_ARRAY_H
#define DAGR_MEMORY_ARRAY_H

#include "base/strided.h"
#include "device/pinning.h"
#include "graph/history.h"
#include "graph/territory.h"

#include <pthread.h>

/* A handle on some of an array. */
struct dagr_buffer {
    /* Constant. */
    struct array *array;
    bool is_part; /* the box is less than the whole */
    bool is_empty_part;
    unsigned generation;
    size_t host_offset; /* in bytes */

    /* Under the lock of the array's territory: the one cell that the box was last found to be. */
    struct history *cell;
    uint64_t cell_stamp;

    struct box box; /* constant */

    struct link link; /* under the runtime's lock on its objects */
};

/* The first two cache lines, up to the start of `whole`, have all that a plain submit reads. */
struct array {
    /* Under the lock of the territory that it lies in. */
    alignas(CACHE_LINE) struct history first_history; /* used until it is first divided */
    struct history *undivided; /* the history of all of it; NULL while that is in several cells */
    _Atomic(struct replicas *) replicas; /* NULL until it is first used on a device */
    location location;

    char *host;                 /* constant */
    atomic_uchar unusual_modes; /* that an access cannot have without a closer look */
    atomic_bool released;       /* only its pending tasks may still submit more */
    bool ended;                 /* only views are left */
    bool constant, is_token, has_shape;
    dagr_buffer whole;

    struct regions *histories; /* under the territory's lock */
    dagr_runtime *runtime;
    struct contents contents;
    atomic_size_t handles; /* the buffer, until it has ended, and its views */

    /* Constant. */
    dagr_shape shape;
    void *allocation;    /* behind `host`, unless that is wrapped */
    struct site wrapped; /* the user's memory, if any */
    struct device *home; /* where that is, if not on the host */
    struct pinning pinning;

    struct span span; /* of `wrapped`, under the runtime's lock on its objects */
    dagr_release_callback *on_release;
    void *release_data;
    char name[];
};

/* What one task does to part of an array. */
struct access {
    struct array *array;
    const struct box *box; /* NULL for all of it */
    dagr_buffer *view;     /* whose box that is, if any */
    const void *kind;      /* with ACCESS_SHARED, what it commutes with */
    unsigned mode;

    /* Found while it is analysed. */
    struct history *cell; /* NULL if it covers several */
    struct piece *piece;  /* where it is on a device */
    size_t found;         /* how many predecessors the task had, with those of this access */
};

struct accesses {
    size_t count;
    struct access items[DAGR_MAX_ARGS + 1];
};

static inline const struct box *access_box(const struct access *access)
{
    return access->box ? access->box : &access->array->contents.whole.box;
}

/* What the arrays of one runtime share. */
struct memory {
    /* For all replicas and pieces, and the devices' heaps, since making room for one array disturbs
     * others. It is taken after a territory's, and only by tasks whose data has been on a device.
     */
    pthread_mutex_t lock;
    uint64_t last_plan;
    _Atomic uint64_t evictions, coarsenings;
};

/* One submission's planning. */
struct plan {
    struct memory *memory;
    struct ledger *ledger; /* where its chores go */
    uint64_t serial;
    size_t joins; /* the most that replicas_record will make */
};

#endif
