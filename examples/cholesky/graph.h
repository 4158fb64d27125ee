/* The task graphs. Each is a serial loop nest: Dagr finds the parallelism in the access modes. */
#ifndef CHOLESKY_GRAPH_H
#define CHOLESKY_GRAPH_H

#include "profile.h"
#include "tiled_matrix.h"

/* Submits the tasks that turn A into L. infos, an int for each diagonal tile, receives 0 or the row
 * of that tile, from 1, whose pivot was not positive. */
bool submit_cholesky(struct tiled_matrix *a, dagr_buffer *infos, struct profile *profile);

/* Submits the tasks of A -= L L^T. The diagonal tiles of L must have zeros above the diagonal. */
bool submit_subtract_product(struct tiled_matrix *a, const struct tiled_matrix *l);

#endif
