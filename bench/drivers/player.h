/* Plays a workload on Dagr's CPU device, with default settings and one wrapped buffer a cell. */
#ifndef BENCH_PLAYER_H
#define BENCH_PLAYER_H

#include <dagr/dagr.h>

#include "workload.h"

struct player {
    const struct workload *workload;
    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_kernel *kernel;
    dagr_buffer **buffers; /* by cell */
};

struct player player_create(struct workload *workload, int threads);
void player_destroy(struct player *player);

/* Between these two calls the cells are Dagr's, and only tasks may touch them. */
void player_wrap_cells(const struct player *player);
void player_unwrap_cells(const struct player *player);

/* Submits every task, and waits only if the workload asks for a wait after each. */
void player_submit(const struct player *player);

#endif
