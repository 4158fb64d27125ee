#include "base/regions.h"

#include <stdlib.h>

/* NOLINTBEGIN(misc-no-recursion): one level for each dimension. */

static struct band *band_at(const struct axis *axis, size_t index)
{
    if (index < axis->first->span.end)
        return axis->first;
    return CONTAINER_OF(spans_find(axis->set, index, index + 1), struct band, span);
}

static struct band *band_create(struct regions *regions, size_t dimension, size_t begin, size_t end)
{
    size_t size = sizeof(struct band) + (dimension ? sizeof(struct axis) : regions->type->size);
    struct band *spare = dimension ? NULL : regions->spare_cells,
                *band = spare ? spare : malloc(size);
    if (!band)
        return NULL;
    if (spare)
        regions->spare_cells = spare->next;
    memset(band, 0, size);
    band->span = (struct span){.begin = begin, .end = end};
    band->stamp = ++regions->last_stamp;
    regions->cells += !dimension;
    regions->debt += VISITS_PER_CUT;
    return band;
}

/* For a band whose extent has changed. */
static void band_restamp(struct regions *regions, size_t dimension, struct band *band)
{
    band->stamp = ++regions->last_stamp;
    for (struct band *inner = dimension ? band->inner->first : NULL; inner; inner = inner->next)
        band_restamp(regions, dimension - 1, inner);
}

/* Frees the band and those after it. */
static void bands_destroy(struct regions *regions, size_t dimension, struct band *band)
{
    while (band) {
        struct band *next = band->next;
        if (dimension) {
            bands_destroy(regions, dimension - 1, band->inner->first);
            free(band);
        } else {
            regions->type->destroy(band->inner);
            regions->cells--;
            band->stamp = 0;
            band->next = regions->spare_cells;
            regions->spare_cells = band;
        }
        band = next;
    }
}

/* `previous` is NULL for the first. */
static void axis_insert(struct axis *axis, struct band *previous, struct band *band)
{
    struct band **link = previous ? &previous->next : &axis->first;
    band->next = *link;
    *link = band;
    spans_insert(&axis->set, &band->span);
}

/* A copy of the band from `begin` on, or NULL. */
static struct band *band_copy(struct regions *regions, size_t dimension, const struct band *band,
                              size_t begin)
{
    struct band *copy = band_create(regions, dimension, begin, band->span.end);
    if (!copy)
        return NULL;
    bool whole = dimension || regions->type->copy(copy->inner, band->inner);
    struct band *last = NULL;
    for (const struct band *from = dimension ? band->inner->first : NULL; from && whole;
         from = from->next) {
        struct band *added = band_copy(regions, dimension - 1, from, from->span.begin);
        whole = added;
        if (added)
            axis_insert(copy->inner, last, added);
        last = added;
    }
    if (whole)
        return copy;
    bands_destroy(regions, dimension, copy);
    return NULL;
}

/* ---- Cutting ---- */

static bool band_split(struct regions *regions, size_t dimension, struct axis *axis,
                       struct band *band, size_t index)
{
    struct band *rest = band_copy(regions, dimension, band, index);
    if (!rest)
        return false;
    band->span.end = index; /* inserting its neighbour brings the set up to date with this */
    axis_insert(axis, band, rest);
    band_restamp(regions, dimension, band);
    return true;
}

static bool axis_cut(struct regions *regions, size_t dimension, struct axis *axis,
                     const struct box *box)
{
    size_t begin = box->begin[dimension], end = box->end[dimension];
    struct band *band = band_at(axis, begin);
    if (band->span.begin < begin) {
        if (!band_split(regions, dimension, axis, band, begin))
            return false;
        band = band->next;
    }
    for (; band && band->span.begin < end; band = band->next) {
        regions->debt++;
        if (band->span.end > end && !band_split(regions, dimension, axis, band, end))
            return false;
        if (dimension && !axis_cut(regions, dimension - 1, band->inner, box))
            return false;
    }
    return true;
}

bool regions_cut(struct regions *regions, const struct box *box)
{
    return axis_cut(regions, regions->rank - 1, &regions->top, box);
}

/* ---- Joining ---- */

static bool bands_match(const struct regions *regions, size_t dimension, const struct band *a,
                        const struct band *b)
{
    if (!dimension)
        return regions->type->equal(a->inner, b->inner);
    for (a = a->inner->first, b = b->inner->first; a && b; a = a->next, b = b->next)
        if (a->span.end != b->span.end || !bands_match(regions, dimension - 1, a, b))
            return false;
    return true;
}

