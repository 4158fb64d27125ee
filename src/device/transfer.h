/* Moving data to, from and within a device.
 *
 * A driver's copy from or to ordinary memory blocks the thread that asks for it. So each direction
 * has a thread and a stream of its own, and copies overlap kernels and each other. What stays
 * within the device goes on its compute streams, so that the host is not involved. */
#ifndef DAGR_DEVICE_TRANSFER_H
#define DAGR_DEVICE_TRANSFER_H

#include "cpu/lane.h"
#include "device/heap.h"
#include "device/pinning.h"
#include "device/staging.h"

enum direction { INWARD, OUTWARD, DIRECTIONS };

/* It is stored in its task. */
struct transfer {
    struct region region;
    struct movement movement;      /* whose device sites get their memory when it runs, from: */
    const struct block *to, *from; /* NULL for the host */
    struct context *source;        /* of `from` */
    bool zeros;                    /* in place of a source */
    struct pinning *pinning;
};

struct transfer_lane {
    struct lane lane;
    struct context *context;
    void *stream;
    struct staging staging;
    size_t staging_threads;
};

void transfer_lane_init(struct transfer_lane *lane, struct context *context,
                        enum direction direction);

/* For a transfer within a device. An error means that the context is lost. */
dagr_status transfer_send(struct context *context, void *stream, struct task *task);

#endif
