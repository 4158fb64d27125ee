#include "measure.h"

#include "errors.h"
#include "graph.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* A number for each row of a matrix, at first zero. */
struct vector {
    double *values;
    dagr_buffer *buffer;
};

static bool vector_create(struct vector *vector, const struct tiled_matrix *matrix,
                          const char *name)
{
    *vector = (struct vector){.values = calloc(matrix->tiling.order, sizeof(double))};
    if (!vector->values)
        return FAIL("out of memory");
    dagr_buffer_desc desc = {
        .name = name,
        .host = vector->values,
        .element_size = sizeof(double),
        .shape = DAGR_SHAPE(matrix->tiling.order),
    };
    return succeeded(dagr_buffer_create(matrix->engine->runtime, &desc, &vector->buffer));
}

/* Destroying the buffer waits for its tasks and writes it back. NULL unless all went well. */
static double *vector_finish(struct vector *vector, bool submitted)
{
    if (succeeded(dagr_buffer_destroy(vector->buffer)) && submitted)
        return vector->values;
    free(vector->values);
    return NULL;
}

double *measure_diagonal(const struct tiled_matrix *matrix)
{
    struct vector diagonal;
    bool ok = vector_create(&diagonal, matrix, "diagonal");
    const dagr_arg more[] = {dagr_update(diagonal.buffer)};
    for (size_t k = 0; ok && k < matrix->tiling.per_side; k++)
        ok = submit_on_rows(matrix, k, k, COPY_DIAGONAL, dagr_read, more, 1);
    return vector_finish(&diagonal, ok);
}

/* The Frobenius norm of scale times the symmetric matrix. */
static bool measure_norm(const struct tiled_matrix *matrix, double scale, double *norm)
{
    struct vector sums;
    bool ok = vector_create(&sums, matrix, "row sums");
    const dagr_arg more[] = {dagr_update(sums.buffer), DAGR_VALUE(scale)};
    for (size_t i = 0; i < matrix->tiling.per_side; i++)
        for (size_t j = 0; ok && j <= i; j++)
            ok = submit_on_rows(matrix, i, j, ADD_ROW_SQUARES, dagr_read, more, 2);

    double *row_sums = vector_finish(&sums, ok), total = 0;
    if (!row_sums)
        return false;
    for (size_t row = 0; row < matrix->tiling.order; row++)
        total += row_sums[row];
    free(row_sums);
    *norm = sqrt(total);
    return true;
}

/* A scale that keeps the squares from overflowing or vanishing. The largest element of a positive
 * definite matrix is on its diagonal. */
static bool choose_scale(const struct tiled_matrix *a, double *scale)
{
    double *diagonal = measure_diagonal(a), largest = DBL_MIN;
    if (!diagonal)
        return false;
    for (size_t row = 0; row < a->tiling.order; row++)
        largest = fmax(largest, diagonal[row]);
    free(diagonal);
    *scale = 1 / largest;
    return true;
}

bool measure_residual(struct tiled_matrix *a, struct tiled_matrix *l, double *residual)
{
    double scale, norm_of_a, norm_of_difference;
    if (!choose_scale(a, &scale) || !measure_norm(a, scale, &norm_of_a) ||
        !submit_subtract_product(a, l) || !measure_norm(a, scale, &norm_of_difference))
        return false;
    *residual = norm_of_difference / norm_of_a;
    return true;
}
