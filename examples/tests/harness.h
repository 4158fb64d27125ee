/* Runs the examples as a user would, in a temporary folder, and checks what they print. */
#ifndef EXAMPLES_TESTS_HARNESS_H
#define EXAMPLES_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>

/* The name of the file that create_fixture and write_fixture make. */
#define FIXTURE "a.mtx"

struct outcome {
    int status;
    char out[4096], err[4096];
};

/* The set-up and tear-down of a group of tests. */
int enter_temporary_folder(void **state);
int remove_temporary_folder(void **state);

FILE *create_fixture(void);
void write_fixture(const char *text);

/* Runs an example with the formatted arguments, which are split at spaces. The outcome lasts until
 * the next run. */
__attribute__((format(printf, 2, 3))) const struct outcome *run(const char *example,
                                                                const char *format, ...);

/* Skips the test, and says why, unless this machine has the device. */
void require_device(const char *device);

/* The number on the output's line `name: number`. */
double printed(const struct outcome *outcome, const char *name);

void assert_contains(const char *text, const char *part);
void assert_succeeded(const struct outcome *outcome);

/* The example printed no results, and exited with this status and one line holding the message. */
void assert_refused(const struct outcome *outcome, int status, const char *message);

/* The log-determinant is right and the residual is at the level of rounding. */
void assert_factored(const struct outcome *outcome, double log_determinant);

#endif
