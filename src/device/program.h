/* A kernel built for one device, and the checks that a launch of it must pass at submit. */
#ifndef DAGR_DEVICE_PROGRAM_H
#define DAGR_DEVICE_PROGRAM_H

#include "device/context.h"

struct program {
    struct context *context;
    struct program *next; /* of the same kernel */

    /* The device thread's. */
    size_t quick_items; /* ranges up to this are quicker than QUICK_LAUNCH */
    unsigned launches_until_sample;
    uint64_t shapes_run[32]; /* hashes of recent grids */

    void *module, *function;
    size_t max_group_items;
    size_t required_group[DAGR_MAX_RANK];
    size_t parameter_count;
    struct parameter parameters[];
};

dagr_status program_build(struct context *context, const dagr_kernel_desc *desc,
                          struct program **program);
void program_destroy(struct program *program);

/* Checks the grid against the device's limits, and picks a group if the driver will not. */
dagr_status program_fit_grid(const struct program *program, const char *name, struct grid *grid);

dagr_status program_check_args(const struct program *program, const struct task *task);

/* Notes a launch, and returns whether the driver may compile the kernel again for its shape. */
bool program_is_new_shape(struct program *program, const struct grid *grid);

dagr_status program_launch(const struct program *program, void *stream, const struct task *task);

#endif
