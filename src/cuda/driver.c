#include "cuda/driver.h"

#include "base/error.h"
#include "base/library.h"

struct cuda_driver cuda;

dagr_status cuda_load(void)
{
#define CUDA_SYMBOL(name, suffix, ...) {#name suffix, &cuda.name, false},
    static const struct library_symbol symbols[] = {CUDA_FUNCTIONS(CUDA_SYMBOL)};
    static const char *const files[] = {"libcuda.so.1", NULL};
    TRY(library_load(files, symbols, COUNT_OF(symbols)));
    return CUDA(cuInit, 0);
}

dagr_status cuda_error(int result, const char *function)
{
    const char *text = NULL;
    cuda.cuGetErrorString(result, &text);
    return FAIL(result == CUDA_ERROR_OUT_OF_MEMORY ? DAGR_ERROR_NO_MEMORY : DAGR_ERROR_FAILED,
                "%s: %s (CUDA error %d)", function, text ? text : "unknown error", result);
}

size_t cuda_attribute(const struct device_entry *entry, int attribute)
{
    int value = 0;
    cuda.cuDeviceGetAttribute(&value, attribute, entry->native.number);
    return (size_t)value;
}
