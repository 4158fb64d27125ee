/* The four steps of the factorisation on the CPU, as calls to OpenBLAS. */
#include "kernels.h"

#include <cblas.h>

/* OpenBLAS has LAPACK inside it, but no header for it. Fortran passes a string's length last. */
void dpotrf_(const char *triangle, const blasint *order, double *a, const blasint *lda,
             blasint *info, size_t triangle_length);

/* Weak, because only the threaded builds of OpenBLAS have it. */
__attribute__((weak)) int blas_thread_shutdown_(void);

void cpu_blas_stop_threads(void)
{
    openblas_set_num_threads(1);
    /* The threads that OpenBLAS started when it was loaded would otherwise spin for a while. */
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
}

int cpu_potrf(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    int *result = chunk->arg[2];
    blasint order = size->n, lda = leading_dimension(chunk, 1), info;
    dpotrf_("L", &order, chunk->arg[1], &lda, &info, 1);
    *result = info;
    return info < 0 ? dagr_fail(chunk, "dpotrf refused argument %d", -*result) : 0;
}

int cpu_trsm(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size->m, size->n,
                1, chunk->arg[1], leading_dimension(chunk, 1), chunk->arg[2],
                leading_dimension(chunk, 2));
    return 0;
}

int cpu_syrk(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size->n, size->k, -1, chunk->arg[1],
                leading_dimension(chunk, 1), 1, chunk->arg[2], leading_dimension(chunk, 2));
    return 0;
}

int cpu_gemm(const dagr_chunk *chunk)
{
    const struct blas_sizes *size = chunk->arg[0];
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, size->m, size->n, size->k, -1,
                chunk->arg[1], leading_dimension(chunk, 1), chunk->arg[2],
                leading_dimension(chunk, 2), 1, chunk->arg[3], leading_dimension(chunk, 3));
    return 0;
}
