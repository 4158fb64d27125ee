#include "tiled_matrix.h"

#include "errors.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static size_t triangular(size_t n)
{
    return n * (n + 1) / 2;
}

struct tiling tiling_of(size_t order, size_t tile)
{
    return (struct tiling){order, MIN(tile, order), howmany(order, tile)};
}

static size_t stored_elements(struct tiling tiling)
{
    size_t whole_tiles = tiling.per_side - 1;
    size_t last_rows = tiling.order - whole_tiles * tiling.tile;
    return triangular(whole_tiles) * tiling.tile * tiling.tile + last_rows * tiling.order;
}

bool tiling_check(struct tiling tiling, size_t copies, const dagr_device_info *device)
{
    size_t bytes = copies * stored_elements(tiling) * sizeof(double);
    if (bytes > device->memory_bytes)
        return FAIL(
            "the matrix is too large: order %zu needs %.1f GB of memory, and %s has %.1f GB",
            tiling.order, (double)bytes / 1e9, device->id, (double)device->memory_bytes / 1e9);
    if (tiling.per_side > MAX_TILES_PER_SIDE)
        return FAIL("a tile of %zu makes more than %d tiles along a side: use one of %zu or more",
                    tiling.tile, MAX_TILES_PER_SIDE, howmany(tiling.order, MAX_TILES_PER_SIDE));
    return true;
}

dagr_buffer *tile_at(const struct tiled_matrix *matrix, size_t i, size_t j)
{
    return matrix->tiles[triangular(i) + j];
}

int tile_extent(const struct tiled_matrix *matrix, size_t i)
{
    return (int)MIN(matrix->tiling.tile, matrix->tiling.order - i * matrix->tiling.tile);
}

bool tiled_matrix_create(struct tiled_matrix *matrix, const struct engine *engine, const char *name,
                         struct tiling tiling)
{
    *matrix = (struct tiled_matrix){.engine = engine, .tiling = tiling};
    matrix->tiles = calloc(triangular(tiling.per_side), sizeof *matrix->tiles);
    if (!matrix->tiles)
        return FAIL("out of memory");

    for (size_t i = 0; i < tiling.per_side; i++) {
        for (size_t j = 0; j <= i; j++) {
            char tile_name[64];
            snprintf(tile_name, sizeof tile_name, "%s(%zu,%zu)", name, i, j);
            dagr_buffer_desc desc = {
                .name = tile_name,
                .element_size = sizeof(double),
                .shape = DAGR_SHAPE(tile_extent(matrix, i), tile_extent(matrix, j)),
            };
            if (!succeeded(
                    dagr_buffer_create(engine->runtime, &desc, &matrix->tiles[triangular(i) + j])))
                return false;
        }
    }
    return true;
}

void tiled_matrix_destroy(struct tiled_matrix *matrix)
{
    /* A failure that made a tile invalid is reported by the wait on the queue. */
    for (size_t i = 0; matrix->tiles && i < triangular(matrix->tiling.per_side); i++)
        dagr_buffer_destroy(matrix->tiles[i]);
    free(matrix->tiles);
    *matrix = (struct tiled_matrix){0};
}

bool submit_on_rows(const struct tiled_matrix *matrix, size_t i, size_t j, enum kernel kernel,
                    dagr_arg access(dagr_buffer *), const dagr_arg *more, size_t more_count)
{
    enum { SHARED = 3, MOST = 5 };
    assert(SHARED + more_count <= MOST);
    struct tile_place place = {
        .first_row = i * matrix->tiling.tile,
        .first_column = j * matrix->tiling.tile,
        .columns = tile_extent(matrix, j),
    };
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

/* Stores the entries that lie in one column of tiles, mapping only the tiles that they fall in. */
static bool load_column(struct tiled_matrix *matrix, size_t j, const struct entry *begin,
                        const struct entry *end)
{
    const size_t tile = matrix->tiling.tile;
    dagr_mapping *mappings = calloc(matrix->tiling.per_side, sizeof *mappings);
    if (!mappings)
        return FAIL("out of memory");

    bool ok = true;
    for (const struct entry *entry = begin; ok && entry < end; entry++) {
        size_t i = entry->row / tile;
        ok = mappings[i].data ||
             succeeded(dagr_map(dagr_update(tile_at(matrix, i, j)), &mappings[i]));
        if (ok) {
            double *data = mappings[i].data;
            data[entry->row % tile + entry->column % tile * mappings[i].pitch[1]] = entry->value;
        }
    }
    for (size_t i = j; i < matrix->tiling.per_side; i++)
        if (mappings[i].data)
            ok = succeeded(dagr_unmap(&mappings[i])) && ok;
    free(mappings);
    return ok;
}

bool tiled_matrix_load(struct tiled_matrix *matrix, const struct entries *entries)
{
    for (size_t begin = 0, end = 0; begin < entries->count; begin = end) {
        size_t j = entries->items[begin].column / matrix->tiling.tile;
        while (end < entries->count && entries->items[end].column / matrix->tiling.tile == j)
            end++;
        if (!load_column(matrix, j, &entries->items[begin], &entries->items[end]))
            return false;
    }
    return true;
}

bool tiled_matrix_set_lehmer(struct tiled_matrix *matrix)
{
    for (size_t i = 0; i < matrix->tiling.per_side; i++)
        for (size_t j = 0; j <= i; j++)
            if (!submit_on_rows(matrix, i, j, LEHMER, dagr_overwrite, NULL, 0))
                return false;
    return true;
}

bool tiled_matrix_copy(const struct tiled_matrix *from, struct tiled_matrix *to)
{
    for (size_t i = 0; i < triangular(from->tiling.per_side); i++) {
        dagr_copy_desc copy = {.from = from->tiles[i], .to = to->tiles[i]};
        if (!succeeded(dagr_copy(to->engine->queue, &copy, NULL)))
            return false;
    }
    return true;
}

bool tiled_matrix_prefetch(const struct tiled_matrix *matrix)
{
    for (size_t i = 0; i < triangular(matrix->tiling.per_side); i++)
        if (!succeeded(dagr_prefetch(matrix->engine->queue, dagr_read(matrix->tiles[i]), NULL)))
            return false;
    return true;
}
