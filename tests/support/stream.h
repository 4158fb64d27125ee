/* Work for a native task to put on its stream, on the device under test. */
#ifndef TESTS_STREAM_H
#define TESTS_STREAM_H

#include <stddef.h>
#include <stdint.h>

/* Sets the first count words of one of the task's buffers. */
void stream_fill(void *stream, void *buffer, uint32_t value, size_t count);

/* Work that lasts for as long as the test likes. */
struct stall;

struct stall *make_stall(void);
void stream_stall(void *stream, struct stall *self);

/* Waits until the stall is on a stream, and gives that stream. */
void *stream_of(struct stall *self);

/* Waits until the stream has done all that precedes the stall. */
void await_stall(struct stall *self);

void end_stall(struct stall *self);

/* OpenCL only: ends the stall as a fault in a kernel would. */
void fail_stall(struct stall *self);

#endif
