/* A report as one HTML page that needs nothing else. */
#ifndef DAGR_TOOL_PAGE_H
#define DAGR_TOOL_PAGE_H

#include "read/recording.h"

/* The recording is for the document's timelines, if it has any. */
void page_write(const char *path, const GPtrArray *document, const struct recording *recording);

#endif
