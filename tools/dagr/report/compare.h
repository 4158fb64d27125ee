#ifndef DAGR_TOOL_COMPARE_H
#define DAGR_TOOL_COMPARE_H

#include <jansson.h>

/* Sets the longest process of one report beside that of the other. Takes both. */
json_t *compare_reports(json_t *before, json_t *after);

#endif
