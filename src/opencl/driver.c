#include "opencl/driver.h"

#include "base/error.h"
#include "base/library.h"

struct opencl_driver opencl;

dagr_status opencl_load(void)
{
#define OPENCL_SYMBOL(result, name, ...) {#name, &opencl.name, false},
#define OPENCL_2_SYMBOL(result, name, ...) {#name, &opencl.name, true},
    static const struct library_symbol symbols[] = {OPENCL_FUNCTIONS(OPENCL_SYMBOL)
                                                        OPENCL_2_FUNCTIONS(OPENCL_2_SYMBOL)};
    static const char *const files[] = {"libOpenCL.so.1", NULL};
    return library_load(files, symbols, COUNT_OF(symbols));
}

dagr_status opencl_check(int result, const char *function)
{
    if (LIKELY(!result))
        return DAGR_OK;
    bool no_memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY;
    return FAIL(no_memory ? DAGR_ERROR_NO_MEMORY : DAGR_ERROR_FAILED, "%s: %sOpenCL error %d",
                function, no_memory ? "out of memory, " : "", result);
}
