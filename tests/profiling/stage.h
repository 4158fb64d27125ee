/* What the traced programs share. Any error ends them. */
#ifndef TESTS_PROFILING_STAGE_H
#define TESTS_PROFILING_STAGE_H

#include "base/clock.h"

#include <dagr/dagr.h>

extern dagr_runtime *runtime;

void check(dagr_status status);
void spin_for(uint64_t ns);

/* Kernels. `spin` takes its nanoseconds as its first argument, and spends them on each item. */
int do_nothing(const dagr_chunk *chunk);
int spin(const dagr_chunk *chunk);

dagr_queue *make_queue(dagr_queue_desc desc);
dagr_kernel *make_kernel(dagr_kernel_desc desc);

/* It runs on every kind of device, and needs no build. */
dagr_kernel *make_portable(const char *name, dagr_function *function);
dagr_buffer *make_buffer(const char *name, size_t bytes);

#define SUBMIT(queue, ...) check(dagr_submit(queue, &(dagr_task){__VA_ARGS__}, NULL))
#define NS(duration) DAGR_VALUE((uint64_t)(duration))

/* Returns false if there is no program with a planted bottleneck of that name. */
bool play_planted(const char *name, const char *device);

#endif
