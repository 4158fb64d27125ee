/* What a task knows of its arguments. */
#ifndef DAGR_GRAPH_CONTENTS_H
#define DAGR_GRAPH_CONTENTS_H

#include "base/box.h"
#include "base/list.h"
#include "base/sync.h"
#include "trace/label.h"

/* The part of a buffer that an argument names. */
struct region {
    struct contents *contents;
    struct box box;
    const dagr_reducer *reducer; /* with ACCESS_REDUCES */
};

/* A buffer, as its tasks see it while they run. */
struct contents {
    /* Constant. */
    struct region whole;
    const char *name;
    size_t rank, element_size;
    size_t pitch[DAGR_MAX_RANK]; /* on the host; 0 beyond the rank */
    struct label label;

    /* Under the graph's lock on failures: what made it invalid, as a whole or part by part. */
    struct failure *failure;
    struct regions *failures;
    size_t invalid_items;

    struct link claims;        /* see claims.h */
    struct spinlock fold_lock; /* see reduce.h */
};

enum access_mode {
    ACCESS_READ = 1,      /* needs the old contents */
    ACCESS_WRITE = 2,     /* changes the contents */
    ACCESS_EXCLUSIVE = 4, /* is ordered as a writer */
    ACCESS_SHARED = 8,    /* but not against its like: it commutes or reduces */
    ACCESS_REDUCES = 16,
    ACCESS_AT_HOME = 32, /* in the device memory that the buffer wraps */
    ACCESS_DATA = ACCESS_READ | ACCESS_WRITE,
};

enum binding_kind { BINDING_VALUE, BINDING_BUFFER, BINDING_POINTER, BINDING_PITCH };

/* One argument. */
struct binding {
    const struct region *region; /* of a buffer */
    uint32_t size;               /* as a device kernel's parameter; 0 if it is not one */
    uint16_t
        index; /* a buffer's among the task's accesses; or that of the argument a pitch is of */
    uint8_t kind, mode;
};

/* On the host, where a reducing argument is a private copy with no gaps. */
static inline size_t binding_pitch(const struct binding *binding, size_t dimension)
{
    const struct region *region = binding->region;
    if (!(binding->mode & ACCESS_REDUCES))
        return region->contents->pitch[dimension];
    size_t pitch[DAGR_MAX_RANK];
    box_pack(&region->box, region->contents->rank, pitch);
    return pitch[dimension];
}

#endif
