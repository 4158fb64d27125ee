/* Kernels that run on every back end. Each macro gives the fields of a task, as in
 * SUBMIT(queue, ADD(x, 1), DAGR_AFTER(event)). */
#ifndef TESTS_KERNELS_H
#define TESTS_KERNELS_H

#include "support/fixture.h"

#include <stdatomic.h>

extern struct kernels {
    dagr_kernel *nothing, *iota, *add, *accumulate, *churn, *stamp, *scramble, *faulty;
} kernels;

void kernels_create(void);

/* Device code that is both OpenCL C and CUDA C, given the matching prelude. */
#define OPENCL_PRELUDE                                                                             \
    "#define KERNEL kernel void\n"                                                                 \
    "#define GLOBAL global\n"                                                                      \
    "#define INDEX(d, axis) get_global_id(d)\n"                                                    \
    "#define GROUP_SIZE(d, axis) get_local_size(d)\n"                                              \
    "typedef uint u32; typedef ulong u64;\n"
#define CUDA_PRELUDE                                                                               \
    "#define KERNEL extern \"C\" __global__ void\n"                                                \
    "#define GLOBAL\n"                                                                             \
    "#define INDEX(d, axis) ((u64)blockIdx.axis * blockDim.axis + threadIdx.axis)\n"               \
    "#define GROUP_SIZE(d, axis) blockDim.axis\n"                                                  \
    "typedef unsigned u32; typedef unsigned long long u64;\n"
#define DEVICE_CODE(text) .opencl_source = OPENCL_PRELUDE text, .cuda_source = CUDA_PRELUDE text

#define WORD(value) DAGR_VALUE((uint32_t)(value))

/* Takes only tokens. */
#define NOTHING .kernel = kernels.nothing

/* Takes any arguments, and fails with the message "out of cheese". */
#define FAULTY .kernel = kernels.faulty

/* out[i] = first + i */
#define IOTA(out, first)                                                                           \
    .kernel = kernels.iota, .range = DAGR_SHAPE(WORDS), DAGR_ARGS(WORD(first), dagr_overwrite(out))

/* words[i] += amount */
#define ADD(words, amount)                                                                         \
    .kernel = kernels.add, .range = DAGR_SHAPE(WORDS), DAGR_ARGS(WORD(amount), dagr_update(words))

/* sum[i] += in[i] */
#define ACCUMULATE(in, sum)                                                                        \
    .kernel = kernels.accumulate, .range = DAGR_SHAPE(WORDS),                                      \
    DAGR_ARGS(dagr_read(in), dagr_update(sum))

/* out[0] = churned(rounds), which takes a few nanoseconds a round on any device. */
#define CHURN(out, rounds) .kernel = kernels.churn, DAGR_ARGS(WORD(rounds), dagr_update(out))
enum { SLOW_ROUNDS = 2000000 };
uint32_t churned(uint32_t rounds);

/* kernels.stamp(pitch1, pitch2, words) adds 1 + its offset to the word at each point. */

/* The nth word of an argument with that shape becomes factor * word + salt + n. If the factor is 0
 * the old word is not read. */
#define SCRAMBLE(access, shape, factor, salt)                                                      \
    .kernel = kernels.scramble, .range = (shape),                                                  \
    DAGR_ARGS(WORD(factor), WORD(salt), WORD(extent_of(shape, 0)), WORD(extent_of(shape, 1)),      \
              pitch_of(access, 1), pitch_of(access, 2), access)

/* Argument `index` of a task, given as WORD(...). */
uint32_t word_arg(const dagr_chunk *chunk, size_t index);

/* A kernel that calls a C function on any device: as a native task, except on the CPU. */
dagr_kernel *make_caller(const char *name, dagr_function *function, void *user_data);

/* Adds 1 to the atomic_size_t that is its user data. */
dagr_function count_call;

/* Submits the task until the runtime has had every chance to measure its kernel as tiny. */
void warm_up(dagr_queue *queue, dagr_task task);

#endif
