/* Runs a table of tests under cmocka, each with a fresh fixture on every device that it applies to.
 *
 * Usage: test_TOPIC [TEXT]     runs the tests whose name, such as "a_b on cuda:0", contains TEXT */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <dagr/dagr.h>

/* A set of back ends. */
enum {
    CPU = 1 << DAGR_BACKEND_CPU,
    CUDA = 1 << DAGR_BACKEND_CUDA,
    OPENCL = 1 << DAGR_BACKEND_OPENCL,
    DEVICES = CUDA | OPENCL,
    ALL = CPU | DEVICES,
};

typedef struct test_case {
    const char *name;
    void (*body)(void);
    unsigned backends;
} test_case;

#define TEST(backends, body) ((test_case){#body, body, backends})

/* Not a test, but the whole of a process that a test starts with RUN_CHILD. */
#define CHILD(body) TEST(0, body)

int run_suite(int argc, char **argv, const test_case *cases, size_t count);

/* Gives a long test the whole time limit again, to show that it has not hung. */
void restart_watchdog(void);

/* Sets another limit; 0 means none. */
void set_watchdog(unsigned seconds);

#endif
