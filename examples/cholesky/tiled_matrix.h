/* A square matrix in LAPACK's layout, wrapped as one buffer, with a view of each tile of its lower
 * triangle. */
#ifndef CHOLESKY_TILED_MATRIX_H
#define CHOLESKY_TILED_MATRIX_H

#include "engine.h"
#include "entries.h"

enum {
    MAX_ORDER = 1000000,       /* 4 TB of tiles */
    MAX_TILES_PER_SIDE = 1024, /* 180 million tasks */
};

struct tiled_matrix {
    const struct engine *engine;
    size_t order;
    size_t tile; /* the order of every diagonal tile but the last, which may be smaller */
    size_t per_side;
    void *memory;
    dagr_buffer *whole;
    dagr_buffer **tiles;
};

/* A matrix of zeros. A tile of 0 suits the device. Destroy it whether or not this succeeds. */
bool tiled_matrix_create(struct tiled_matrix *matrix, const struct engine *engine, const char *name,
                         size_t order, size_t tile);
void tiled_matrix_destroy(struct tiled_matrix *matrix);

/* The tile in row i and column j of tiles, for i >= j. */
dagr_buffer *tile_at(const struct tiled_matrix *matrix, size_t i, size_t j);
dagr_box tile_box(const struct tiled_matrix *matrix, size_t i, size_t j);

/* The rows of the tiles in row i, and the columns of those in column i. */
int tile_extent(const struct tiled_matrix *matrix, size_t i);

/* Submits one of the row kernels on a tile. `access` is dagr_read, dagr_update or dagr_overwrite,
 * and `more` holds the arguments that follow the tile's pitch. */
bool submit_on_rows(const struct tiled_matrix *matrix, size_t i, size_t j, enum kernel kernel,
                    dagr_arg access(dagr_buffer *), const dagr_arg *more, size_t more_count);

/* Stores entries of the lower triangle. */
bool tiled_matrix_load(struct tiled_matrix *matrix, const struct entries *entries);

/* These submit their work and return. The Lehmer matrix, a_ij = min(i, j) / max(i, j), is dense and
 * positive definite, and its factor is l_ij = sqrt(2j - 1) / i. */
bool tiled_matrix_set_lehmer(struct tiled_matrix *matrix);
bool tiled_matrix_copy(const struct tiled_matrix *from, struct tiled_matrix *to);
bool tiled_matrix_update_host(const struct tiled_matrix *matrix);

#endif
