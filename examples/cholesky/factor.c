#include "factor.h"

#include "errors.h"
#include "graph.h"
#include "measure.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

/* Enough tasks to reach each of a device's eight streams. In the first round, the one-off costs
 * hold tasks up so much that few streams may be needed at once. */
enum { WARM_UP_TILES_PER_SIDE = 8, WARM_UP_ROUNDS = 2 };

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool run_timed(struct tiled_matrix *a, dagr_buffer *infos, struct factor_result *result)
{
    dagr_queue *queue = a->engine->queue;
    if (!tiled_matrix_prefetch(a) || !succeeded(dagr_prefetch(queue, dagr_read(infos), NULL)) ||
        !succeeded(dagr_queue_wait(queue)))
        return false;

    struct profile profile = {0};
    double start = seconds_now();
    bool ok = submit_cholesky(a, infos, &profile) && succeeded(dagr_queue_wait(queue));
    result->seconds = seconds_now() - start;

    ok = profile_finish(&profile) && ok;
    for (size_t i = 0; i < BLAS_KERNEL_COUNT; i++)
        result->kernel[i] = profile.total[i];
    return ok;
}

/* To stop at a bad pivot, a GPU would have to wait for the host after every potrf. So the tasks all
 * run, and the first bad pivot is looked for here. An overflow can leave a NaN that potrf missed.
 */
static bool sum_logs_of_pivots(struct tiling tiling, const int *infos, const double *diagonal,
                               double *sum)
{
    *sum = 0;
    for (size_t row = 0; row < tiling.order; row++) {
        bool refused = infos[row / tiling.tile] == (int)(row % tiling.tile) + 1;
        if (refused || !isfinite(diagonal[row]) || diagonal[row] <= 0)
            return FAIL("the matrix is not positive definite (it is indefinite or singular): "
                        "the pivot in row %zu is not positive",
                        row + 1);
        *sum += 2 * log(diagonal[row]);
    }
    return true;
}

static bool find_log_determinant(const struct tiled_matrix *l, dagr_buffer *infos, double *result)
{
    double *diagonal = measure_diagonal(l);
    dagr_mapping mapping;
    bool ok = diagonal && succeeded(dagr_map(dagr_read(infos), &mapping));
    if (ok) {
        ok = sum_logs_of_pivots(l->tiling, mapping.data, diagonal, result);
        ok = succeeded(dagr_unmap(&mapping)) && ok;
    }
    free(diagonal);
    return ok;
}

bool factor(struct tiled_matrix *a, struct factor_result *result)
{
    dagr_buffer_desc desc = {
        .name = "infos",
        .element_size = sizeof(int),
        .shape = DAGR_SHAPE(a->tiling.per_side),
    };
    dagr_buffer *infos;
    if (!succeeded(dagr_buffer_create(a->engine->runtime, &desc, &infos)))
        return false;
    bool ok =
        run_timed(a, infos, result) && find_log_determinant(a, infos, &result->log_determinant);
    dagr_buffer_destroy(infos);
    return ok;
}

bool factor_warm_up(const struct engine *engine, struct tiling tiling)
{
    if (engine->device.backend == DAGR_BACKEND_CPU)
        return true;
    size_t dropped = tiling.per_side - MIN(tiling.per_side, WARM_UP_TILES_PER_SIDE);
    struct tiling smaller = tiling_of(tiling.order - dropped * tiling.tile, tiling.tile);
    struct tiled_matrix matrix;
    struct factor_result ignored;
    bool ok = tiled_matrix_create(&matrix, engine, "warm-up", smaller);
    for (int round = 0; ok && round < WARM_UP_ROUNDS; round++)
        ok = tiled_matrix_set_lehmer(&matrix) && factor(&matrix, &ignored);
    tiled_matrix_destroy(&matrix);
    return ok;
}

double factor_flops(size_t order)
{
    double n = (double)order;
    return n * (n + 1) * (2 * n + 1) / 6;
}
