/* Work to put on a native task's stream or the test's own, on the device under test. */
#ifndef TESTS_STREAM_H
#define TESTS_STREAM_H

#include <dagr/dagr.h>

/* A stream that Dagr did not make, for the thread that asks. Destroying it waits for its work. */
void *make_own_stream(void);
void destroy_own_stream(void *stream);

/* Between raw pointers to the device's memory. */
void stream_copy(void *stream, void *to, const void *from, size_t bytes);
void stream_finish(void *stream);

/* Sets the first count words of one of the task's buffers. */
void stream_fill(void *stream, void *buffer, uint32_t value, size_t count);

/* Work that lasts for as long as the test likes. */
struct stall;

struct stall *make_stall(void);
void stream_stall(void *stream, struct stall *self);

/* A native task that puts the stall on its stream. */
dagr_kernel *make_staller(const char *name, struct stall *self);

/* Waits until the stall is on a stream, and gives that stream. */
void *stream_of(struct stall *self);

/* Waits until the stream has done all that precedes the stall. */
void await_stall(struct stall *self);

void end_stall(struct stall *self);

/* OpenCL only: ends the stall as a fault in a kernel would. */
void fail_stall(struct stall *self);

#endif
