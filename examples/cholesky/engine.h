/* A runtime, a queue on the chosen devices, and the kernels. */
#ifndef CHOLESKY_ENGINE_H
#define CHOLESKY_ENGINE_H

#include "kernels.h"

struct engine {
    dagr_runtime *runtime;
    dagr_queue *queue;
    const char *devices;     /* the queue's device string */
    dagr_device_info device; /* the one of them that should do most of the work */
    uint64_t room;           /* the bytes that it can hold */
    dagr_kernel *kernel[KERNEL_COUNT];
};

/* NULL means DAGR_DEVICE, or else the best device that there are kernels for. Stop the engine
 * whether or not this succeeds. */
bool engine_start(struct engine *engine, const char *devices);
bool engine_stop(struct engine *engine);

/* Limits what each CUDA device holds; 0 lifts the limit. On the CPU, which works in place,
 * only the order of the tasks changes. */
bool engine_set_budget(struct engine *engine, uint64_t bytes);

const char *kernel_name(enum kernel kernel);

/* An order that takes the device a second or so, and a tile that keeps it busy. */
size_t engine_default_order(const struct engine *engine);
size_t engine_default_tile(const struct engine *engine, size_t order);

#endif
