/* The kernels that make and check a matrix where it lies, each in C and in CUDA C. Their range is
 * the rows of a tile, so neighbouring CUDA threads touch neighbouring elements. */
#include "kernels.h"

/* Fewer rows would have workers share the cache lines of every column. */
enum { MIN_ROWS = 128 };

/* Opens a CUDA kernel's body, with the parameters that all share and `row` set. */
#define CUDA_KERNEL(name, more_parameters)                                                         \
    "struct tile_place { size_t first_row, first_column, columns; };\n"                            \
    "extern \"C\" __global__\n"                                                                    \
    "void " name "(tile_place place, double *tile, size_t pitch" more_parameters ")\n"             \
    "{\n"                                                                                          \
    "    const size_t row = (size_t)blockIdx.x * blockDim.x + threadIdx.x;\n"

static int lehmer(const dagr_chunk *chunk)
{
    const struct tile_place *place = chunk->arg[0];
    double *tile = chunk->arg[1];
    const size_t pitch = dagr_chunk_pitch(chunk, 1, 1);
    for (size_t column = 0; column < place->columns; column++) {
        for (size_t row = chunk->begin[0]; row < chunk->end[0]; row++) {
            size_t i = place->first_row + row + 1, j = place->first_column + column + 1;
            tile[row + column * pitch] = i < j ? 0 : (double)j / (double)i;
        }
    }
    return 0;
}

static const char lehmer_cuda[] = CUDA_KERNEL("lehmer", "") //
    "    for (size_t column = 0; column < place.columns; column++) {\n"
    "        size_t i = place.first_row + row + 1, j = place.first_column + column + 1;\n"
    "        tile[row + column * pitch] = i < j ? 0 : (double)j / (double)i;\n"
    "    }\n"
    "}\n";

const dagr_kernel_desc lehmer_kernel = {
    .name = "lehmer",
    .cpu = lehmer,
    .min_chunk = MIN_ROWS,
    .cuda_source = lehmer_cuda,
};

static int tidy_diagonal(const dagr_chunk *chunk)
{
    const struct tile_place *place = chunk->arg[0];
    double *tile = chunk->arg[1], *diagonal = chunk->arg[3];
    const size_t pitch = dagr_chunk_pitch(chunk, 1, 1);
    for (size_t row = chunk->begin[0]; row < chunk->end[0]; row++) {
        diagonal[row] = tile[row + row * pitch];
        for (size_t column = row + 1; column < place->columns; column++)
            tile[row + column * pitch] = 0;
    }
    return 0;
}

static const char tidy_diagonal_cuda[] = CUDA_KERNEL("tidy_diagonal", ", double *diagonal") //
    "    diagonal[row] = tile[row + row * pitch];\n"
    "    for (size_t column = 0; column < place.columns; column++)\n"
    "        if (row < column)\n"
    "            tile[row + column * pitch] = 0;\n"
    "}\n";

const dagr_kernel_desc tidy_diagonal_kernel = {
    .name = "tidy_diagonal",
    .cpu = tidy_diagonal,
    .min_chunk = MIN_ROWS,
    .cuda_source = tidy_diagonal_cuda,
};

static int add_squares(const dagr_chunk *chunk)
{
    const struct tile_place *place = chunk->arg[0];
    const double *tile = chunk->arg[1], scale = *(const double *)chunk->arg[4];
    const size_t pitch = dagr_chunk_pitch(chunk, 1, 1);
    double *total = chunk->arg[3], sum = 0;
    for (size_t column = 0; column < place->columns; column++) {
        for (size_t row = chunk->begin[0]; row < chunk->end[0]; row++) {
            size_t i = place->first_row + row, j = place->first_column + column;
            double x = i < j ? 0 : scale * tile[row + column * pitch];
            sum += (i == j ? 1 : 2) * x * x;
        }
    }
    *total += sum;
    return 0;
}

static const char add_squares_cuda[] =
    CUDA_KERNEL("add_squares", ", double *total, double scale") //
    "    double sum = 0;\n"
    "    for (size_t column = 0; column < place.columns; column++) {\n"
    "        size_t i = place.first_row + row, j = place.first_column + column;\n"
    "        double x = i < j ? 0 : scale * tile[row + column * pitch];\n"
    "        sum += (i == j ? 1 : 2) * x * x;\n"
    "    }\n"
    "    atomicAdd(total, sum);\n"
    "}\n";

const dagr_kernel_desc add_squares_kernel = {
    .name = "add_squares",
    .cpu = add_squares,
    .min_chunk = MIN_ROWS,
    .cuda_source = add_squares_cuda,
};
