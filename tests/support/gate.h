/* A gate is a host task that blocks until the test opens it. */
#ifndef TESTS_GATE_H
#define TESTS_GATE_H

#include "support/system.h"

#include <dagr/dagr.h>

struct gate {
    dagr_kernel *kernel;
    dagr_event *event; /* of the task that shut_gate submitted */
    latch entered;     /* how many of its tasks have started */
    latch opened;
};

/* A gate with no task yet. Submit its kernel as often as needed; all open together. */
struct gate *make_gate(void);

/* Submits a gate that updates the buffer, or touches nothing if that is NULL. */
struct gate *shut_gate(dagr_queue *queue, dagr_buffer *buffer);

/* Submits a gate that makes that access. */
struct gate *shut_gate_on(dagr_queue *queue, dagr_arg access);

void open_gate(struct gate *self);

/* Opens the gate from a host task after a delay, for a test whose own thread is about to block. */
void open_gate_soon(struct gate *self);

#endif
