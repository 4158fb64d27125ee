#include "support/stream.h"

#include "support/cuda.h"
#include "support/support.h"

#include <CL/cl.h>

#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)

struct stall {
    void *stream;
    latch enqueued;
    latch cuda_reached, cuda_ended;
    cl_event opencl_reached, opencl_ended, opencl_barrier;
};

static bool on_cuda(void)
{
    return test.device.backend == DAGR_BACKEND_CUDA;
}

static cl_context context_of(cl_command_queue queue)
{
    cl_context context;
    assert_cl(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
    return context;
}

static int note_stream(const dagr_chunk *chunk)
{
    *(void **)chunk->user_data = chunk->stream;
    return 0;
}

void *make_own_stream(void)
{
    void *dagrs = NULL;
    assert_ok(
        dagr_event_wait(SUBMIT(test.queue, .kernel = make_caller("spy", note_stream, &dagrs))));
    if (on_cuda())
        return cuda_create_stream_beside(dagrs);
    cl_device_id device;
    assert_cl(clGetCommandQueueInfo(dagrs, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
    cl_int status;
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(context_of(dagrs), device, NULL, &status);
    assert_cl(status);
    return queue;
}

void destroy_own_stream(void *stream)
{
    stream_finish(stream);
    if (on_cuda())
        cuda_destroy_stream(stream);
    else
        assert_cl(clReleaseCommandQueue(stream));
}

void stream_copy(void *stream, void *to, const void *from, size_t bytes)
{
    if (on_cuda())
        cuda_copy(stream, to, from, bytes);
    else
        assert_cl(clEnqueueSVMMemcpy(stream, CL_FALSE, to, from, bytes, 0, NULL, NULL));
}

void stream_finish(void *stream)
{
    if (on_cuda())
        cuda_finish(stream);
    else
        assert_cl(clFinish(stream));
}

void stream_fill(void *stream, void *buffer, uint32_t value, size_t count)
{
    if (on_cuda())
        cuda_fill(stream, buffer, value, count);
    else
        assert_cl(clEnqueueFillBuffer(stream, buffer, &value, sizeof value, 0, count * sizeof value,
                                      0, NULL, NULL));
}

struct stall *make_stall(void)
{
    struct stall *self = allocate(sizeof *self);
    *self = (struct stall){
        .enqueued = LATCH_INIT, .cuda_reached = LATCH_INIT, .cuda_ended = LATCH_INIT};
    return self;
}

static void block_cuda_stream(void *data)
{
    struct stall *self = data;
    latch_raise(&self->cuda_reached);
    latch_await(&self->cuda_ended, 1);
}

static void block_opencl_queue(cl_command_queue queue, struct stall *self)
{
    self->opencl_ended = clCreateUserEvent(context_of(queue), NULL);
    assert_cl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &self->opencl_reached));
    assert_cl(clFlush(queue));
    assert_cl(clEnqueueBarrierWithWaitList(queue, 1, &self->opencl_ended, &self->opencl_barrier));
}

void stream_stall(void *stream, struct stall *self)
{
    self->stream = stream;
    if (on_cuda())
        cuda_call_on_stream(stream, block_cuda_stream, self);
    else
        block_opencl_queue(stream, self);
    latch_raise(&self->enqueued);
}

static int just_stall(const dagr_chunk *chunk)
{
    stream_stall(chunk->stream, chunk->user_data);
    return 0;
}

dagr_kernel *make_staller(const char *name, struct stall *self)
{
    return make_caller(name, just_stall, self);
}

void *stream_of(struct stall *self)
{
    latch_await(&self->enqueued, 1);
    return self->stream;
}

void await_stall(struct stall *self)
{
    latch_await(&self->enqueued, 1);
    if (on_cuda())
        latch_await(&self->cuda_reached, 1);
    else
        assert_cl(clWaitForEvents(1, &self->opencl_reached));
}

static void end_opencl_stall(struct stall *self, cl_int status)
{
    latch_await(&self->enqueued, 1);
    assert_cl(clSetUserEventStatus(self->opencl_ended, status));
    assert_cl(clReleaseEvent(self->opencl_ended));
    assert_cl(clReleaseEvent(self->opencl_reached));
    assert_cl(clReleaseEvent(self->opencl_barrier));
}

void end_stall(struct stall *self)
{
    if (on_cuda())
        latch_raise(&self->cuda_ended);
    else
        end_opencl_stall(self, CL_COMPLETE);
}

void fail_stall(struct stall *self)
{
    end_opencl_stall(self, CL_OUT_OF_RESOURCES);
}
