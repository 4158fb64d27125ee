/* The example's tiled Cholesky against one call of cuSOLVER's potrf on the whole matrix, both with
 * the data resident on the first CUDA device. cuSOLVER runs outside Dagr, timed by CUDA events;
 * Dagr is timed by the host's clock, with profiling on. */
#include "cholesky.h"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

/* The runtime's and cuSOLVER's calls all return 0 for success. */
#define CHECK_CUDA(call) check_cuda((int)(call), #call)

static void check_cuda(int status, const char *call)
{
    char problem[32];
    snprintf(problem, sizeof problem, "status %d", status);
    if (status != 0)
        fail(call, problem);
}

struct baseline {
    int64_t order;
    double *a;
    int *info;
    cudaStream_t stream;
    cudaEvent_t start, end;
    cusolverDnHandle_t solver;
    cusolverDnParams_t params;
    void *device_workspace, *host_workspace;
    size_t device_bytes, host_bytes;
};

static struct baseline baseline_create(size_t order)
{
    struct baseline b = {.order = (int64_t)order};
    const size_t bytes = order * order * sizeof(double);
    CHECK_CUDA(cudaMalloc((void **)&b.a, bytes));
    CHECK_CUDA(cudaMemset(b.a, 0, bytes));
    CHECK_CUDA(cudaMalloc((void **)&b.info, sizeof *b.info));
    CHECK_CUDA(cudaStreamCreateWithFlags(&b.stream, cudaStreamNonBlocking));
    CHECK_CUDA(cudaEventCreate(&b.start));
    CHECK_CUDA(cudaEventCreate(&b.end));
    CHECK_CUDA(cusolverDnCreate(&b.solver));
    CHECK_CUDA(cusolverDnSetStream(b.solver, b.stream));
    CHECK_CUDA(cusolverDnCreateParams(&b.params));
    CHECK_CUDA(cusolverDnXpotrf_bufferSize(b.solver, b.params, CUBLAS_FILL_MODE_LOWER, b.order,
                                           CUDA_R_64F, b.a, b.order, CUDA_R_64F, &b.device_bytes,
                                           &b.host_bytes));
    CHECK_CUDA(cudaMalloc(&b.device_workspace, b.device_bytes));
    CHECK_CUDA(cudaMallocHost(&b.host_workspace, b.host_bytes + 1));
    CHECK_CUDA(cudaDeviceSynchronize());
    return b;
}

static void baseline_destroy(const struct baseline *b)
{
    CHECK_CUDA(cusolverDnDestroyParams(b->params));
    CHECK_CUDA(cusolverDnDestroy(b->solver));
    CHECK_CUDA(cudaEventDestroy(b->end));
    CHECK_CUDA(cudaEventDestroy(b->start));
    CHECK_CUDA(cudaStreamDestroy(b->stream));
    CHECK_CUDA(cudaFreeHost(b->host_workspace));
    CHECK_CUDA(cudaFree(b->device_workspace));
    CHECK_CUDA(cudaFree(b->info));
    CHECK_CUDA(cudaFree(b->a));
}

static void baseline_load(const struct baseline *b, const struct tiled_matrix *matrix)
{
    const dagr_buffer_desc desc = {.device_memory = b->a,
                                   .device = matrix->engine->device.id,
                                   .element_size = sizeof *b->a,
                                   .shape = DAGR_SHAPE(matrix->order, matrix->order)};
    dagr_buffer *whole;
    check(dagr_buffer_create(matrix->engine->runtime, &desc, &whole));
    for (size_t j = 0; j < matrix->per_side; j++) {
        for (size_t i = j; i < matrix->per_side; i++) {
            const dagr_box box = tile_box(matrix, i, j);
            const dagr_copy_desc copy = {
                .from = tile_at(matrix, i, j), .to = whole, .to_box = &box};
            check(dagr_copy(matrix->engine->queue, &copy, NULL));
        }
    }
    check(dagr_buffer_destroy(whole));
}

static double baseline_log_determinant(const struct baseline *b)
{
    double *diagonal = allocated(calloc(b->order, sizeof *diagonal)), sum = 0;
    CHECK_CUDA(cudaMemcpy2D(diagonal, sizeof(double), b->a, (b->order + 1) * sizeof(double),
                            sizeof(double), b->order, cudaMemcpyDeviceToHost));
    for (int64_t i = 0; i < b->order; i++)
        sum += 2 * log(diagonal[i]);
    free(diagonal);
    return sum;
}

/* Returns the seconds that it took. */
static double baseline_factor(const struct baseline *b)
{
    float milliseconds;
    int info;
    CHECK_CUDA(cudaEventRecord(b->start, b->stream));
    CHECK_CUDA(cusolverDnXpotrf(b->solver, b->params, CUBLAS_FILL_MODE_LOWER, b->order, CUDA_R_64F,
                                b->a, b->order, CUDA_R_64F, b->device_workspace, b->device_bytes,
                                b->host_workspace, b->host_bytes, b->info));
    CHECK_CUDA(cudaEventRecord(b->end, b->stream));
    CHECK_CUDA(cudaEventSynchronize(b->end));
    CHECK_CUDA(cudaEventElapsedTime(&milliseconds, b->start, b->end));
    CHECK_CUDA(cudaMemcpy(&info, b->info, sizeof info, cudaMemcpyDeviceToHost));
    check_cuda(info, "cuSOLVER's potrf");
    check_log_determinant(b->order, baseline_log_determinant(b));
    return milliseconds / 1e3;
}

int main(int argc, char **argv)
{
    const struct problem problem = parse_problem(argc, argv);
    struct engine engine;
    struct tiled_matrix a;
    start_on_gpu(&engine);
    const struct baseline baseline = baseline_create(problem.order);
    require(tiled_matrix_create(&a, &engine, "A", problem.order, problem.tile));
    char row[64];
    snprintf(row, sizeof row, "order %zu, tile %zu", a.order, a.tile);

    for (int round = 0; round <= CHOLESKY_ROUNDS; round++) {
        require(tiled_matrix_set_lehmer(&a));
        baseline_load(&baseline, &a);
        const double whole = baseline_factor(&baseline);
        const double tiled = factor_and_check(&a, WHERE_COMPUTED);
        if (round > 0) {
            print_rate(row, "CUDA", a.order, whole);
            print_rate(row, "Dagr", a.order, tiled);
        }
    }
    tiled_matrix_destroy(&a);
    baseline_destroy(&baseline);
    require(engine_stop(&engine));
}
