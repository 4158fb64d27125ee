/* Memory laid out as planes of rows of bytes, with gaps between. */
#ifndef DAGR_BASE_STRIDED_H
#define DAGR_BASE_STRIDED_H

#include <dagr/dagr.h>

/* Where such a block is. */
struct site {
    void *memory; /* a host pointer, or a driver's handle */
    size_t offset;
    size_t pitch[DAGR_MAX_RANK]; /* in bytes; the first is not used */
    bool on_host;
};

/* A copy, or with `from` a copy of `to`, a fill. */
struct movement {
    struct site to, from;
    size_t extent[DAGR_MAX_RANK]; /* bytes in a row, rows in a plane, planes */
};

static inline size_t movement_bytes(const struct movement *movement)
{
    return movement->extent[0] * movement->extent[1] * movement->extent[2];
}

/* `pitch` is in elements. */
struct site site_at(void *memory, size_t offset, const size_t pitch[DAGR_MAX_RANK],
                    size_t element_size);

/* Host memory with no gaps. */
struct site site_packed(void *memory, const size_t extent[DAGR_MAX_RANK]);

/* Joins the dimensions that have no gap between them on either side. */
void movement_simplify(struct movement *movement);

/* The part from `begin` to `end` along one dimension. */
struct movement movement_slice(const struct movement *movement, size_t dimension, size_t begin,
                               size_t end);

/* Sets the `index`th of the parts, each of at most `limit` bytes, that make up the movement.
 * Returns false if there are not that many. */
bool movement_part(const struct movement *movement, size_t limit, size_t index,
                   struct movement *part);

/* Both sites must be on the host. */
void movement_copy(const struct movement *movement);
void movement_fill(const struct movement *movement, const void *pattern, size_t pattern_size);

/* `size` is a multiple of the pattern's, and not 0. */
void repeat_pattern(void *to, size_t size, const void *pattern, size_t pattern_size);

/* Whether the two sides, which may have different extents, share a byte. Pitches must not make a
 * block overlap itself. */
bool sites_overlap(const struct site *a, const size_t a_extent[DAGR_MAX_RANK], const struct site *b,
                   const size_t b_extent[DAGR_MAX_RANK]);

#endif
