/* The kernel of STEP_BLEND, which works on three boxes of one shape and any pitches. */
#ifndef TESTS_RANDOM_BLEND_H
#define TESTS_RANDOM_BLEND_H

#include "random/program.h"

typedef struct recipe {
    uint32_t salt;
    uint32_t factor; /* of the old word, which is not read if this is 0 */
    uint32_t takes_max;
    uint32_t span[DAGR_MAX_RANK]; /* the shape of what each point of the range does */
} recipe;

recipe recipe_of(const struct step *step);
uint32_t blended(recipe how, uint32_t old, uint32_t a, uint32_t b);

/* Kernels on the fixture's runtime. */
extern dagr_kernel *blend_kernel, *blend_host_task;
void blend_create(void);

enum { BLEND_ARGS = 10 };

#define BLEND(step, out, a, b)                                                                     \
    .kernel = (step)->form == FORM_HOST ? blend_host_task : blend_kernel,                          \
    .range = (step)->form == FORM_SINGLE ? (dagr_shape){0} : (step)->accesses[0].in_buffer.shape,  \
    DAGR_ARGS(DAGR_VALUE(recipe_of(step)), out, a, b, pitch_of(out, 1), pitch_of(out, 2),          \
              pitch_of(a, 1), pitch_of(a, 2), pitch_of(b, 1), pitch_of(b, 2))

#endif
