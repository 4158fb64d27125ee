/* The calling thread's error message. */
#ifndef DAGR_BASE_ERROR_H
#define DAGR_BASE_ERROR_H

#include "base/compiler.h"

#include <dagr/dagr.h>
#include <stdarg.h>

/* On the heap, or NULL. */
char *text_format(const char *format, va_list arguments) DAGR_PRINTF(1, 0);

/* The arguments may include the message being replaced. */
void error_format(const char *format, ...) DAGR_PRINTF(1, 2) __attribute__((cold));

/* Sets the message and yields the status: `return FAIL(DAGR_ERROR_LIMIT, "...")`. */
#define FAIL(status, ...) (error_format(__VA_ARGS__), (status))
#define OUT_OF_MEMORY() FAIL(DAGR_ERROR_NO_MEMORY, "out of host memory")

/* Returns from the calling function if the expression gives an error. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        dagr_status tried = (expression);                                                          \
        if (UNLIKELY(tried))                                                                       \
            return tried;                                                                          \
    } while (0)

/* Returns from a public function if the user passed NULL. */
#define REQUIRE(pointer)                                                                           \
    do {                                                                                           \
        if (UNLIKELY(!(pointer)))                                                                  \
            return FAIL(DAGR_ERROR_INVALID, "%s: %s is NULL", __func__, #pointer);                 \
    } while (0)

#endif
