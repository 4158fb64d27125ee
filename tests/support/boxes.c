#include "support/boxes.h"

layout make_layout(dagr_shape shape, size_t gap)
{
    layout self = {shape, {1}};
    for (size_t d = 1; d < shape.rank; d++)
        self.pitch[d] = self.pitch[d - 1] * shape.extent[d - 1] + gap;
    return self;
}

layout layout_of_mapping(const dagr_mapping *mapping)
{
    return (layout){mapping->shape, {mapping->pitch[0], mapping->pitch[1], mapping->pitch[2]}};
}

size_t span_of(const layout *self)
{
    const size_t last = self->shape.rank - 1;
    return self->pitch[last] * self->shape.extent[last];
}

size_t offset_in(const layout *self, const dagr_box *box, size_t n)
{
    const dagr_shape *shape = box ? &box->shape : &self->shape;
    size_t offset = 0;
    for (size_t d = 0; d < shape->rank; n /= shape->extent[d++])
        offset += ((box ? box->offset[d] : 0) + n % shape->extent[d]) * self->pitch[d];
    return offset;
}

dagr_buffer_desc describe_words(const char *name, const layout *self)
{
    dagr_buffer_desc desc = {.name = name, .element_size = sizeof(uint32_t), .shape = self->shape};
    if (span_of(self) > volume_of(self->shape))
        for (size_t d = 0; d < self->shape.rank; d++)
            desc.pitch[d] = self->pitch[d];
    return desc;
}

size_t extent_of(dagr_shape shape, size_t dimension)
{
    return dimension < shape.rank ? shape.extent[dimension] : 1;
}

size_t volume_of(dagr_shape shape)
{
    return extent_of(shape, 0) * extent_of(shape, 1) * extent_of(shape, 2);
}

bool fits_in(dagr_shape inner, dagr_shape outer)
{
    for (size_t d = 0; d < inner.rank; d++)
        if (inner.extent[d] > outer.extent[d])
            return false;
    return true;
}

bool same_box(const dagr_box *a, const dagr_box *b)
{
    for (size_t d = 0; d < a->shape.rank; d++)
        if (a->offset[d] != b->offset[d] || a->shape.extent[d] != b->shape.extent[d])
            return false;
    return true;
}

bool boxes_overlap(const dagr_box *a, const dagr_box *b)
{
    for (size_t d = 0; d < a->shape.rank; d++)
        if (a->offset[d] >= b->offset[d] + b->shape.extent[d] ||
            b->offset[d] >= a->offset[d] + a->shape.extent[d])
            return false;
    return true;
}

dagr_box box_in_parent(const dagr_box *view, const dagr_box *box)
{
    dagr_box moved = *box;
    for (size_t d = 0; d < box->shape.rank; d++)
        moved.offset[d] += view->offset[d];
    return moved;
}

dagr_shape random_shape(dice *random, dagr_shape most)
{
    for (size_t d = 0; d < most.rank; d++)
        if (chance(random, 80))
            most.extent[d] = 1 + below(random, most.extent[d]);
    return most;
}

dagr_box random_box(dice *random, dagr_shape shape, dagr_shape within)
{
    dagr_box box = {.shape = shape};
    for (size_t d = 0; d < shape.rank; d++)
        box.offset[d] = below(random, within.extent[d] - shape.extent[d] + 1);
    return box;
}

dagr_arg pitch_of(dagr_arg access, size_t dimension)
{
    return dagr_boxed(dagr_make_arg(DAGR_ARG_PITCH, access.object, dimension), access.box);
}
