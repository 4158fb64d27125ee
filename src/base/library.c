#include "base/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <string.h>

dagr_status library_load(const char *const *files, const struct library_symbol *symbols,
                         size_t symbol_count)
{
    void *library = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        error_format("%s", dlerror());
    while (!library && *++files)
        library = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return DAGR_ERROR_NO_DEVICE;

    for (size_t i = 0; i < symbol_count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function && !symbols[i].optional)
            return FAIL(DAGR_ERROR_NO_DEVICE, "%s is too old: it lacks %s", *files,
                        symbols[i].name);
        memcpy(symbols[i].function_pointer, &function, sizeof function);
    }
    return DAGR_OK;
}
