/* The workloads, defined once for every runtime. Valid C11 and C++17.
 *
 * A workload is a stream of tasks over an array of cells. Each task writes one
 * cell and reads up to three others. Running the stream in order defines the
 * result; a runtime may reorder only as far as the access modes allow.
 */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"

#define PATTERN_NAMES "chain independent fanout stencil random cholesky roundtrip"

enum { MAX_ACCESSES = 4, MAX_WIDTH = 32768, CHOLESKY_TILES = 16 };
enum { MODE_R = 1, MODE_W = 2, MODE_RW = MODE_R | MODE_W };

struct cell {
    alignas(64) uint64_t value; /* a cache line each */
};

struct cell_access {
    uint16_t cell, mode;
};

struct task {
    uint32_t id;
    uint32_t count;                          /* accesses in use, on distinct cells */
    struct cell_access access[MAX_ACCESSES]; /* [0] is written, the rest are read */
};

struct workload {
    struct task *tasks;
    struct cell *cells;
    uint32_t ntasks, ncells;
    uint32_t iters; /* grain: rounds of dependent arithmetic per task */
    bool wait_each; /* the submitter waits after every task */
};

/* ---- Task body ---- */

static inline uint64_t mix(uint64_t hash)
{
    return (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9u;
}

/* New value of the written cell; in[k] is the current value of access k. */
static inline uint64_t task_value(const struct task *task, const uint64_t *in, uint32_t iters)
{
    uint64_t hash = task->id + 1;
    for (uint32_t k = 0; k < task->count; k++)
        if (task->access[k].mode & MODE_R)
            hash = mix(hash) + in[k];
    for (uint32_t i = 0; i < iters; i++)
        hash = mix(hash);
    return hash;
}

static inline void task_run(const struct task *task, struct cell *cells, uint32_t iters)
{
    uint64_t in[MAX_ACCESSES] = {0};
    for (uint32_t k = 0; k < task->count; k++)
        in[k] = cells[task->access[k].cell].value;
    cells[task->access[0].cell].value = task_value(task, in, iters);
}

/* ---- Patterns: each fills in task i of the stream ---- */

static inline void task_add(struct task *task, uint32_t cell, uint16_t mode)
{
    task->access[task->count].cell = (uint16_t)cell;
    task->access[task->count++].mode = mode;
}

/* One writer of cell 0, then 64 readers that each update their own cell. */
static inline void pattern_fanout(struct task *task)
{
    uint32_t own = task->id % 65;
    task_add(task, own, own ? MODE_RW : MODE_W);
    if (own)
        task_add(task, 0, MODE_R);
}

/* Double-buffered 1-D 3-point stencil without wrap-around (Task Bench's stencil_1d). */
static inline void pattern_stencil(struct task *task, uint32_t width)
{
    uint32_t x = task->id % width, step = task->id / width;
    uint32_t src = step % 2 * width, dst = width - src;
    task_add(task, dst + x, MODE_W);
    for (uint32_t n = x ? x - 1 : 0; n <= x + 1 && n < width; n++)
        task_add(task, src + n, MODE_R);
}

static inline size_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = mix(*seed + 1);
    return (size_t)((*seed >> 32) * limit >> 32);
}

/* Updates one of 256 cells from two others. */
static inline void pattern_random(struct task *task, uint64_t *seed)
{
    uint32_t c[3];
    do {
        for (int k = 0; k < 3; k++)
            c[k] = (uint32_t)random_below(seed, 256);
    } while (c[0] == c[1] || c[0] == c[2] || c[1] == c[2]);
    task_add(task, c[0], MODE_RW);
    task_add(task, c[1], MODE_R);
    task_add(task, c[2], MODE_R);
}

/* Right-looking tiled Cholesky: step k updates tile (i, j) for k <= j <= i. */
struct cholesky_position {
    uint32_t k, j, i;
};

static inline void pattern_cholesky(struct task *task, struct cholesky_position *next)
{
    const uint32_t tiles = CHOLESKY_TILES, k = next->k, j = next->j, i = next->i;
    task_add(task, i * tiles + j, MODE_RW); /* potrf when i == j == k */
    if (j == k && i > k)
        task_add(task, k * tiles + k, MODE_R); /* trsm */
    if (j > k)
        task_add(task, i * tiles + k, MODE_R); /* syrk when i == j */
    if (j > k && i > j)
        task_add(task, j * tiles + k, MODE_R); /* gemm */

    if (++next->i == tiles) {
        if (++next->j == tiles)
            next->j = next->k = (k + 1) % tiles; /* start over after the last step */
        next->i = next->j;
    }
}

/* ---- Workload ---- */

/* Returns false for an unknown pattern. */
static inline bool generate_tasks(struct task *tasks, uint32_t ntasks, const char *pattern,
                                  uint32_t width)
{
    struct cholesky_position position = {0, 0, 0};
    uint64_t seed = 42;

    for (uint32_t i = 0; i < ntasks; i++) {
        struct task *task = &tasks[i];
        task->id = i;
        if (!strcmp(pattern, "chain") || !strcmp(pattern, "roundtrip"))
            task_add(task, 0, MODE_RW);
        else if (!strcmp(pattern, "independent"))
            task_add(task, i % 1024, MODE_RW);
        else if (!strcmp(pattern, "fanout"))
            pattern_fanout(task);
        else if (!strcmp(pattern, "stencil"))
            pattern_stencil(task, width);
        else if (!strcmp(pattern, "random"))
            pattern_random(task, &seed);
        else if (!strcmp(pattern, "cholesky"))
            pattern_cholesky(task, &position);
        else
            return false;
    }
    return true;
}

static inline uint32_t count_cells(const struct task *tasks, uint32_t ntasks)
{
    uint32_t last = 0;
    for (uint32_t i = 0; i < ntasks; i++)
        for (uint32_t k = 0; k < tasks[i].count; k++)
            if (tasks[i].access[k].cell > last)
                last = tasks[i].access[k].cell;
    return last + 1;
}

/* Returns false for an unknown pattern. */
static inline bool workload_init(struct workload *workload, const char *pattern, uint32_t ntasks,
                                 uint32_t iters, uint32_t width)
{
    workload->ntasks = ntasks;
    workload->iters = iters;
    workload->wait_each = !strcmp(pattern, "roundtrip");
    workload->tasks = (struct task *)allocated(calloc(ntasks, sizeof *workload->tasks));
    if (!generate_tasks(workload->tasks, ntasks, pattern, width)) {
        free(workload->tasks);
        return false;
    }
    workload->ncells = count_cells(workload->tasks, ntasks);
    workload->cells = (struct cell *)allocated(
        aligned_alloc(alignof(struct cell), workload->ncells * sizeof *workload->cells));
    return true;
}

static inline void workload_free(struct workload *workload)
{
    free(workload->tasks);
    free(workload->cells);
}

static inline void workload_reset(const struct workload *workload)
{
    for (uint32_t c = 0; c < workload->ncells; c++)
        workload->cells[c].value = mix(c + 1);
}

static inline void workload_run_serial(const struct workload *workload)
{
    for (uint32_t i = 0; i < workload->ntasks; i++)
        task_run(&workload->tasks[i], workload->cells, workload->iters);
}

static inline uint64_t workload_checksum(const struct workload *workload)
{
    uint64_t hash = 0;
    for (uint32_t c = 0; c < workload->ncells; c++)
        hash = mix(hash) + workload->cells[c].value;
    return hash;
}

#endif
