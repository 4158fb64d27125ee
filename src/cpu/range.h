/* Cutting a range into chunks, and sharing them among threads.
 *
 * The range is cut into tiles, numbered with dimension 0 fastest. Each thread starts on its own
 * share of the numbers, so a repeated loop finds its data in the same cache, and then helps with
 * the other shares. It takes a part of what is left each time: few calls, and a fine finish. */
#ifndef DAGR_CPU_RANGE_H
#define DAGR_CPU_RANGE_H

#include "base/list.h"
#include "graph/call.h"

struct share {
    alignas(CACHE_LINE) atomic_size_t next;
    size_t end;
};

struct tiling {
    const struct grid *grid;
    size_t parts[DAGR_MAX_RANK]; /* tiles along each dimension */
    size_t tiles;
};

/* A range that threads can join. It is stored in its task. */
struct range {
    struct link link; /* in the pool's list, until no tile is left to take */
    atomic_uint members;
    atomic_size_t joined;
    _Atomic uint64_t busy_time;

    /* Constant. */
    struct task *task;
    uint64_t started_at;
    struct tiling tiling;
    size_t share_count;
    struct share shares[];
};

/* A range with one member, or NULL if the task is better run by one thread. */
struct range *range_create(struct task *task, size_t threads);

/* Runs chunks until none is left to take. */
void range_work(struct range *range, struct call *call);

/* Runs a task with a group shape on this thread alone. */
void range_run_groups(struct call *call);

#endif
