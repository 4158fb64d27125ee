/* The example's tiled Cholesky against one call of cuSOLVER's potrf on the whole matrix.
 *
 *     cholesky_vs_cusolver ORDER [TILE...]
 *
 * Both factor the Lehmer matrix on the first CUDA device with the data resident, in turn, for a few
 * rounds after one that is not counted. cuSOLVER runs outside Dagr, timed by CUDA events; Dagr is
 * timed by the host's clock, with profiling on. A ratio above 1 means that Dagr is the faster. */
#include "cholesky/errors.h"
#include "cholesky/factor.h"
#include "cholesky/parse.h"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <math.h>
#include <stdio.h>

enum { ROUNDS = 3, MAX_TILES = 16 };

static const double log_determinant_tolerance = 1e-10;

/* The runtime's and cuSOLVER's calls all return 0 for success. */
#define CUDA_OK(call) cuda_ok((int)(call), #call)

static bool cuda_ok(int status, const char *call)
{
    return status == 0 || FAIL("status %d from %s", status, call);
}

struct baseline {
    size_t order;
    double *a;
    int *info;
    cudaStream_t stream;
    cudaEvent_t start, end;
    cusolverDnHandle_t solver;
    cusolverDnParams_t params;
    void *device_workspace, *host_workspace;
    size_t device_bytes, host_bytes;
    dagr_kernel *gather;
};

/* Copies a tile to its place in the baseline's matrix. Its arguments are a row kernel's. */
static int gather(const dagr_chunk *chunk)
{
    const struct baseline *baseline = chunk->user_data;
    const struct tile_place *place = chunk->arg[0];
    double *corner = baseline->a + place->first_row + place->first_column * baseline->order;
    cudaError_t error = cudaMemcpy2DAsync(corner, baseline->order * sizeof(double), chunk->arg[1],
                                          dagr_chunk_pitch(chunk, 1, 1) * sizeof(double),
                                          chunk->end[0] * sizeof(double), place->columns,
                                          cudaMemcpyDeviceToDevice, chunk->stream);
    return error == cudaSuccess ? 0 : dagr_fail(chunk, "%s", cudaGetErrorString(error));
}

static bool baseline_create(struct baseline *b, const struct engine *engine, size_t order)
{
    *b = (struct baseline){.order = order};
    const size_t bytes = order * order * sizeof(double);
    dagr_kernel_desc desc = {.name = "gather", .cuda_native = gather, .user_data = b};
    if (!succeeded(dagr_kernel_create(engine->runtime, &desc, &b->gather)) ||
        !CUDA_OK(cudaMalloc((void **)&b->a, bytes)) || !CUDA_OK(cudaMemset(b->a, 0, bytes)) ||
        !CUDA_OK(cudaMalloc((void **)&b->info, sizeof *b->info)) ||
        !CUDA_OK(cudaStreamCreateWithFlags(&b->stream, cudaStreamNonBlocking)) ||
        !CUDA_OK(cudaEventCreate(&b->start)) || !CUDA_OK(cudaEventCreate(&b->end)) ||
        !CUDA_OK(cusolverDnCreate(&b->solver)) ||
        !CUDA_OK(cusolverDnSetStream(b->solver, b->stream)) ||
        !CUDA_OK(cusolverDnCreateParams(&b->params)) ||
        !CUDA_OK(cusolverDnXpotrf_bufferSize(b->solver, b->params, CUBLAS_FILL_MODE_LOWER,
                                             (int64_t)order, CUDA_R_64F, b->a, (int64_t)order,
                                             CUDA_R_64F, &b->device_bytes, &b->host_bytes)))
        return false;
    return CUDA_OK(cudaMalloc(&b->device_workspace, b->device_bytes)) &&
           CUDA_OK(cudaMallocHost(&b->host_workspace, b->host_bytes + 1)) &&
           CUDA_OK(cudaDeviceSynchronize());
}

static void baseline_destroy(struct baseline *b)
{
    if (b->params)
        cusolverDnDestroyParams(b->params);
    if (b->solver)
        cusolverDnDestroy(b->solver);
    if (b->end)
        cudaEventDestroy(b->end);
    if (b->start)
        cudaEventDestroy(b->start);
    if (b->stream)
        cudaStreamDestroy(b->stream);
    cudaFreeHost(b->host_workspace);
    cudaFree(b->device_workspace);
    cudaFree(b->info);
    cudaFree(b->a);
}

static bool baseline_load(struct baseline *b, const struct tiled_matrix *matrix)
{
    dagr_queue *queue = matrix->engine->queue;
    const size_t tile = matrix->tiling.tile;
    for (size_t i = 0; i < matrix->tiling.per_side; i++) {
        for (size_t j = 0; j <= i; j++) {
            struct tile_place place = {i * tile, j * tile, tile_extent(matrix, j)};
            dagr_task task = {
                .kernel = b->gather,
                .range = DAGR_SHAPE(tile_extent(matrix, i)),
                DAGR_ARGS(DAGR_VALUE(place), dagr_read(tile_at(matrix, i, j))),
            };
            if (!succeeded(dagr_submit(queue, &task, NULL)))
                return false;
        }
    }
    return succeeded(dagr_queue_wait(queue));
}

