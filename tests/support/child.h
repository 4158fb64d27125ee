/* Runs part of a test in a process of its own, to see how that process ends. */
#ifndef TESTS_CHILD_H
#define TESTS_CHILD_H

#include "support/check.h"

#define CHILD_OPTION "--child"

const char *run_child(place at, const char *name, void (*body)(void));

/* Starts this program again to call a function that the suite lists with CHILD. It gets
 * test.device_id, but opens the fixture itself. Asserts that the exit status is 0, and gives all
 * that the process printed. */
#define RUN_CHILD(body) run_child(HERE, #body, body)

#define assert_child_is_silent(body) assert_string_equal(RUN_CHILD(body), "")

#endif
