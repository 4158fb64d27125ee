/* A function of this example that can fail says why on standard error and returns false. */
#ifndef CHOLESKY_ERRORS_H
#define CHOLESKY_ERRORS_H

#include <dagr/dagr.h>

#include <err.h>

/* return FAIL("format", ...); */
#define FAIL(...) (warnx(__VA_ARGS__), false)

static inline bool succeeded(dagr_status status)
{
    return status == DAGR_OK || FAIL("%s", dagr_last_error());
}

#endif
