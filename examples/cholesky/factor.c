#include "factor.h"

#include "errors.h"
#include "graph.h"

#include <float.h>
#include <math.h>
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

static bool create_zeros(const struct tiled_matrix *a, const char *name, size_t element_size,
                         size_t count, dagr_buffer **buffer)
{
    dagr_buffer_desc desc = {
        .name = name, .element_size = element_size, .shape = DAGR_SHAPE(count)};
    return succeeded(dagr_buffer_create(a->engine->runtime, &desc, buffer));
}

static bool run_timed(struct tiled_matrix *a, dagr_buffer *infos, enum destination destination,
                      struct factor_result *result)
{
    dagr_queue *queue = a->engine->queue;
    if (!succeeded(dagr_prefetch(queue, dagr_read(infos), NULL)) ||
        !succeeded(dagr_queue_wait(queue)))
        return false;

    struct profile profile = {0};
    double start = seconds_now();
    bool ok = submit_cholesky(a, infos, &profile) &&
              (destination != ON_HOST || tiled_matrix_update_host(a)) &&
              succeeded(dagr_queue_wait(queue));
    result->seconds = seconds_now() - start;

    ok = profile_finish(&profile) && ok;
    for (size_t i = 0; i < BLAS_KERNEL_COUNT; i++)
        result->kernel[i] = profile.total[i];
    return ok;
}

/* potrf promises nothing about the upper part of its tile. */
static bool tidy_diagonal(struct tiled_matrix *l, dagr_buffer *diagonal)
{
    for (size_t k = 0; k < l->per_side; k++) {
        dagr_box rows = {.offset = {k * l->tile}, .shape = DAGR_SHAPE(tile_extent(l, k))};
        dagr_arg part = dagr_boxed(dagr_overwrite(diagonal), &rows);
        if (!submit_on_rows(l, k, k, TIDY_DIAGONAL, dagr_update, &part, 1))
            return false;
    }
    return true;
}

/* To stop at a bad pivot, a GPU would have to wait for the host after every potrf. So the tasks all
 * run, and the first bad pivot is looked for here. An overflow can leave a NaN that potrf missed.
 */
static bool check_pivots(const struct tiled_matrix *l, const int *infos, const double *diagonal,
                         struct factor_result *result)
{
    for (size_t row = 0; row < l->order; row++) {
        bool refused = infos[row / l->tile] == (int)(row % l->tile) + 1;
        if (refused || !isfinite(diagonal[row]) || diagonal[row] <= 0)
            return FAIL("the matrix is not positive definite (it is indefinite or singular): "
                        "the pivot in row %zu is not positive",
                        row + 1);
        result->log_determinant += 2 * log(diagonal[row]);
        result->largest_pivot = fmax(result->largest_pivot, diagonal[row] * diagonal[row]);
    }
    return true;
}

static void unmap_and_destroy(dagr_mapping *mapping, dagr_buffer *buffer)
{
    if (mapping->data)
        dagr_unmap(mapping);
    dagr_buffer_destroy(buffer);
}

bool factor(struct tiled_matrix *a, enum destination destination, struct factor_result *result)
{
    *result = (struct factor_result){0};
    dagr_buffer *infos = NULL, *diagonal = NULL;
    dagr_mapping mapped_infos = {0}, mapped_diagonal = {0};
    bool ok = create_zeros(a, "infos", sizeof(int), a->per_side, &infos) &&
              create_zeros(a, "diagonal", sizeof(double), a->order, &diagonal) &&
              run_timed(a, infos, destination, result) && tidy_diagonal(a, diagonal) &&
              succeeded(dagr_map(dagr_read(infos), &mapped_infos)) &&
              succeeded(dagr_map(dagr_read(diagonal), &mapped_diagonal)) &&
              check_pivots(a, mapped_infos.data, mapped_diagonal.data, result);
    unmap_and_destroy(&mapped_diagonal, diagonal);
    unmap_and_destroy(&mapped_infos, infos);
    return ok;
}

bool factor_warm_up(const struct tiled_matrix *like)
{
    if (like->engine->device.backend == DAGR_BACKEND_CPU)
        return true;
    size_t dropped = like->per_side - MIN(like->per_side, WARM_UP_TILES_PER_SIDE);
    struct tiled_matrix matrix;
    struct factor_result ignored;
    bool ok = tiled_matrix_create(&matrix, like->engine, "warm-up",
                                  like->order - dropped * like->tile, like->tile);
    for (int round = 0; ok && round < WARM_UP_ROUNDS; round++)
        ok = tiled_matrix_set_lehmer(&matrix) && factor(&matrix, WHERE_COMPUTED, &ignored);
    tiled_matrix_destroy(&matrix);
    return ok;
}

/* The Frobenius norm of scale times the symmetric matrix. */
static bool measure_norm(const struct tiled_matrix *a, double scale, double *norm)
{
    dagr_buffer *sum = NULL;
    dagr_mapping mapping = {0};
    bool ok = create_zeros(a, "sum of squares", sizeof(double), 1, &sum);
    const dagr_arg more[] = {dagr_reduce(sum, dagr_builtin_reducer(DAGR_SUM, DAGR_DOUBLE)),
                             DAGR_VALUE(scale)};
    for (size_t j = 0; j < a->per_side; j++)
        for (size_t i = j; ok && i < a->per_side; i++)
            ok = submit_on_rows(a, i, j, ADD_SQUARES, dagr_read, more, 2);
    ok = ok && succeeded(dagr_map(dagr_read(sum), &mapping));
    if (ok)
        *norm = sqrt(*(const double *)mapping.data);
    unmap_and_destroy(&mapping, sum);
    return ok;
}

bool factor_residual(struct tiled_matrix *a, const struct tiled_matrix *l,
                     const struct factor_result *result, double *residual)
{
    /* Near enough to the largest element to keep the squares from overflowing or vanishing. */
    const double scale = 1 / fmax(result->largest_pivot, DBL_MIN);
    double norm_of_a, norm_of_difference;
    if (!measure_norm(a, scale, &norm_of_a) || !submit_subtract_product(a, l) ||
        !measure_norm(a, scale, &norm_of_difference))
        return false;
    *residual = norm_of_difference / norm_of_a;
    return true;
}

double factor_flops(size_t order)
{
    double n = (double)order;
    return n * (n + 1) * (2 * n + 1) / 6;
}
