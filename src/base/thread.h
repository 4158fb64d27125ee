/* Dagr's own threads, and what it knows about any thread. */
#ifndef DAGR_BASE_THREAD_H
#define DAGR_BASE_THREAD_H

#include "base/compiler.h"

#include <dagr/dagr.h>
#include <pthread.h>

enum thread_role {
    ROLE_CALLER, /* outside any task: may wait, and may run kernels */
    ROLE_KERNEL, /* running kernels or native tasks: may do neither */
    ROLE_HOST,   /* running host tasks: may wait */
};

struct this_thread {
    enum thread_role role;
    struct seat *seat;      /* the CPU seat that it occupies, or NULL */
    struct task *host_task; /* the host task that it is running, or NULL */
    struct holds *holds;    /* of that task's runtime */
    uintptr_t stack_low, stack_high;
    uint64_t serial;
};

extern THREAD_LOCAL struct this_thread this_thread;

/* Starts a thread that leaves the program's asynchronous signals to the program's threads. */
dagr_status thread_start(pthread_t *thread, const char *name, void *(*main)(void *),
                         void *argument);

/* Unlike a pthread_t, never given to another thread. */
uint64_t thread_serial(void);

void thread_find_stack(void);

/* False on a stack of unknown size, such as a coroutine's. */
static inline bool thread_has_stack(size_t size)
{
    if (UNLIKELY(!this_thread.stack_high))
        thread_find_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here <= this_thread.stack_high && here >= this_thread.stack_low + size;
}

#endif
