#include "support/support.h"

static int block_until_opened(const dagr_chunk *chunk)
{
    struct gate *self = chunk->user_data;
    latch_raise(&self->entered);
    latch_await(&self->opened, 1);
    return 0;
}

static int open_after_delay(const dagr_chunk *chunk)
{
    sleep_ns(GRACE_NS);
    open_gate(chunk->user_data);
    return 0;
}

struct gate *make_gate(void)
{
    struct gate *self = allocate(sizeof *self);
    self->entered = LATCH_INIT;
    self->opened = LATCH_INIT;
    self->kernel = KERNEL(.name = "gate", .host = block_until_opened, .user_data = self);
    return self;
}

struct gate *shut_gate_on(dagr_queue *queue, dagr_arg access)
{
    struct gate *self = make_gate();
    self->event =
        SUBMIT(queue, .kernel = self->kernel, .args = &access, .arg_count = access.object != NULL);
    return self;
}

struct gate *shut_gate(dagr_queue *queue, dagr_buffer *buffer)
{
    return shut_gate_on(queue, dagr_update(buffer));
}

void open_gate(struct gate *self)
{
    latch_raise(&self->opened);
}

void open_gate_soon(struct gate *self)
{
    POST(QUEUE(.device = "cpu"),
         .kernel = KERNEL(.name = "opener", .host = open_after_delay, .user_data = self));
}
