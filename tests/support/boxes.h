/* The geometry of boxes and of the arrays that they lie in. */
#ifndef TESTS_BOXES_H
#define TESTS_BOXES_H

#include "support/dice.h"

#include <dagr/dagr.h>

/* The offsets, then the extents. */
#define BOX1(i, l) (&(dagr_box){{i}, {1, {l}}})
#define BOX2(i, j, l, m) (&(dagr_box){{i, j}, {2, {l, m}}})
#define BOX3(i, j, k, l, m, n) (&(dagr_box){{i, j, k}, {3, {l, m, n}}})

/* Where an array's elements lie. The pitch along a dimension that it lacks is 0. */
typedef struct layout {
    dagr_shape shape;
    size_t pitch[DAGR_MAX_RANK];
} layout;

/* Leaves `gap` elements after each row, and as many again after each plane. */
layout make_layout(dagr_shape shape, size_t gap);
layout layout_of_mapping(const dagr_mapping *mapping);

/* The elements of an array, gaps included. */
size_t span_of(const layout *self);

/* Where the nth element of a box lies, or of the whole array if the box is NULL. */
size_t offset_in(const layout *self, const dagr_box *box, size_t n);

/* Describes words with that layout. The pitches are given only if there are gaps. */
dagr_buffer_desc describe_words(const char *name, const layout *self);

/* 1 along a dimension that the shape lacks. */
size_t extent_of(dagr_shape shape, size_t dimension);
size_t volume_of(dagr_shape shape);
bool fits_in(dagr_shape inner, dagr_shape outer);

bool same_box(const dagr_box *a, const dagr_box *b);
bool boxes_overlap(const dagr_box *a, const dagr_box *b);

/* A box of a view, as a box of the view's parent. */
dagr_box box_in_parent(const dagr_box *view, const dagr_box *box);

/* Never empty. */
dagr_shape random_shape(dice *random, dagr_shape most);
dagr_box random_box(dice *random, dagr_shape shape, dagr_shape within);

/* The dagr_pitch that goes with a buffer argument. */
dagr_arg pitch_of(dagr_arg access, size_t dimension);

#endif
