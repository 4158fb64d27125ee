#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include <dagr/dagr.h>

#include "program.h"

/* Ends the program if a call to Dagr failed. */
static inline void check(dagr_status status)
{
    if (status != DAGR_OK)
        fail(dagr_status_name(status), dagr_last_error());
}

#endif