static void band_absorb_next(struct regions *regions, size_t dimension, struct axis *axis,
                             struct band *band)
{
    struct band *next = band->next;
    spans_remove(&axis->set, &next->span);
    spans_remove(&axis->set, &band->span);
    band->span.end = next->span.end;
    spans_insert(&axis->set, &band->span);
    band->next = next->next;
    next->next = NULL;
    bands_destroy(regions, dimension, next);
    band_restamp(regions, dimension, band);
}

static void axis_tidy(struct regions *regions, size_t dimension, struct axis *axis,
                      const struct box *box)
{
    struct band *previous = NULL;
    for (struct band *band = band_at(axis, box->begin[dimension]);
         band && band->span.begin < box->end[dimension]; band = previous->next) {
        if (dimension)
            axis_tidy(regions, dimension - 1, band->inner, box);
        if (previous && bands_match(regions, dimension, previous, band))
            band_absorb_next(regions, dimension, axis, previous);
        else
            previous = band;
    }
}

/* NOLINTEND(misc-no-recursion) */

void regions_tidy(struct regions *regions, const struct box *box)
{
    axis_tidy(regions, regions->rank - 1, &regions->top, box);
}

void *regions_collapse(struct regions *regions)
{
    struct axis *axis = &regions->top;
    for (size_t dimension = regions->rank; dimension--; axis = axis->first->inner) {
        struct band *band = axis->first;
        bands_destroy(regions, dimension, band->next);
        band->span.end = regions->bounds.end[dimension];
        *axis = (struct axis){0};
        axis_insert(axis, NULL, band);
        band->stamp = ++regions->last_stamp;
    }
    return axis;
}

/* ---- Bounding the work ---- */

bool regions_are_overworked(struct regions *regions, size_t allowance)
{
    regions_credit_access(regions);
    return regions->debt > VISITS_IN_A_BURST || regions->cells > MAX_CELLS + allowance;
}

bool regions_recover(struct regions *regions, size_t allowance)
{
    regions_tidy(regions, &regions->bounds);
    return regions->cells <=
           (regions->debt > VISITS_IN_A_BURST ? FEW_CELLS : (MAX_CELLS + allowance) / 2);
}

/* Only a little, or every round of joining would earn another burst. */
void regions_forgive(struct regions *regions)
{
    regions->debt = MIN(regions->debt, VISITS_IN_A_BURST - 16 * VISITS_PER_ACCESS);
}

/* ---- Walking ---- */

/* Goes from the current band of a dimension down to its first cell within the box. */
static void *walk_down(struct walk *walk, size_t dimension)
{
    for (;; dimension--) {
        const struct band *band = walk->at[dimension];
        walk->box.begin[dimension] = MAX(band->span.begin, walk->within->begin[dimension]);
        walk->box.end[dimension] = MIN(band->span.end, walk->within->end[dimension]);
        if (!dimension)
            return walk->at[0]->inner;
        walk->at[dimension - 1] = band_at(band->inner, walk->within->begin[dimension - 1]);
    }
}

void *regions_first(struct regions *regions, const struct box *within, struct walk *walk)
{
    size_t top = regions->rank - 1;
    walk->regions = regions;
    walk->within = within;
    walk->box = *within;
    walk->at[top] = band_at(&regions->top, within->begin[top]);
    return walk_down(walk, top);
}

void *regions_next(struct walk *walk)
{
    walk->regions->debt++;
    for (size_t dimension = 0; dimension < walk->regions->rank; dimension++) {
        if (walk->at[dimension]->span.end < walk->within->end[dimension]) {
            walk->at[dimension] = walk->at[dimension]->next;
            return walk_down(walk, dimension);
        }
    }
    return NULL;
}

/* ---- Creating and destroying ---- */

struct regions *regions_create(const struct cell_type *type, size_t rank, const struct box *bounds)
{
    struct regions *regions = malloc(sizeof *regions);
    if (!regions)
        return NULL;
    *regions = (struct regions){.type = type, .rank = rank, .bounds = *bounds};
    struct axis *axis = &regions->top;
    for (size_t dimension = rank; dimension--; axis = axis->first->inner) {
        struct band *band = band_create(regions, dimension, 0, bounds->end[dimension]);
        if (!band) {
            regions_destroy(regions);
            return NULL;
        }
        axis_insert(axis, NULL, band);
    }
    return regions;
}

void regions_destroy(struct regions *regions)
{
    if (!regions)
        return;
    bands_destroy(regions, regions->rank - 1, regions->top.first);
    for (struct band *spare; (spare = regions->spare_cells); free(spare))
        regions->spare_cells = spare->next;
    free(regions);
}
