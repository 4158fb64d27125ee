/* A map from the elements of a buffer to some state, kept as *cells*: boxes with one state each.
 *
 * The last dimension is cut into bands, each band is cut along the dimension before, and so on. A
 * cut reaches only as far as the box that needs it, and finding a cell takes logarithmic time. */
#ifndef DAGR_BASE_REGIONS_H
#define DAGR_BASE_REGIONS_H

#include "base/box.h"
#include "base/spans.h"
#include "base/tuning.h"

struct cell_type {
    size_t size;
    bool (*copy)(void *to, const void *from); /* into zeros; false if out of memory */
    void (*destroy)(void *cell);              /* also of one whose copy failed */
    bool (*equal)(const void *a, const void *b);
};

/* Bands that cover one dimension. */
struct axis {
    struct span *set;
    struct band *first;
};

struct band {
    struct span span;
    struct band *next;
    uint64_t stamp;      /* see regions_stamp */
    struct axis inner[]; /* in dimension 0, the cell's state instead */
};

struct regions {
    const struct cell_type *type;
    size_t rank;
    struct box bounds;
    struct axis top;
    size_t cells;
    struct band *spare_cells; /* kept so that their stamps can still be read */
    uint64_t last_stamp;
    uint64_t debt;
};

/* One cell, of zeros. NULL if out of memory. */
struct regions *regions_create(const struct cell_type *type, size_t rank, const struct box *bounds);
void regions_destroy(struct regions *regions);

/* A number that changes when the cell is cut, joined or gone. It can be read as long as the regions
 * last, so that a pointer to a cell can be kept and checked. */
static inline uint64_t regions_stamp(const void *cell)
{
    return CONTAINER_OF(cell, struct band, inner)->stamp;
}

/* Cuts cells until none straddles a face of the box. Returns false if out of memory. */
bool regions_cut(struct regions *regions, const struct box *box);

/* Joins neighbouring cells in the box that have the same state. */
void regions_tidy(struct regions *regions, const struct box *box);

/* Stretches the first cell over everything, and returns it. */
void *regions_collapse(struct regions *regions);

/* ---- Bounding the work ----
 *
 * Visiting and making cells runs up a debt, and each access pays some off. When the regions are
 * overworked their owner tries regions_recover, collapses them if that fails, and forgives. */

static inline void regions_credit_access(struct regions *regions)
{
    regions->debt -= MIN(regions->debt, VISITS_PER_ACCESS);
}

/* Credits one access. `allowance` is how many cells there may be beyond MAX_CELLS. */
bool regions_are_overworked(struct regions *regions, size_t allowance);

/* Tidies everything, and returns whether that was enough. */
bool regions_recover(struct regions *regions, size_t allowance);

void regions_forgive(struct regions *regions);

/* ---- Walking ---- */

struct walk {
    struct regions *regions;
    const struct box *within;
    struct band *at[DAGR_MAX_RANK];
    struct box box; /* the part of the current cell that is within */
};

void *regions_first(struct regions *regions, const struct box *within, struct walk *walk);
void *regions_next(struct walk *walk);

/* Visits the cells that overlap a box, with dimension 0 fastest. */
#define REGIONS_FOR_EACH(type, cell, walk, regions, box)                                           \
    for (type *cell /* NOLINT(bugprone-macro-parentheses) */ = regions_first(regions, box, walk);  \
         cell; (cell) = regions_next(walk))

#endif
