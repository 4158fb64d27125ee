/* Finding waits that can never end.
 *
 * A thread *holds* a task that cannot finish until the thread moves on: a mapping that it has made,
 * or the host task that it is running. It must not wait for anything behind one, or
 * behind what is held by a thread that is waiting for such a thing. */
#ifndef DAGR_GRAPH_HOLDS_H
#define DAGR_GRAPH_HOLDS_H

#include "base/list.h"
#include "graph/task.h"

#include <pthread.h>

/* A mapping. */
struct hold {
    struct link link;
    struct task *task;
    const char *buffer_name;
    uint64_t thread;     /* its owner's serial, or 0 once detached */
    uint64_t granted_at; /* if it is observed */
};

/* A thread that may hold something, while it waits. */
struct waiter {
    struct link link;
    uint64_t thread;
    struct task *host_task;
    struct task_ref target;
};

struct holds {
    atomic_size_t count; /* mappings made and not completely ended */
    pthread_mutex_t lock;
    struct link list, waiters;
};

void holds_init(struct holds *holds);

/* Gives the mapping to this thread. */
void holds_add(struct holds *holds, struct hold *hold);
void holds_detach(struct holds *holds, struct hold *hold);

/* Finishes the mapping's task. */
void holds_end(struct holds *holds, struct hold *hold, struct graph *graph);

/* Refuses if this thread holds one of `targets`, or something that one of them waits for. With no
 * `targets`, refuses if it holds a mapping at all. */
dagr_status holds_check(struct holds *holds, const struct task_ref *targets, size_t count);

/* Call around a wait. `target` is no task if the wait has a time limit. The first returns false,
 * and the second is then left out, if this thread can be holding nothing. */
bool holds_begin_wait(struct holds *holds, struct waiter *waiter, struct task_ref target);
void holds_end_wait(struct holds *holds, struct waiter *waiter);

/* Waits until no thread is still inside holds_end. */
void holds_destroy(struct holds *holds);

#endif
