/* A runtime: the graph, the executors, and the objects that it will free. */
#ifndef DAGR_API_RUNTIME_H
#define DAGR_API_RUNTIME_H

#include "base/process.h"
#include "base/spans.h"
#include "cpu/host.h"
#include "cpu/pool.h"
#include "device/device.h"
#include "memory/array.h"

enum builtin {
    BUILTIN_COPY,
    BUILTIN_FILL,
    BUILTIN_MEMCPY,
    BUILTIN_PREFETCH,
    BUILTIN_UPDATE_HOST,
    BUILTIN_RELEASE,
    BUILTIN_COUNT,
};

struct dagr_runtime {
    struct graph graph;
    struct pool pool;
    struct host_lane host;
    struct holds holds;
    struct memory memory;

    /* Constant. */
    unsigned generation;
    uint64_t serial;
    uint64_t default_budget; /* 0 to go by what is free */
    bool pins_memory;
    dagr_queue *own_queue; /* for mappings and write-backs */
    dagr_kernel *builtins[BUILTIN_COUNT];
    struct label cpu_label;

    pthread_mutex_t devices_lock; /* for adding; the list only grows */
    _Atomic(struct device *) devices;

    pthread_mutex_t queues_lock; /* taken before a queue's own */
    struct link queues;
    struct link abandoned_queues; /* destroyed, with tasks pending */
    struct territory *vacant_territories;

    struct spinlock objects_lock; /* taken last */
    struct link kernels, buffers;
    struct span *writable_memory, *constant_memory; /* that buffers wrap */
    struct span *allocations;                       /* from dagr_alloc */

    struct link link;       /* in the process's list */
    atomic_size_t visitors; /* threads waiting for its events */
};

/* Opens the device if this is its first use. The CPU gives NULL. */
dagr_status runtime_device(dagr_runtime *runtime, const struct device_entry *entry,
                           struct device **device);

/* Likewise, for the first device of a device string. */
dagr_status runtime_find_device(dagr_runtime *runtime, const char *selector,
                                struct device **device);

/* Returns to the drivers what the devices' pools hold idle: all of it, or what is beyond their
 * share. */
void runtime_trim_pools(dagr_runtime *runtime, bool completely);

/* Whether any kernel or copy is running or ready, anywhere. */
bool runtime_is_computing(const dagr_runtime *runtime);

/* The runtime of an event that is not complete, kept alive until runtime_end_visit; or NULL. */
dagr_runtime *runtime_visit(const dagr_event *event);
void runtime_end_visit(dagr_runtime *runtime);

#endif