static bool baseline_log_determinant(const struct baseline *b, double *sum)
{
    double *diagonal = calloc(b->order, sizeof *diagonal);
    if (!diagonal)
        return FAIL("out of memory");
    bool ok = CUDA_OK(cudaMemcpy2D(diagonal, sizeof(double), b->a, (b->order + 1) * sizeof(double),
                                   sizeof(double), b->order, cudaMemcpyDeviceToHost));
    *sum = 0;
    for (size_t i = 0; ok && i < b->order; i++)
        *sum += 2 * log(diagonal[i]);
    free(diagonal);
    return ok;
}

static bool baseline_factor(struct baseline *b, struct factor_result *result)
{
    const int64_t order = (int64_t)b->order;
    float milliseconds;
    int info;
    if (!CUDA_OK(cudaEventRecord(b->start, b->stream)) ||
        !CUDA_OK(cusolverDnXpotrf(b->solver, b->params, CUBLAS_FILL_MODE_LOWER, order, CUDA_R_64F,
                                  b->a, order, CUDA_R_64F, b->device_workspace, b->device_bytes,
                                  b->host_workspace, b->host_bytes, b->info)) ||
        !CUDA_OK(cudaEventRecord(b->end, b->stream)) || !CUDA_OK(cudaEventSynchronize(b->end)) ||
        !CUDA_OK(cudaEventElapsedTime(&milliseconds, b->start, b->end)) ||
        !CUDA_OK(cudaMemcpy(&info, b->info, sizeof info, cudaMemcpyDeviceToHost)))
        return false;
    if (info != 0)
        return FAIL("cuSOLVER's potrf gave info %d", info);
    result->seconds = milliseconds / 1e3;
    return baseline_log_determinant(b, &result->log_determinant);
}

static bool run_round(struct baseline *baseline, struct tiled_matrix *matrix,
                      struct factor_result *whole, struct factor_result *tiled)
{
    if (!tiled_matrix_set_lehmer(matrix) || !baseline_load(baseline, matrix) ||
        !baseline_factor(baseline, whole) || !factor(matrix, tiled))
        return false;
    double difference = fabs(tiled->log_determinant - whole->log_determinant);
    return difference <= log_determinant_tolerance * fabs(whole->log_determinant) ||
           FAIL("the log-determinants differ: cuSOLVER has %.17g and Dagr %.17g",
                whole->log_determinant, tiled->log_determinant);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double values[ROUNDS])
{
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

static bool compare(struct baseline *baseline, struct tiled_matrix *matrix)
{
    const double teraflops = factor_flops(baseline->order) / 1e12;
    double whole_rate[ROUNDS], tiled_rate[ROUNDS], ratio[ROUNDS];
    struct factor_result whole, tiled;
    if (!run_round(baseline, matrix, &whole, &tiled))
        return false;
    for (size_t round = 0; round < ROUNDS; round++) {
        if (!run_round(baseline, matrix, &whole, &tiled))
            return false;
        whole_rate[round] = teraflops / whole.seconds;
        tiled_rate[round] = teraflops / tiled.seconds;
        ratio[round] = whole.seconds / tiled.seconds;
    }
    printf("%6zu %6zu %16.2f %12.2f %6.3f %20.12g\n", baseline->order, matrix->tiling.tile,
           median(whole_rate), median(tiled_rate), median(ratio), tiled.log_determinant);
    fflush(stdout);
    return true;
}

static bool compare_tiles(const struct engine *engine, size_t order, const size_t *tiles,
                          size_t count)
{
    struct baseline baseline;
    bool ok = baseline_create(&baseline, engine, order);
    printf("device: %s (%s)\n", engine->device.id, engine->device.name);
    printf("%6s %6s %16s %12s %6s %20s\n", "order", "tile", "cuSOLVER_TFLOP/s", "Dagr_TFLOP/s",
           "ratio", "logdet");
    for (size_t i = 0; ok && i < count; i++) {
        struct tiling tiling = tiling_of(order, tiles[i]);
        struct tiled_matrix matrix = {0};
        ok = tiling_check(tiling, 1, &engine->device) &&
             tiled_matrix_create(&matrix, engine, "A", tiling) && compare(&baseline, &matrix);
        tiled_matrix_destroy(&matrix);
    }
    baseline_destroy(&baseline);
    return ok;
}

static bool parse_order(const char *text, size_t *order)
{
    return parse_count(text, order) && *order >= 1 && *order <= MAX_ORDER;
}

int main(int argc, char **argv)
{
    size_t order, tiles[MAX_TILES], count = 0;
    bool ok = argc >= 2 && argc - 2 <= MAX_TILES && parse_order(argv[1], &order);
    for (int i = 2; ok && i < argc; i++)
        ok = parse_order(argv[i], &tiles[count++]);
    if (!ok)
        errx(2, "usage: cholesky_vs_cusolver ORDER [TILE...], with up to %d tiles", MAX_TILES);

    struct engine engine;
    ok = engine_start(&engine, "cuda:0");
    if (ok && count == 0)
        tiles[count++] = engine_default_tile(&engine, order);
    ok = ok && compare_tiles(&engine, order, tiles, count);
    return engine_stop(&engine) && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
