/* Strided copies and fills on a stream, made from the simpler ones that drivers have. */
#ifndef DAGR_DEVICE_MOVE_H
#define DAGR_DEVICE_MOVE_H

#include "device/backend.h"

dagr_status move_copy(const struct backend *backend, void *stream, struct movement movement);

/* The same, and waits for it. */
dagr_status move_and_wait(const struct backend *backend, void *stream,
                          const struct movement *movement);

/* The pattern must last until the stream has done the work. */
dagr_status move_fill(const struct backend *backend, void *stream, struct movement movement,
                      const void *pattern, size_t pattern_size);

#endif
