/* Pinning a buffer's host memory, so that a driver can copy it without staging it. */
#ifndef DAGR_DEVICE_PINNING_H
#define DAGR_DEVICE_PINNING_H

#include "device/context.h"

/* It is all or nothing, because CUDA refuses a copy, a user's too, that spans two pinned ranges. */
struct pinning {
    void *memory;
    size_t size;                /* 0 if it is not to be pinned */
    _Atomic uint64_t bytes_due; /* to have been moved, counting transfers that have not run yet */
    atomic_bool tried;
    struct context *context; /* that pinned it, or NULL */
};

/* Call around each copy from or to the host, inside the context. The first pins the memory if that
 * has become worth it. */
void pinning_begin_copy(struct pinning *pinning, struct context *context);
void pinning_end_copy(void);

void pinning_undo(struct pinning *pinning);

#endif
