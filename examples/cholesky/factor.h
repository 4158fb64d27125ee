/* Runs the factorisation against the clock. */
#ifndef CHOLESKY_FACTOR_H
#define CHOLESKY_FACTOR_H

#include "profile.h"
#include "tiled_matrix.h"

struct factor_result {
    double seconds; /* from the first submit to the end of the last task, with the data resident */
    struct kernel_time kernel[BLAS_KERNEL_COUNT];
    double log_determinant; /* of A */
};

/* Pays a GPU's one-off costs, the handles of each stream and the loading of kernels, on a matrix
 * that has the same shapes of tile but few of them. */
bool factor_warm_up(const struct engine *engine, struct tiling tiling);

/* Turns A into L, or says that it is not positive definite. */
bool factor(struct tiled_matrix *a, struct factor_result *result);

/* The floating-point operations in a factorisation, as LAPACK counts them. */
double factor_flops(size_t order);

#endif
