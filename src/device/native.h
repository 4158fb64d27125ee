/* Native tasks: C functions that put work on a stream themselves. */
#ifndef DAGR_DEVICE_NATIVE_H
#define DAGR_DEVICE_NATIVE_H

#include "device/context.h"
#include "graph/call.h"

/* What native tasks keep for one stream. Zero is empty. */
struct native_store {
    struct stream_state *states;
    struct scratch scratch;
};

/* Fails the task if the function does. */
void native_run(struct context *context, void *stream, struct native_store *store,
                struct task *task, dagr_function *function);

/* `has_driver` is false once it is too late to call the states' destructors. */
void native_store_destroy(struct native_store *store, bool has_driver);

/* The driver of a native task's device. */
const struct backend *native_backend(const dagr_chunk *chunk);

/* What a native function returns after a call of that driver. */
int native_result(const dagr_chunk *chunk, dagr_status status);

#endif
