/* Copying between a device and host memory that is not pinned, through small buffers that are.
 *
 * A driver does the same on one thread, and is then limited by that thread's memcpy. Several are
 * two or three times faster, which makes pinning worth its cost only for memory that moves again.
 */
#ifndef DAGR_DEVICE_STAGING_H
#define DAGR_DEVICE_STAGING_H

#include "device/context.h"

/* Zero, with `context` set, has nothing allocated. One copy at a time can use it, inside the
 * context.
 */
struct staging {
    struct context *context;
    char *buffers;
    void *streams[STAGING_THREADS];
};

/* Returns when the copy is done. The calling thread is one of `threads`. */
dagr_status staging_copy(struct staging *staging, const struct movement *movement, size_t threads);

/* `has_driver` is false once it is too late to call that. */
void staging_destroy(struct staging *staging, bool has_driver);

#endif
