/* Measures matrices on their device, so that only a vector comes back to the host. */
#ifndef CHOLESKY_MEASURE_H
#define CHOLESKY_MEASURE_H

#include "tiled_matrix.h"

/* An array for the caller to free, or NULL after a message. */
double *measure_diagonal(const struct tiled_matrix *matrix);

/* |A - L L^T| / |A| in the Frobenius norm. A is left holding the difference. */
bool measure_residual(struct tiled_matrix *a, struct tiled_matrix *l, double *residual);

#endif
