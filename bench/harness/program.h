/* What every benchmark program does: read a number, print a sample, give up. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 5 }; /* timed; round 0 comes before them as a warm-up */
enum { MAX_THREADS = 4096 };
enum { EXIT_USAGE = 2, EXIT_NO_DEVICE = 77 };

__attribute__((noreturn)) static inline void fail(const char *subject, const char *problem)
{
    fprintf(stderr, "%s: %s\n", subject, problem);
    exit(EXIT_FAILURE);
}

__attribute__((noreturn)) static inline void usage(const char *program, const char *arguments)
{
    fprintf(stderr, "usage: %s %s\n", program, arguments);
    exit(EXIT_USAGE);
}

static inline void *allocated(void *memory)
{
    if (!memory)
        fail("allocation", "out of memory");
    return memory;
}

static inline int parse_number(const char *text, long min, long max)
{
    char *end;
    const long number = strtol(text, &end, 10);
    if (end == text || *end || number < min || number > max) {
        fprintf(stderr, "'%s' is not a number from %ld to %ld\n", text, min, max);
        exit(EXIT_USAGE);
    }
    return (int)number;
}

/* For a program whose only argument is THREADS. */
static inline int parse_threads(int argc, char **argv)
{
    if (argc != 2)
        usage(argv[0], "THREADS");
    return parse_number(argv[1], 1, MAX_THREADS);
}

/* One measurement of one cell of a table. The runner takes the medians, and passes on lines that
 * start with # as notes. */
static inline void print_sample(const char *row, const char *column, double value)
{
    printf("%s\t%s\t%.3f\n", row, column, value);
    fflush(stdout);
}

#endif
