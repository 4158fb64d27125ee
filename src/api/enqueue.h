/* Putting a task into the graph. Every kind of task comes through here. */
#ifndef DAGR_API_ENQUEUE_H
#define DAGR_API_ENQUEUE_H

#include "api/queue.h"
#include "memory/array.h"

enum request_option {
    REQUEST_ORDERS_ONLY = 1, /* touches no data */
    REQUEST_LEADS = 2,       /* the queue's later tasks follow it */
    REQUEST_FOLLOWS_ALL = 4, /* it follows the queue's earlier tasks */
    REQUEST_AWAITED = 8,     /* the caller will wait for it, so refuse it if that could never end */
    REQUEST_MAY_RUN_HERE = 16, /* quick enough to run in place */
    REQUEST_SAMPLED = 32,      /* timed for Dagr's own use, whether or not the user may see that */
    REQUEST_AT_HOME = 64,      /* uses the device memory that its buffers wrap */
    REQUEST_NO_FETCH = 128,    /* and finds there whatever it reads */
};

struct request {
    const dagr_task *desc;       /* for its arguments, events and profiling */
    struct kernel *kernel;       /* NULL for a barrier, or a task that cannot fail */
    struct executor *executor;   /* NULL if it runs no code */
    struct device *place;        /* where it needs its data; NULL for the host */
    const struct grid *grid;     /* or NULL */
    const struct launch *launch; /* if it runs code on that device */
    const struct access *access; /* one that no argument names, whose validity is not checked */
    unsigned task_flags, options;

    struct task_ref task; /* the result */
};

extern const dagr_task no_arguments;

dagr_status enqueue(dagr_queue *queue, struct request *request, dagr_event **event);

#endif
