/* The four steps of the factorisation on CUDA, as native tasks that call cuBLAS and cuSOLVER.
 * Each puts its work on the stream that Dagr chose and returns: nothing here waits for the GPU. */
#include "kernels.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <stdlib.h>

static const double one = 1, minus_one = -1;

/* A handle owns scratch memory, so streams that run at once cannot share one. */
struct libraries {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t solver_params;
    void *device_workspace, *host_workspace;
    size_t device_bytes, host_bytes;
};

static void destroy_libraries(void *state)
{
    struct libraries *libraries = state;
    cudaFree(libraries->device_workspace);
    free(libraries->host_workspace);
    if (libraries->solver_params)
        cusolverDnDestroyParams(libraries->solver_params);
    if (libraries->solver)
        cusolverDnDestroy(libraries->solver);
    if (libraries->blas)
        cublasDestroy(libraries->blas);
    free(libraries);
}

static void *create_libraries(void *stream)
{
    struct libraries *libraries = calloc(1, sizeof *libraries);
    if (!libraries)
        return NULL;
    if (cublasCreate(&libraries->blas) == CUBLAS_STATUS_SUCCESS &&
        cublasSetStream(libraries->blas, stream) == CUBLAS_STATUS_SUCCESS &&
        cusolverDnCreate(&libraries->solver) == CUSOLVER_STATUS_SUCCESS &&
        cusolverDnSetStream(libraries->solver, stream) == CUSOLVER_STATUS_SUCCESS &&
        cusolverDnCreateParams(&libraries->solver_params) == CUSOLVER_STATUS_SUCCESS)
        return libraries;
    destroy_libraries(libraries);
    return NULL;
}

static const dagr_state_type libraries_type = {create_libraries, destroy_libraries};

/* Given NULL, cuBLAS returns CUBLAS_STATUS_NOT_INITIALIZED. */
static cublasHandle_t blas_handle(const dagr_chunk *chunk)
{
    const struct libraries *libraries = dagr_stream_state(chunk, &libraries_type);
    return libraries ? libraries->blas : NULL;
}

static int blas_result(const dagr_chunk *chunk, cublasStatus_t status)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return 0;
    return dagr_fail(chunk, "cuBLAS: %s", cublasGetStatusString(status));
}

static int solver_result(const dagr_chunk *chunk, cusolverStatus_t status)
{
    if (status == CUSOLVER_STATUS_SUCCESS)
        return 0;
    return dagr_fail(chunk, "cuSOLVER returned status %d", (int)status);
}

/* Allocates in stream order, since cudaFree would wait for the whole device. */
static bool reserve_device_workspace(struct libraries *libraries, size_t bytes, cudaStream_t stream)
{
    if (bytes <= libraries->device_bytes)
        return true;
    void *larger;
    if (cudaMallocAsync(&larger, bytes, stream) != cudaSuccess)
        return false;
    if (libraries->device_workspace)
        cudaFreeAsync(libraries->device_workspace, stream);
    libraries->device_workspace = larger;
    libraries->device_bytes = bytes;
    return true;
}

static bool reserve_host_workspace(struct libraries *libraries, size_t bytes)
{
    if (bytes <= libraries->host_bytes)
        return true;
    void *larger = realloc(libraries->host_workspace, bytes);
    if (!larger)
        return false;
    libraries->host_workspace = larger;
    libraries->host_bytes = bytes;
    return true;
}

int cuda_potrf(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    double *a = chunk->arg[1];
    int *info = chunk->arg[2];
    const int lda = leading_dimension(chunk, 1);
    struct libraries *libraries = dagr_stream_state(chunk, &libraries_type);
    if (!libraries)
        return dagr_fail(chunk, "cuBLAS and cuSOLVER could not be started");

    size_t device_bytes, host_bytes;
    cusolverStatus_t status = cusolverDnXpotrf_bufferSize(
        libraries->solver, libraries->solver_params, CUBLAS_FILL_MODE_LOWER, size->n, CUDA_R_64F, a,
        lda, CUDA_R_64F, &device_bytes, &host_bytes);
    if (status != CUSOLVER_STATUS_SUCCESS)
        return solver_result(chunk, status);
    if (!reserve_device_workspace(libraries, device_bytes, chunk->stream) ||
        !reserve_host_workspace(libraries, host_bytes))
        return dagr_fail(chunk, "out of memory for cuSOLVER's workspace");

    status = cusolverDnXpotrf(libraries->solver, libraries->solver_params, CUBLAS_FILL_MODE_LOWER,
                              size->n, CUDA_R_64F, a, lda, CUDA_R_64F, libraries->device_workspace,
                              device_bytes, libraries->host_workspace, host_bytes, info);
    return solver_result(chunk, status);
}

int cuda_trsm(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    cublasStatus_t status =
        cublasDtrsm(blas_handle(chunk), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
                    CUBLAS_DIAG_NON_UNIT, size->m, size->n, &one, chunk->arg[1],
                    leading_dimension(chunk, 1), chunk->arg[2], leading_dimension(chunk, 2));
    return blas_result(chunk, status);
}

int cuda_syrk(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    cublasStatus_t status =
        cublasDsyrk(blas_handle(chunk), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, size->n, size->k,
                    &minus_one, chunk->arg[1], leading_dimension(chunk, 1), &one, chunk->arg[2],
                    leading_dimension(chunk, 2));
    return blas_result(chunk, status);
}

int cuda_gemm(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    cublasStatus_t status =
        cublasDgemm(blas_handle(chunk), CUBLAS_OP_N, CUBLAS_OP_T, size->m, size->n, size->k,
                    &minus_one, chunk->arg[1], leading_dimension(chunk, 1), chunk->arg[2],
                    leading_dimension(chunk, 2), &one, chunk->arg[3], leading_dimension(chunk, 3));
    return blas_result(chunk, status);
}
