#include "stage.h"

#include <stdio.h>
#include <stdlib.h>

dagr_runtime *runtime;

void check(dagr_status status)
{
    if (status != DAGR_OK) {
        fprintf(stderr, "%s\n", dagr_last_error());
        exit(EXIT_FAILURE);
    }
}

void spin_for(uint64_t ns)
{
    for (uint64_t end = clock_now() + ns; clock_now() < end;)
        continue;
}

int do_nothing(const dagr_chunk *chunk)
{
    (void)chunk;
    return 0;
}

int spin(const dagr_chunk *chunk)
{
    spin_for(*(const uint64_t *)chunk->arg[0] * (chunk->end[0] - chunk->begin[0]));
    return 0;
}

dagr_queue *make_queue(dagr_queue_desc desc)
{
    dagr_queue *queue;
    check(dagr_queue_create(runtime, &desc, &queue));
    return queue;
}

dagr_kernel *make_kernel(dagr_kernel_desc desc)
{
    dagr_kernel *kernel;
    check(dagr_kernel_create(runtime, &desc, &kernel));
    return kernel;
}

dagr_kernel *make_portable(const char *name, dagr_function *function)
{
    return make_kernel((dagr_kernel_desc){
        .name = name, .cpu = function, .cuda_native = function, .opencl_native = function});
}

dagr_buffer *make_buffer(const char *name, size_t bytes)
{
    dagr_buffer *buffer;
    const dagr_buffer_desc desc = {.name = name, .element_size = 1, .shape = DAGR_SHAPE(bytes)};
    check(dagr_buffer_create(runtime, &desc, &buffer));
    return buffer;
}
