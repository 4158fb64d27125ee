/* Raw pointers: memory that Dagr allocates but does not track. */
#ifndef DAGR_API_POINTERS_H
#define DAGR_API_POINTERS_H

#include "api/runtime.h"

/* Whether dagr_alloc returned this pointer for that device, with at least that many bytes. */
bool pointers_has(dagr_runtime *runtime, const struct device *device, const void *pointer,
                  size_t size);

void pointers_free_all(dagr_runtime *runtime);

#endif
