/* A kernel: its code for each kind of device, and what has been built from that. */
#ifndef DAGR_API_KERNELS_H
#define DAGR_API_KERNELS_H

#include "api/runtime.h"

struct dagr_kernel {
    struct kernel core;
    dagr_runtime *runtime;
    unsigned generation;
    uint16_t task_flags;   /* for each of its tasks */
    uint64_t serial;       /* never given to another kernel */
    dagr_kernel_desc desc; /* pointing into `copies` */

    pthread_mutex_t build_lock; /* for adding; the list only grows */
    _Atomic(struct program *) programs;

    struct link link; /* under the runtime's lock on its objects */
    alignas(max_align_t) char copies[];
};

/* Makes a kernel that the runtime does not list. */
dagr_status kernel_create(dagr_runtime *runtime, const dagr_kernel_desc *desc,
                          dagr_kernel **kernel);

/* Sets the launch's program or native function, building the kernel if need be. */
dagr_status kernel_prepare_launch(dagr_kernel *kernel, struct device *device,
                                  struct launch *launch);

/* Refuses a device that the kernel has no code for. */
dagr_status kernel_check_code(const dagr_kernel *kernel, const struct device_entry *entry);

bool kernel_has_code(const dagr_kernel *kernel, const struct device_entry *entry);

/* For the kernels that the user has not destroyed: first the destructors, which may use any of
 * them, and later the rest of dagr_kernel_destroy. */
void kernels_run_destructors(dagr_runtime *runtime);
void kernels_free_all(dagr_runtime *runtime);

#endif
