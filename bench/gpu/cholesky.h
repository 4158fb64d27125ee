/* What the benchmarks of the Cholesky example share. Each takes ORDER [TILE], factors the Lehmer
 * matrix, and prints samples in GFLOP/s. */
#ifndef BENCH_GPU_CHOLESKY_H
#define BENCH_GPU_CHOLESKY_H

#include <math.h>

#include "check.h"
#include "cholesky/factor.h"

enum { CHOLESKY_ROUNDS = 3 };

struct problem {
    size_t order;
    size_t tile; /* 0 for the example's default */
};

/* The example's functions have said why they failed. */
static inline void require(bool succeeded)
{
    if (!succeeded)
        exit(EXIT_FAILURE);
}

static inline struct problem parse_problem(int argc, char **argv)
{
    if (argc < 2 || argc > 3)
        usage(argv[0], "ORDER [TILE]");
    return (struct problem){parse_number(argv[1], 1, MAX_ORDER),
                            argc > 2 ? parse_number(argv[2], 0, MAX_ORDER) : 0};
}

static inline void start_on_gpu(struct engine *engine)
{
    dagr_device_info gpu;
    if (dagr_device_find("cuda:0", &gpu) != DAGR_OK) {
        fprintf(stderr, "%s\n", dagr_last_error());
        exit(EXIT_NO_DEVICE);
    }
    printf("# CUDA device: %s\n", gpu.name);
    require(engine_start(engine, gpu.id));
}

static inline void check_log_determinant(size_t order, double found)
{
    double expected = 0;
    for (size_t k = 1; k <= order; k++)
        expected += log((double)(2 * k - 1) / (double)(k * k));
    if (!(fabs(found - expected) <= 1e-10 * fabs(expected)))
        fail("cholesky", "the log-determinant is wrong");
}

/* Returns the seconds that the factorisation took. */
static inline double factor_and_check(struct tiled_matrix *a, enum destination destination)
{
    struct factor_result result;
    require(factor(a, destination, &result));
    check_log_determinant(a->order, result.log_determinant);
    return result.seconds;
}

static inline void print_rate(const char *row, const char *column, size_t order, double seconds)
{
    print_sample(row, column, factor_flops(order) / seconds / 1e9);
}

#endif
