/* A buffer: its history of accesses, and the memories that hold its contents. */
#ifndef DAGR_MEMORY_BUFFER_H
#define DAGR_MEMORY_BUFFER_H

#include "base/list.h"
#include "base/spans.h"
#include "graph/history.h"
#include "graph/territory.h"

/* A copy of the contents in one memory. It describes the state after every task submitted so far,
 * not the present. */
struct replica {
    bool valid;
    struct task_ref arrival; /* the transfer that makes it so */
};

struct device_replica {
    struct replica state;
    struct device *device;
    struct block *block;
    struct device_replica *next;
};

struct dagr_buffer {
    location location;

    /* Under the lock of the territory that it lies in. */
    bool all_zero; /* owned by the runtime, and never written */
    struct history history;
    struct device_replica *on_devices;
    struct replica on_host;

    /* Constant. */
    dagr_runtime *runtime;
    void *host;
    size_t size; /* in bytes; 0 for a token */
    bool constant;
    dagr_shape shape;
    size_t element_size;
    void *allocation; /* behind `host`, if the runtime owns that */
    unsigned generation;

    struct contents contents;

    /* Under the runtime's lock on its objects. */
    struct link link;
    struct span span;

    dagr_release_callback *on_release;
    void *release_data;
    char name[];
};

/* All that one task does to one buffer. */
struct access {
    dagr_buffer *buffer;
    unsigned mode;
};

#endif
