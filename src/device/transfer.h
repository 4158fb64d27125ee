/* Moving data between the host and a device.
 *
 * A driver's copy from or to ordinary memory blocks the thread that asks for it. So each direction
 * has a thread and a stream of its own, and copies overlap kernels and each other. */
#ifndef DAGR_DEVICE_TRANSFER_H
#define DAGR_DEVICE_TRANSFER_H

#include "cpu/lane.h"
#include "device/context.h"

enum direction { UPLOAD, DOWNLOAD, DIRECTIONS };

/* It is stored in its task. */
struct transfer {
    struct contents *contents;
    void *host; /* NULL to upload zeros */
    void *memory;
    size_t size;
};

struct transfer_lane {
    struct lane lane;
    struct context *context;
    enum direction direction;
    void *stream;
};

void transfer_lane_init(struct transfer_lane *lane, struct context *context,
                        enum direction direction);

#endif
