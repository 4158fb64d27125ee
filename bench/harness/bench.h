/* Command line, rounds, checking and reporting, shared by every driver of the patterns.
 *
 *   DRIVER PATTERN NTASKS ITERS THREADS [WIDTH]
 *
 * prints the median nanoseconds a task. Every round, the warm-up included, must reproduce the
 * serial checksum or the driver fails. BENCH_ROUNDS sets the number of timed rounds; 0 reports the
 * warm-up.
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "program.h"
#include "timing.h"
#include "workload.h"

enum { MAX_ROUNDS = 99 };

struct bench {
    struct workload workload;
    const char *driver; /* the name of the executable */
    const char *pattern;
    int threads, rounds;
    int round; /* 0 is the warm-up */
    uint64_t expected_checksum;
    double started, elapsed[MAX_ROUNDS + 1];
};

static inline struct bench bench_init(int argc, char **argv)
{
    const char *const arguments = "PATTERN NTASKS ITERS THREADS [WIDTH]\nPATTERN: " PATTERN_NAMES;
    if (argc < 5 || argc > 6)
        usage(argv[0], arguments);

    const char *slash = strrchr(argv[0], '/'), *rounds = getenv("BENCH_ROUNDS");
    struct bench bench;
    memset(&bench, 0, sizeof bench);
    bench.driver = slash ? slash + 1 : argv[0];
    bench.pattern = argv[1];
    bench.threads = parse_number(argv[4], 1, MAX_THREADS);
    bench.rounds = rounds ? parse_number(rounds, 0, MAX_ROUNDS) : ROUNDS;
    bench.round = -1;

    const int ntasks = parse_number(argv[2], 1, INT32_MAX);
    const int iters = parse_number(argv[3], 0, INT32_MAX);
    const int width = argc > 5 ? parse_number(argv[5], 1, MAX_WIDTH) : 2 * bench.threads;
    if (!workload_init(&bench.workload, bench.pattern, ntasks, iters, width))
        usage(argv[0], arguments);

    workload_reset(&bench.workload);
    workload_run_serial(&bench.workload);
    bench.expected_checksum = workload_checksum(&bench.workload);
    return bench;
}

/* Checks the round just finished and resets the cells; false after the last round. */
static inline bool bench_next_round(struct bench *bench)
{
    if (bench->round >= 0 && workload_checksum(&bench->workload) != bench->expected_checksum)
        fail(bench->pattern, "the result differs from that of serial code");
    if (bench->round++ == bench->rounds)
        return false;
    workload_reset(&bench->workload);
    return true;
}

static inline void bench_start(struct bench *bench)
{
    bench->started = now_ns();
}

static inline void bench_stop(struct bench *bench)
{
    bench->elapsed[bench->round] = now_ns() - bench->started;
}

/* Prints the result and frees the workload. */
static inline void bench_finish(struct bench *bench)
{
    const double ns = bench->rounds ? median(bench->elapsed + 1, bench->rounds) : bench->elapsed[0];
    print_sample(bench->driver, bench->pattern, ns / bench->workload.ntasks);
    workload_free(&bench->workload);
}

#endif
