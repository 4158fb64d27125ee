#include "random/blend.h"

#define SOURCE                                                                                       \
    "typedef struct { u32 salt, factor, takes_max, span[3]; } recipe;\n"                             \
    "#define EACH(i, d, axis) for (u64 i = INDEX(d, axis) * how.span[d], end = i + how.span[d];\\\n" \
    "                              i < end; i++)\n"                                                  \
    "KERNEL blend(recipe how, GLOBAL u32 *out, GLOBAL const u32 *a, GLOBAL const u32 *b,\n"          \
    "             u64 out1, u64 out2, u64 a1, u64 a2, u64 b1, u64 b2)\n"                             \
    "{\n"                                                                                            \
    "    EACH(k, 2, z) EACH(j, 1, y) EACH(i, 0, x) {\n"                                              \
    "        GLOBAL u32 *word = out + i + j * out1 + k * out2;\n"                                    \
    "        u32 kept = how.factor ? how.factor * *word : 0;\n"                                      \
    "        u32 term = how.salt + 7 * a[i + j * a1 + k * a2] + 3 * b[i + j * b1 + k * b2];\n"       \
    "        *word = how.takes_max ? max(kept, term) : kept + term;\n"                               \
    "    }\n"                                                                                        \
    "}\n"

dagr_kernel *blend_kernel, *blend_host_task;

recipe recipe_of(const struct step *step)
{
    const buffer_access *out = &step->accesses[0];
    recipe how = {.salt = step->salt,
                  .factor = out->mode == DAGR_ARG_UPDATE ? 31 : accumulates(out),
                  .takes_max = out->mode == DAGR_ARG_REDUCE && out->reduction == DAGR_MAX};
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        how.span[d] = step->form == FORM_SINGLE ? (uint32_t)extent_of(out->in_buffer.shape, d) : 1;
    return how;
}

uint32_t blended(recipe how, uint32_t old, uint32_t a, uint32_t b)
{
    const uint32_t kept = how.factor * old, term = how.salt + 7 * a + 3 * b;
    if (how.takes_max)
        return kept > term ? kept : term;
    return kept + term;
}

static uint32_t *row_of(const dagr_chunk *chunk, size_t arg, size_t j, size_t k)
{
    return (uint32_t *)chunk->arg[arg] + j * dagr_chunk_pitch(chunk, arg, 1) +
           k * dagr_chunk_pitch(chunk, arg, 2);
}

static int blend_on_host(const dagr_chunk *chunk)
{
    const recipe how = *(const recipe *)chunk->arg[0];
    for (size_t k = chunk->begin[2] * how.span[2]; k < chunk->end[2] * how.span[2]; k++)
        for (size_t j = chunk->begin[1] * how.span[1]; j < chunk->end[1] * how.span[1]; j++) {
            uint32_t *out = row_of(chunk, 1, j, k);
            const uint32_t *a = row_of(chunk, 2, j, k), *b = row_of(chunk, 3, j, k);
            for (size_t i = chunk->begin[0] * how.span[0]; i < chunk->end[0] * how.span[0]; i++)
                out[i] = blended(how, how.factor ? out[i] : 0, a[i], b[i]);
        }
    return 0;
}

void blend_create(void)
{
    blend_kernel = KERNEL(.name = "blend", .cpu = blend_on_host, DEVICE_CODE(SOURCE));
    blend_host_task = KERNEL(.name = "host blend", .host = blend_on_host);
}
