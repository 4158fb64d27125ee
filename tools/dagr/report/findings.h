/* What held a process back, in plain words. docs/profiling.md gives the rules. */
#ifndef DAGR_TOOL_FINDINGS_H
#define DAGR_TOOL_FINDINGS_H

#include <jansson.h>

/* From the rest of the process's summary. */
json_t *find_bottlenecks(const json_t *summary);

#endif
