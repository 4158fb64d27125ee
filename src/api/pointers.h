/* Raw pointers: memory that Dagr allocates but does not track. */
#ifndef DAGR_API_POINTERS_H
#define DAGR_API_POINTERS_H

#include "api/runtime.h"

/* An allocation. */
struct origin {
    void *pointer;
    size_t size;
    struct device *device; /* NULL for the CPU */
    dagr_memory_kind kind;
};

/* Returns false unless the pointer is into memory from dagr_alloc. */
bool pointers_find(dagr_runtime *runtime, const void *pointer, struct origin *origin);

void pointers_free_all(dagr_runtime *runtime);

#endif
