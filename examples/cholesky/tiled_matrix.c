#include "tiled_matrix.h"

#include "errors.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

static size_t triangular(size_t n)
{
    return n * (n + 1) / 2;
}

/* An odd multiple of 128 bytes: with a power of two, a tile's columns would share few cache sets.
 */
static size_t padded_rows(size_t order)
{
    enum { ROWS = 128 / sizeof(double) };
    return (howmany(order, ROWS) | 1) * ROWS;
}

static size_t mapped_bytes(size_t order)
{
    return padded_rows(order) * order * sizeof(double);
}

dagr_buffer *tile_at(const struct tiled_matrix *matrix, size_t i, size_t j)
{
    return matrix->tiles[triangular(i) + j];
}

int tile_extent(const struct tiled_matrix *matrix, size_t i)
{
    return (int)MIN(matrix->tile, matrix->order - i * matrix->tile);
}

dagr_box tile_box(const struct tiled_matrix *matrix, size_t i, size_t j)
{
    return (dagr_box){.offset = {i * matrix->tile, j * matrix->tile},
                      .shape = DAGR_SHAPE(tile_extent(matrix, i), tile_extent(matrix, j))};
}

/* The mapping reserves nothing, so pages that no task or transfer touches cost nothing. */
static bool wrap_zeros(struct tiled_matrix *matrix, const char *name)
{
    void *memory = mmap(NULL, mapped_bytes(matrix->order), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return FAIL("out of memory");
    matrix->memory = memory;
    dagr_buffer_desc desc = {
        .name = name,
        .host = memory,
        .element_size = sizeof(double),
        .shape = DAGR_SHAPE(matrix->order, matrix->order),
        .pitch = {1, padded_rows(matrix->order)},
    };
    return succeeded(dagr_buffer_create(matrix->engine->runtime, &desc, &matrix->whole));
}

static bool view_tiles(struct tiled_matrix *matrix)
{
    matrix->tiles = calloc(triangular(matrix->per_side), sizeof *matrix->tiles);
    if (!matrix->tiles)
        return FAIL("out of memory");
    for (size_t j = 0; j < matrix->per_side; j++) {
        for (size_t i = j; i < matrix->per_side; i++) {
            dagr_box box = tile_box(matrix, i, j);
            if (!succeeded(
                    dagr_buffer_view(matrix->whole, &box, &matrix->tiles[triangular(i) + j])))
                return false;
        }
    }
    return true;
}

bool tiled_matrix_create(struct tiled_matrix *matrix, const struct engine *engine, const char *name,
                         size_t order, size_t tile)
{
    tile = MIN(tile ? tile : engine_default_tile(engine, order), order);
    *matrix = (struct tiled_matrix){
        .engine = engine, .order = order, .tile = tile, .per_side = howmany(order, tile)};
    if (matrix->per_side > MAX_TILES_PER_SIDE)
        return FAIL("a tile of %zu makes more than %d tiles along a side: use one of %zu or more",
                    tile, MAX_TILES_PER_SIDE, howmany(order, MAX_TILES_PER_SIDE));
    return wrap_zeros(matrix, name) && view_tiles(matrix);
}

void tiled_matrix_destroy(struct tiled_matrix *matrix)
{
    for (size_t i = 0; matrix->tiles && i < triangular(matrix->per_side); i++)
        dagr_buffer_destroy(matrix->tiles[i]);
    free(matrix->tiles);

    /* Overwriting drops what the devices hold, which destroying would otherwise write back. */
    dagr_mapping mapping;
    if (matrix->whole && dagr_map(dagr_overwrite(matrix->whole), &mapping) == DAGR_OK)
        dagr_unmap(&mapping);
    dagr_buffer_destroy(matrix->whole);
    if (matrix->memory)
        munmap(matrix->memory, mapped_bytes(matrix->order));
}

bool submit_on_rows(const struct tiled_matrix *matrix, size_t i, size_t j, enum kernel kernel,
                    dagr_arg access(dagr_buffer *), const dagr_arg *more, size_t more_count)
{
    enum { SHARED = 3, MOST = 5 };
    assert(SHARED + more_count <= MOST);
    struct tile_place place = {i * matrix->tile, j * matrix->tile, tile_extent(matrix, j)};
    dagr_buffer *tile = tile_at(matrix, i, j);
    dagr_arg args[MOST] = {DAGR_VALUE(place), access(tile), dagr_pitch(tile, 1)};
    for (size_t n = 0; n < more_count; n++)
        args[SHARED + n] = more[n];

    dagr_task task = {
        .kernel = matrix->engine->kernel[kernel],
        .range = DAGR_SHAPE(tile_extent(matrix, i)),
        .args = args,
        .arg_count = SHARED + more_count,
    };
    return succeeded(dagr_submit(matrix->engine->queue, &task, NULL));
}

bool tiled_matrix_load(struct tiled_matrix *matrix, const struct entries *entries)
{
    dagr_mapping mapping;
    if (!succeeded(dagr_map(dagr_update(matrix->whole), &mapping)))
        return false;
    double *a = mapping.data;
    for (size_t n = 0; n < entries->count; n++) {
        const struct entry *entry = &entries->items[n];
        a[entry->row + entry->column * mapping.pitch[1]] = entry->value;
    }
    return succeeded(dagr_unmap(&mapping));
}

bool tiled_matrix_set_lehmer(struct tiled_matrix *matrix)
{
    for (size_t j = 0; j < matrix->per_side; j++)
        for (size_t i = j; i < matrix->per_side; i++)
            if (!submit_on_rows(matrix, i, j, LEHMER, dagr_overwrite, NULL, 0))
                return false;
    return true;
}

bool tiled_matrix_copy(const struct tiled_matrix *from, struct tiled_matrix *to)
{
    for (size_t j = 0; j < from->per_side; j++) {
        for (size_t i = j; i < from->per_side; i++) {
            dagr_copy_desc copy = {.from = tile_at(from, i, j), .to = tile_at(to, i, j)};
            if (!succeeded(dagr_copy(to->engine->queue, &copy, NULL)))
                return false;
        }
    }
    return true;
}

bool tiled_matrix_update_host(const struct tiled_matrix *matrix)
{
    for (size_t j = 0; j < matrix->per_side; j++) {
        for (size_t i = j; i < matrix->per_side; i++) {
            dagr_arg tile = dagr_read(tile_at(matrix, i, j));
            if (!succeeded(dagr_update_host(matrix->engine->queue, tile, NULL)))
                return false;
        }
    }
    return true;
}
