/* The little of CUDA that the tests call themselves. It is loaded at run time, so that they build
 * without the toolkit. */
#ifndef TESTS_CUDA_H
#define TESTS_CUDA_H

#include <stddef.h>
#include <stdint.h>

void cuda_fill(void *stream, void *device_words, uint32_t value, size_t count);

void cuda_copy(void *stream, void *to, const void *from, size_t bytes);
void cuda_finish(void *stream);

/* Makes a stream in the context of another, and leaves that context current until it is destroyed.
 */
void *cuda_create_stream_beside(void *stream);
void cuda_destroy_stream(void *stream);

/* Later work on the stream waits for the function to return. */
void cuda_call_on_stream(void *stream, void (*function)(void *), void *data);

/* Machine code for the device under test, which lasts until the test ends. */
const void *cuda_compile_cubin(const char *source, size_t *size);

#endif
