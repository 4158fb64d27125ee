#include "support/support.h"

/* One program serves every kernel, so that a driver with a cache compiles it once. */
#define PROGRAM                                                                                    \
    "KERNEL nothing() {}\n"                                                                        \
    "KERNEL iota(u32 first, GLOBAL u32 *out) { out[INDEX(0, x)] = first + INDEX(0, x); }\n"        \
    "KERNEL add(u32 amount, GLOBAL u32 *words) { words[INDEX(0, x)] += amount; }\n"                \
    "KERNEL accumulate(GLOBAL const u32 *in, GLOBAL u32 *sum)\n"                                   \
    "{\n"                                                                                          \
    "    sum[INDEX(0, x)] += in[INDEX(0, x)];\n"                                                   \
    "}\n"                                                                                          \
    "KERNEL churn(u32 rounds, GLOBAL u32 *out)\n"                                                  \
    "{\n"                                                                                          \
    "    u32 state = 1;\n"                                                                         \
    "    for (u32 round = 0; round < rounds; round++)\n"                                           \
    "        state = (state ^ state >> 7) * 2654435761u + 1;\n"                                    \
    "    out[0] = state;\n"                                                                        \
    "}\n"                                                                                          \
    "KERNEL stamp(u64 pitch1, u64 pitch2, GLOBAL u32 *words)\n"                                    \
    "{\n"                                                                                          \
    "    u64 offset = INDEX(0, x) + INDEX(1, y) * pitch1 + INDEX(2, z) * pitch2;\n"                \
    "    words[offset] += 1 + offset;\n"                                                           \
    "}\n"                                                                                          \
    "KERNEL scramble(u32 factor, u32 salt, u32 width, u32 height, u64 pitch1, u64 pitch2,\n"       \
    "                GLOBAL u32 *words)\n"                                                         \
    "{\n"                                                                                          \
    "    u64 i = INDEX(0, x), j = INDEX(1, y), k = INDEX(2, z);\n"                                 \
    "    GLOBAL u32 *word = words + i + j * pitch1 + k * pitch2;\n"                                \
    "    *word = (factor ? factor * *word : 0) + salt + i + width * (j + height * k);\n"           \
    "}\n"

struct kernels kernels;

uint32_t word_arg(const dagr_chunk *chunk, size_t index)
{
    return *(const uint32_t *)chunk->arg[index];
}

static int nothing(const dagr_chunk *chunk)
{
    (void)chunk;
    return 0;
}

static int iota(const dagr_chunk *chunk)
{
    uint32_t *out = chunk->arg[1];
    for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++)
        out[i] = word_arg(chunk, 0) + (uint32_t)i;
    return 0;
}

static int add(const dagr_chunk *chunk)
{
    uint32_t *words = chunk->arg[1];
    for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++)
        words[i] += word_arg(chunk, 0);
    return 0;
}

static int accumulate(const dagr_chunk *chunk)
{
    const uint32_t *in = chunk->arg[0];
    uint32_t *sum = chunk->arg[1];
    for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++)
        sum[i] += in[i];
    return 0;
}

uint32_t churned(uint32_t rounds)
{
    uint32_t state = 1;
    for (uint32_t round = 0; round < rounds; round++)
        state = (state ^ state >> 7) * 2654435761U + 1;
    return state;
}

static int churn(const dagr_chunk *chunk)
{
    *(uint32_t *)chunk->arg[1] = churned(word_arg(chunk, 0));
    return 0;
}

static int stamp(const dagr_chunk *chunk)
{
    const uint64_t pitch1 = *(const uint64_t *)chunk->arg[0];
    const uint64_t pitch2 = *(const uint64_t *)chunk->arg[1];
    uint32_t *words = chunk->arg[2];
    for (size_t k = chunk->begin[2]; k < chunk->end[2]; k++)
        for (size_t j = chunk->begin[1]; j < chunk->end[1]; j++)
            for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++) {
                const size_t offset = i + j * pitch1 + k * pitch2;
                words[offset] += 1 + (uint32_t)offset;
            }
    return 0;
}

static int scramble(const dagr_chunk *chunk)
{
    const uint32_t factor = word_arg(chunk, 0), salt = word_arg(chunk, 1);
    const size_t width = word_arg(chunk, 2), height = word_arg(chunk, 3);
    const uint64_t *pitch1 = chunk->arg[4], *pitch2 = chunk->arg[5];
    for (size_t k = chunk->begin[2]; k < chunk->end[2]; k++)
        for (size_t j = chunk->begin[1]; j < chunk->end[1]; j++) {
            uint32_t *row = (uint32_t *)chunk->arg[6] + j * *pitch1 + k * *pitch2;
            const uint32_t row_salt = salt + (uint32_t)(width * (j + height * k));
            for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++)
                row[i] = (factor ? factor * row[i] : 0) + row_salt + (uint32_t)i;
        }
    return 0;
}

static int run_out_of_cheese(const dagr_chunk *chunk)
{
    return dagr_fail(chunk, "out of %s", "cheese");
}

static dagr_kernel *make_portable(const char *name, dagr_function *cpu)
{
    return KERNEL(.name = name, .cpu = cpu, DEVICE_CODE(PROGRAM));
}

void kernels_create(void)
{
    kernels = (struct kernels){
        .nothing = make_portable("nothing", nothing),
        .iota = make_portable("iota", iota),
        .add = make_portable("add", add),
        .accumulate = make_portable("accumulate", accumulate),
        .churn = make_portable("churn", churn),
        .stamp = make_portable("stamp", stamp),
        .scramble = make_portable("scramble", scramble),
        .faulty = make_caller("faulty", run_out_of_cheese, NULL),
    };
}

dagr_kernel *make_caller(const char *name, dagr_function *function, void *user_data)
{
    return KERNEL(.name = name, .cpu = function, .cuda_native = function, .opencl_native = function,
                  .user_data = user_data);
}

int count_call(const dagr_chunk *chunk)
{
    ++*(atomic_size_t *)chunk->user_data;
    return 0;
}

void warm_up(dagr_queue *queue, dagr_task task)
{
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 100; i++)
            assert_ok(dagr_submit(queue, &task, NULL));
        assert_ok(dagr_queue_wait(queue));
    }
}
