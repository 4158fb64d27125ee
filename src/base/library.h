/* Loading a driver at run time. */
#ifndef DAGR_BASE_LIBRARY_H
#define DAGR_BASE_LIBRARY_H

#include <dagr/dagr.h>

struct library_symbol {
    const char *name;
    void *function_pointer; /* the address of the pointer to set */
    bool optional;
};

/* Opens the first of `files`, a list ended by NULL, that exists. It is never closed. */
dagr_status library_load(const char *const *files, const struct library_symbol *symbols,
                         size_t symbol_count);

#endif
