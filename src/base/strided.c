#include "base/strided.h"

#include "base/compiler.h"

#include <string.h>

struct site site_at(void *memory, size_t offset, const size_t pitch[DAGR_MAX_RANK],
                    size_t element_size)
{
    return (struct site){.memory = memory,
                         .offset = offset * element_size,
                         .pitch = {1, pitch[1] * element_size, pitch[2] * element_size}};
}

struct site site_packed(void *memory, const size_t extent[DAGR_MAX_RANK])
{
    return (struct site){
        .memory = memory, .pitch = {1, extent[0], extent[0] * extent[1]}, .on_host = true};
}

void movement_simplify(struct movement *movement)
{
    size_t *extent = movement->extent, *to = movement->to.pitch, *from = movement->from.pitch;
    size_t last = 0;
    to[0] = from[0] = 1;
    for (size_t d = 1; d < DAGR_MAX_RANK; d++) {
        size_t count = extent[d];
        extent[d] = 1;
        if (count == 1)
            continue;
        if (to[d] != to[last] * extent[last] || from[d] != from[last] * extent[last]) {
            last++;
            to[last] = to[d];
            from[last] = from[d];
        }
        extent[last] *= count;
    }
}

struct movement movement_slice(const struct movement *movement, size_t dimension, size_t begin,
                               size_t end)
{
    struct movement slice = *movement;
    slice.to.offset += begin * (dimension ? slice.to.pitch[dimension] : 1);
    slice.from.offset += begin * (dimension ? slice.from.pitch[dimension] : 1);
    slice.extent[dimension] = end - begin;
    return slice;
}

bool movement_part(const struct movement *movement, size_t limit, size_t index,
                   struct movement *part)
{
    *part = *movement;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        size_t extent = movement->extent[d], step = MIN(limit, extent),
               count = (extent - 1) / step + 1;
        size_t begin = index % count * step;
        *part = movement_slice(part, d, begin, MIN(begin + step, extent));
        index /= count;
        limit /= step;
    }
    return index == 0;
}

static char *row_of(const struct site *site, size_t row, size_t plane)
{
    return (char *)site->memory + site->offset + row * site->pitch[1] + plane * site->pitch[2];
}

void movement_copy(const struct movement *movement)
{
    for (size_t k = 0; k < movement->extent[2]; k++)
        for (size_t j = 0; j < movement->extent[1]; j++)
            memcpy(row_of(&movement->to, j, k), row_of(&movement->from, j, k), movement->extent[0]);
}

void repeat_pattern(void *to, size_t size, const void *pattern, size_t pattern_size)
{
    enum { BLOCK = 16 << 10 }; /* what is repeated stays in the fastest cache */
    if (pattern_size == 1) {
        memset(to, *(const unsigned char *)pattern, size);
        return;
    }
    memcpy(to, pattern, pattern_size);
    for (size_t done = pattern_size, block = done; done < size; done += block) {
        block = block < BLOCK ? done : block;
        memcpy((char *)to + done, to, MIN(block, size - done));
    }
}

void movement_fill(const struct movement *movement, const void *pattern, size_t pattern_size)
{
    for (size_t k = 0; k < movement->extent[2]; k++)
        for (size_t j = 0; j < movement->extent[1]; j++)
            repeat_pattern(row_of(&movement->to, j, k), movement->extent[0], pattern, pattern_size);
}

/* ---- Overlap ---- */

/* The first address from this one on that belongs to the block, or UINTPTR_MAX. */
static uintptr_t next_in_block(const struct site *site, const size_t *extent, uintptr_t address)
{
    uintptr_t first = (uintptr_t)row_of(site, 0, 0);
    if (address <= first)
        return first;
    size_t rest = address - first;
    size_t plane = extent[2] > 1 ? MIN(rest / site->pitch[2], extent[2] - 1) : 0;
    rest -= plane * site->pitch[2];
    size_t row = extent[1] > 1 ? MIN(rest / site->pitch[1], extent[1] - 1) : 0;
    if (rest - row * site->pitch[1] < extent[0])
        return address;
    if (row + 1 < extent[1])
        return (uintptr_t)row_of(site, row + 1, plane);
    return plane + 1 < extent[2] ? (uintptr_t)row_of(site, 0, plane + 1) : UINTPTR_MAX;
}

/* The usual case, tiles of one matrix that take different parts of its rows, needs no search. */
static bool keep_to_own_columns(const struct site *a, const size_t *a_extent, const struct site *b,
                                const size_t *b_extent)
{
    size_t pitch = a->pitch[1];
    if (!pitch || b->pitch[1] != pitch || a->pitch[2] % pitch || b->pitch[2] % pitch)
        return false;
    size_t gap =
        ((uintptr_t)row_of(b, 0, 0) % pitch + pitch - (uintptr_t)row_of(a, 0, 0) % pitch) % pitch;
    return gap >= a_extent[0] && gap + b_extent[0] <= pitch;
}

bool sites_overlap(const struct site *a, const size_t a_extent[DAGR_MAX_RANK], const struct site *b,
                   const size_t b_extent[DAGR_MAX_RANK])
{
    if (keep_to_own_columns(a, a_extent, b, b_extent))
        return false;
    /* Each leaps to its next byte at or beyond the other's. */
    for (uintptr_t in_a = next_in_block(a, a_extent, 0); in_a != UINTPTR_MAX;) {
        uintptr_t in_b = next_in_block(b, b_extent, in_a);
        if (in_b == in_a)
            return true;
        in_a = next_in_block(a, a_extent, in_b);
    }
    return false;
}
