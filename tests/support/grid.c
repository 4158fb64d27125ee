#include "support/support.h"

#include <inttypes.h>

grid *plan_grid(dagr_shape shape, size_t gap)
{
    grid *self = allocate(sizeof *self);
    self->layout = make_layout(shape, gap);
    const size_t span = span_of(&self->layout);
    self->words = allocate(span * sizeof *self->words);
    self->expected = allocate(span * sizeof *self->expected);
    for (size_t i = 0; i < span; i++)
        self->words[i] = self->expected[i] = (uint32_t)i;
    return self;
}

grid *make_grid(dagr_shape shape, size_t gap)
{
    grid *self = plan_grid(shape, gap);
    dagr_buffer_desc desc = describe_words("grid", &self->layout);
    desc.host = self->words;
    self->buffer = make_buffer(desc);
    return self;
}

static dagr_shape shape_of(const grid *self, const dagr_box *box)
{
    return box ? box->shape : self->layout.shape;
}

void expect_scrambled(grid *self, const dagr_box *box, uint32_t factor, uint32_t salt)
{
    const dagr_shape shape = shape_of(self, box);
    for (size_t n = 0, count = volume_of(shape); n < count; n++) {
        uint32_t *word = &self->expected[offset_in(&self->layout, box, n)];
        *word = factor * *word + salt + (uint32_t)n;
    }
}

static void scramble(grid *self, dagr_queue *queue, dagr_arg access, const dagr_box *box)
{
    const uint32_t factor = access.kind == DAGR_ARG_OVERWRITE ? 0 : 3;
    const uint32_t salt = 1 + 7 * self->expected[offset_in(&self->layout, box, 0)];
    POST(queue, SCRAMBLE(access, shape_of(self, box), factor, salt));
    expect_scrambled(self, box, factor, salt);
}

void update_box(grid *self, dagr_queue *queue, const dagr_box *box)
{
    scramble(self, queue, dagr_boxed(dagr_update(self->buffer), box), box);
}

void overwrite_box(grid *self, dagr_queue *queue, const dagr_box *box)
{
    scramble(self, queue, dagr_boxed(dagr_overwrite(self->buffer), box), box);
}

void update_view(grid *self, dagr_queue *queue, dagr_buffer *view, const dagr_box *box)
{
    scramble(self, queue, dagr_update(view), box);
}

static void check_word(place at, const grid *self, size_t offset, uint32_t word)
{
    if (word != self->expected[offset])
        fail_at(at, "the word at offset %zu is %" PRIu32 ", not %" PRIu32, offset, word,
                self->expected[offset]);
}

void check_box(place at, const grid *self, const dagr_box *box)
{
    dagr_mapping mapping;
    check_status(at, dagr_map(dagr_boxed(dagr_read(self->buffer), box), &mapping), DAGR_OK, NULL);
    const layout mapped = layout_of_mapping(&mapping);
    const uint32_t *words = mapping.data;
    for (size_t n = 0, count = volume_of(shape_of(self, box)); n < count; n++)
        check_word(at, self, offset_in(&self->layout, box, n), words[offset_in(&mapped, NULL, n)]);
    assert_ok(dagr_unmap(&mapping));
}

void check_memory(place at, const grid *self)
{
    for (size_t i = 0, span = span_of(&self->layout); i < span; i++)
        check_word(at, self, i, self->words[i]);
}
