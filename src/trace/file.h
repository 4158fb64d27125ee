/* A trace file, open for writing. Any number of threads and processes add to one at once, with no
 * lock: each takes the next chunk from a counter in the mapped header. */
#ifndef DAGR_TRACE_FILE_H
#define DAGR_TRACE_FILE_H

#include "trace/format.h"

#include <dagr/dagr.h>
#include <sys/types.h>

struct trace_file {
    int descriptor;
    dev_t device;
    ino_t inode;
    struct trace_header *header;
};

/* Creates the file, or joins the trace that is there. DAGR_ERROR_LIMIT means a full disk. */
dagr_status trace_file_open(struct trace_file *file, const char *path);
void trace_file_close(struct trace_file *file);

/* These two note in the header why they failed. */

/* A new chunk, mapped and with its `home` set, or NULL. */
struct chunk_header *trace_file_map_chunk(struct trace_file *file);

/* Adds a copy of the chunk. */
bool trace_file_append(struct trace_file *file, const struct chunk_header *chunk);

#endif
