/* The chunks of a trace file, in the order in which to decode them. */
#ifndef DAGR_TOOL_CHUNKS_H
#define DAGR_TOOL_CHUNKS_H

#include "trace/format.h"

#include <glib.h>
#include <stdbool.h>

struct chunk {
    struct chunk_header header;
    uint8_t records[TRACE_CHUNK_ROOM];
    size_t size; /* of the records; less than the header says if the file ends in them */
};

struct chunk_entry {
    uint64_t run;
    uint32_t pid, source, home, sequence;
    uint32_t index; /* in the file */
};

struct chunks {
    const char *path;
    int descriptor;
    GArray *entries; /* by process, then source, then writer, then age */
    struct chunk current;
};

bool is_trace(const char *path);

/* Dies unless it is a trace. Adds to the warnings whatever is missing from it. */
struct chunks *chunks_open(const char *path, GPtrArray *warnings);
void chunks_close(struct chunks *chunks);

static inline const struct chunk_entry *chunk_at(const struct chunks *chunks, size_t position)
{
    return &g_array_index(chunks->entries, struct chunk_entry, position);
}

/* It lasts until the next call. NULL if a program that is still running has reused it. */
const struct chunk *chunks_read(struct chunks *chunks, const struct chunk_entry *entry);

#endif
