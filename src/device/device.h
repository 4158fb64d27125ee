/* A CUDA or OpenCL device that a runtime has opened. */
#ifndef DAGR_DEVICE_DEVICE_H
#define DAGR_DEVICE_DEVICE_H

#include "device/heap.h"
#include "device/issuer.h"
#include "device/transfer.h"

struct device {
    struct context context;
    struct device *next; /* of the same runtime */
    struct heap heap;
    struct link pieces, unwanted_pieces; /* what occupies the heap, least recently used first */
    size_t short_searches;               /* for a victim, before the next long one */
    struct transfer_lane transfers[DIRECTIONS];
    struct issuer issuer;
};

dagr_status device_open(const struct device_entry *entry, struct graph *graph,
                        struct device **device);

/* Whether any kernel or copy is running or ready there. */
bool device_is_busy(const struct device *device);

void device_add_stats(const struct device *device, dagr_stats *stats);

/* Ends its threads. Every task must have finished. */
void device_stop(struct device *device);

/* Its programs must have been destroyed, and its blocks freed. */
void device_close(struct device *device);

#endif
