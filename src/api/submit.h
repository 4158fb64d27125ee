/* Submitting a kernel. */
#ifndef DAGR_API_SUBMIT_H
#define DAGR_API_SUBMIT_H

#include "api/enqueue.h"

/* Completes a request that has only its `desc`, whose kernel is the runtime's, and perhaps options
 * and flags; and enqueues it for one of the queue's devices, or with NULL for the CPU. */
dagr_status submit_to(dagr_queue *queue, struct device *device, struct request *request,
                      dagr_event **event);

#endif
