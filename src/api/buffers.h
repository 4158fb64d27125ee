/* Creating and destroying buffers. */
#ifndef DAGR_API_BUFFERS_H
#define DAGR_API_BUFFERS_H

#include "api/runtime.h"

/* The host task that ends dagr_buffer_release. */
int buffer_finish_release(const dagr_chunk *chunk);

/* Starts the write-back of every buffer. No task may be pending. */
dagr_status buffers_write_all_back(dagr_runtime *runtime);

/* No task may be pending. */
void buffers_free_all(dagr_runtime *runtime);

#endif
