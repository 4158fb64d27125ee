/* From records to a process's arrays. Records may name what has not been read yet, or never is. */
#ifndef DAGR_TOOL_DECODE_H
#define DAGR_TOOL_DECODE_H

#include "read/chunks.h"
#include "read/recording.h"

struct decoder *decoder_create(struct process *process);

/* Takes one process's chunks in the order of chunks.h. Returns what is wrong with it, or NULL. */
const char *decode_chunk(struct decoder *decoder, const struct chunk *chunk);

/* Adds the spans that are still open, with an `end` of 0, and frees the decoder. */
void decoder_finish(struct decoder *decoder);

#endif
