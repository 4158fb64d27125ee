#include "device/move.h"

#include "base/error.h"

enum { LARGEST_PITCH = INT32_MAX }; /* that CUDA takes */

static dagr_status copy_plane(const struct backend *backend, void *stream,
                              const struct movement *plane)
{
    /* NVIDIA's OpenCL refuses a rectangle if the gap after its last row is outside the allocation.
     */
    if (plane->extent[1] > 1 && MAX(plane->to.pitch[1], plane->from.pitch[1]) <= LARGEST_PITCH &&
        !backend->copy(stream, plane))
        return DAGR_OK;
    for (size_t j = 0; j < plane->extent[1]; j++) {
        struct movement row = movement_slice(plane, 1, j, j + 1);
        TRY(backend->copy(stream, &row));
    }
    return DAGR_OK;
}

dagr_status move_copy(const struct backend *backend, void *stream, struct movement movement)
{
    movement_simplify(&movement);
    for (size_t k = 0; k < movement.extent[2]; k++) {
        struct movement plane = movement_slice(&movement, 2, k, k + 1);
        TRY(copy_plane(backend, stream, &plane));
    }
    return DAGR_OK;
}

dagr_status move_and_wait(const struct backend *backend, void *stream,
                          const struct movement *movement)
{
    dagr_status status = move_copy(backend, stream, *movement);
    dagr_status drained = backend->drain(stream);
    return status ? status : drained;
}

/* Has the driver fill as much of the first row as it can, or else writes one pattern. */
static dagr_status seed_fill(const struct backend *backend, void *stream, struct movement *seed,
                             const void *pattern, size_t pattern_size)
{
    size_t offset = seed->to.offset;
    uintptr_t address = offset + (backend->has_addresses ? (uintptr_t)seed->to.memory : 0);
    if (pattern_size <= backend->largest_fill_pattern && !(pattern_size & (pattern_size - 1)) &&
        offset < backend->fill_reach && address % pattern_size == 0) {
        seed->extent[0] = MIN(seed->extent[0], backend->fill_reach - offset);
        return backend->fill(stream, &seed->to, seed->extent[0], pattern, pattern_size);
    }
    seed->extent[0] = pattern_size;
    seed->from = site_packed((void *)pattern, seed->extent);
    return backend->copy(stream, seed);
}

/* Doubles what is filled, along each dimension in turn. */
dagr_status move_fill(const struct backend *backend, void *stream, struct movement movement,
                      const void *pattern, size_t pattern_size)
{
    movement.from = movement.to;
    movement_simplify(&movement);
    struct movement filled = {.to = movement.to, .extent = {movement.extent[0], 1, 1}};
    TRY(seed_fill(backend, stream, &filled, pattern, pattern_size));
    filled.from = filled.to;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        while (filled.extent[d] < movement.extent[d]) {
            size_t done = filled.extent[d], count = MIN(done, movement.extent[d] - done);
            struct movement step = movement_slice(&filled, d, done, done + count);
            step.from = filled.from;
            TRY(move_copy(backend, stream, step));
            filled.extent[d] += count;
        }
    }
    return DAGR_OK;
}
