/* The report, as the JSON that docs/profiling.md describes. Every other form is made from it. */
#ifndef DAGR_TOOL_SUMMARY_H
#define DAGR_TOOL_SUMMARY_H

#include "read/recording.h"

#include <jansson.h>

/* Also marks the critical paths. */
json_t *summarise(struct recording *recording);

#endif
