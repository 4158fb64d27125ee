/* A runtime, a queue on the chosen device, and the kernels. */
#ifndef CHOLESKY_ENGINE_H
#define CHOLESKY_ENGINE_H

#include "kernels.h"

struct engine {
    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_device_info device;
    dagr_kernel *kernel[KERNEL_COUNT];
};

/* A NULL device is DAGR_DEVICE, or else the best one that there are kernels for. Stop the engine
 * whether or not this succeeds. */
bool engine_start(struct engine *engine, const char *device);
bool engine_stop(struct engine *engine);

const char *kernel_name(enum kernel kernel);

/* An order that takes the device a second or so, and a tile that keeps it busy. */
size_t engine_default_order(const struct engine *engine);
size_t engine_default_tile(const struct engine *engine, size_t order);

#endif
