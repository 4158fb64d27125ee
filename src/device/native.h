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

dagr_status native_fill_memory(const struct backend *backend, void *stream,
                               struct device_address to, size_t size, const void *pattern,
                               size_t pattern_size);

/* Built-in tasks. Their ranges count bytes and patterns. */
enum { COPY_TO, COPY_FROM };
enum { FILL_TO, FILL_PATTERN, FILL_PATTERN_SIZE };
int native_copy(const dagr_chunk *chunk);
int native_fill(const dagr_chunk *chunk);

#endif
