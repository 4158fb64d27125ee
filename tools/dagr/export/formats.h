/* The formats that a trace can be converted to. The critical paths have been marked. */
#ifndef DAGR_TOOL_FORMATS_H
#define DAGR_TOOL_FORMATS_H

#include "read/recording.h"

#include <stdio.h>

void write_perfetto(const struct recording *recording, FILE *file);
void write_chrome(const struct recording *recording, FILE *file);
void write_dot(const struct recording *recording, FILE *file);
void write_csv(const struct recording *recording, FILE *file);

#endif
