/* The kernels, and the arguments that their tasks take. Tiles are stored by columns. */
#ifndef CHOLESKY_KERNELS_H
#define CHOLESKY_KERNELS_H

#include <dagr/dagr.h>

enum kernel {
    /* Library calls, each a single task whose first argument is a struct blas_sizes. */
    POTRF, /* update A; overwrite an int: A = cholesky(A), and the int is LAPACK's info */
    TRSM,  /* read L; update B: B = B L^-T */
    SYRK,  /* read A; update C: C -= A A^T, in the lower triangle */
    GEMM,  /* read A; read B; update C: C -= A B^T */

    /* Ranges over the rows of a tile. Their arguments start with a struct tile_place, the tile and
     * its pitch. Only the lower triangle of the whole matrix counts as stored. */
    LEHMER,        /* overwrite the tile: a_ij = j / i, counting from 1 */
    TIDY_DIAGONAL, /* update the tile; overwrite v: zeros above the diagonal, and v_i = a_ii */
    ADD_SQUARES,   /* read the tile; reduce sum; double s: sum += (s a_ij)^2, twice if i > j */

    KERNEL_COUNT,
    BLAS_KERNEL_COUNT = GEMM + 1,
};

/* The tile that is written is m by n, and k is the inner dimension of a product. */
struct blas_sizes {
    int m, n, k;
};

/* Where a tile lies in its matrix. */
struct tile_place {
    size_t first_row, first_column, columns;
};

extern const dagr_kernel_desc lehmer_kernel, tidy_diagonal_kernel, add_squares_kernel;

dagr_function cpu_potrf, cpu_trsm, cpu_syrk, cpu_gemm;
dagr_function cuda_potrf, cuda_trsm, cuda_syrk, cuda_gemm;

/* Leaves all parallelism to Dagr. Call it before any of the CPU's kernels runs. */
void cpu_blas_stop_threads(void);

static inline int leading_dimension(const dagr_chunk *chunk, size_t arg)
{
    return (int)dagr_chunk_pitch(chunk, arg, 1);
}

#endif
