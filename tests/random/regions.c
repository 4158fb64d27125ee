#include "random/regions.h"

static dagr_shape choose_buffer_shape(dice *random)
{
    const dagr_shape shapes[] = {DAGR_SHAPE(WORDS),   DAGR_SHAPE(13),      DAGR_SHAPE(16, 16),
                                 DAGR_SHAPE(5, 9),    DAGR_SHAPE(31, 3),   DAGR_SHAPE(1, 20),
                                 DAGR_SHAPE(7, 6, 6), DAGR_SHAPE(3, 4, 5), DAGR_SHAPE(8, 1, 8)};
    return shapes[below(random, LENGTH(shapes))];
}

/* A buffer or view from among the first `count` handles, that holds the shape if one is given. */
static size_t choose_handle(const struct program *program, dice *random, size_t count,
                            const dagr_shape *shape)
{
    for (;;) {
        const size_t index = below(random, count);
        const handle_plan *plan = &program->handles[index];
        if (plan->buffer < DATA_BUFFERS && (!shape || fits_in(*shape, plan->in_buffer.shape)))
            return index;
    }
}

/* Views share a few shapes, so that a task can often take several whole. */
static void choose_views(struct program *program, dice *random)
{
    dagr_shape shapes[3];
    for (size_t i = 0; i < LENGTH(shapes); i++)
        shapes[i] = random_shape(random, program->layouts[0].shape);
    for (size_t h = BUFFERS; h < HANDLES; h++) {
        const dagr_shape *shape = &shapes[below(random, LENGTH(shapes))];
        handle_plan *view = &program->handles[h];
        view->parent = choose_handle(program, random, h, shape);
        const handle_plan *parent = &program->handles[view->parent];
        view->buffer = parent->buffer;
        view->in_parent = random_box(random, *shape, parent->in_buffer.shape);
        view->in_buffer = box_in_parent(&parent->in_buffer, &view->in_parent);
    }
}

void choose_buffers_and_views(struct program *program, dice *random)
{
    const dagr_shape shape = program->has_boxes ? choose_buffer_shape(random) : DAGR_SHAPE(WORDS);
    for (size_t b = 0; b < DATA_BUFFERS; b++)
        program->layouts[b] = make_layout(shape, is_wrapped(b) ? below(random, 4) : 0);
    for (size_t b = 0; b < BUFFERS; b++)
        program->handles[b] = (handle_plan){.buffer = b, .in_buffer.shape = shape};
    if (program->has_boxes)
        choose_views(program, random);
}

void choose_access(const struct program *program, dice *random, dagr_arg_kind mode,
                   const dagr_shape *shape, buffer_access *access)
{
    const handle_plan *handle;
    do {
        access->handle =
            choose_handle(program, random, program->has_boxes ? HANDLES : BUFFERS, shape);
        handle = &program->handles[access->handle];
    } while (handle->buffer == CONSTANT_BUFFER && mode != DAGR_ARG_READ);

    const dagr_shape whole = handle->in_buffer.shape;
    dagr_shape part = shape ? *shape : whole;
    if (!shape && program->has_boxes && chance(random, 60))
        part = random_shape(random, whole);
    access->buffer = handle->buffer;
    access->mode = mode;
    access->boxed = !fits_in(whole, part) || (program->has_boxes && chance(random, 20));
    access->in_handle = random_box(random, part, whole);
    access->in_buffer = box_in_parent(&handle->in_buffer, &access->in_handle);

    const layout packed = make_layout(program->layouts[0].shape, 0);
    access->element_count = volume_of(part);
    for (size_t n = 0; n < access->element_count; n++)
        access->elements[n] = (uint16_t)offset_in(&packed, &access->in_buffer, n);
}

/* A device may hold arguments that overlap as one region that covers them all. */
static size_t elements_needed(const struct program *program, const struct step *step, size_t index)
{
    const buffer_access *access = &step->accesses[index];
    if (access->buffer >= DATA_BUFFERS)
        return 0;
    for (size_t i = 0; i < index; i++)
        if (accesses_overlap(&step->accesses[i], access))
            return same_box(&step->accesses[i].in_buffer, &access->in_buffer)
                       ? 0
                       : volume_of(program->layouts[0].shape);
    return access->element_count;
}

uint64_t smallest_budget(const struct program *program)
{
    size_t most = 0;
    for (size_t s = 0; s < program->step_count; s++) {
        size_t elements = 0;
        for (size_t i = 0; i < program->steps[s].access_count; i++)
            elements += elements_needed(program, &program->steps[s], i);
        most = elements > most ? elements : most;
    }
    return most * sizeof(uint32_t);
}
