/* Ready tasks. The owner takes the newest, whose data is warm; thieves take the oldest, in batches.
 *
 * It has a lock, which costs the owner what a lock-free deque's fence would, and lets a thief take
 * many tasks for the price of one. */
#ifndef DAGR_CPU_DEQUE_H
#define DAGR_CPU_DEQUE_H

#include "graph/task.h"

/* Zero is empty. */
struct deque {
    alignas(CACHE_LINE) struct spinlock lock;
    atomic_bool has_tasks; /* sequentially consistent when set: see pool_notify */
    size_t oldest, count;
    struct task_list overflow; /* newer than the ring's tasks, so that pushing cannot fail */
    struct task *ring[DEQUE_CAPACITY];
};

void deque_push(struct deque *deque, struct task *const *tasks, size_t count);

/* The newest task, or NULL. */
struct task *deque_pop(struct deque *deque);

/* Takes the oldest 1/`parts` of the tasks, rounded up, but no more than `most`. Returns how many,
 * with the oldest last. */
size_t deque_steal(struct deque *deque, size_t parts, struct task **tasks, size_t most);

#endif
