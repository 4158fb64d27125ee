/* Runs the factorisation against the clock, and checks it. */
#ifndef CHOLESKY_FACTOR_H
#define CHOLESKY_FACTOR_H

#include "profile.h"
#include "tiled_matrix.h"

/* Where the factor is when the clock stops. */
enum destination { WHERE_COMPUTED, ON_HOST };

struct factor_result {
    double seconds; /* from the first submit to the end of the last task */
    struct kernel_time kernel[BLAS_KERNEL_COUNT];
    double log_determinant; /* of A */
    double largest_pivot;
};

/* Pays a GPU's one-off costs, the handles of each stream and the loading of kernels, on a matrix
 * that has the same shapes of tile as this one but few of them. */
bool factor_warm_up(const struct tiled_matrix *like);

/* Turns A into L, or says that it is not positive definite. */
bool factor(struct tiled_matrix *a, enum destination destination, struct factor_result *result);

/* |A - L L^T| / |A| in the Frobenius norm, measured where the tiles lie. A is left holding the
 * difference. */
bool factor_residual(struct tiled_matrix *a, const struct tiled_matrix *l,
                     const struct factor_result *result, double *residual);

/* The floating-point operations in a factorisation, as LAPACK counts them. */
double factor_flops(size_t order);

#endif
