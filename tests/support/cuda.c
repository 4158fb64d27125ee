#include "support/cuda.h"

#include "support/support.h"

#include <dlfcn.h>

enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, STREAM_NON_BLOCKING = 1 };

typedef void any_function(void);

static any_function *find_function(void *library, const char *name)
{
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        fail_at(HERE, "cannot load %s", name);
    any_function *function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

/* Calls a function that has those parameter types, and returns 0 for success. */
#define CALL(library, name, types, ...)                                                            \
    assert_int_equal(((int(*) types)find_function(library, #name))(__VA_ARGS__), 0)

static void *driver(void)
{
    return dlopen("libcuda.so.1", RTLD_NOW);
}

static void *nvrtc(void)
{
    /* Once Dagr has found NVRTC, wherever that is, it can be had by its bare name. */
    assert_ok(dagr_kernel_build(kernels.nothing, test.queue));
    static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                        "libnvrtc.so"};
    void *library = NULL;
    for (size_t i = 0; !library && i < LENGTH(names); i++)
        library = dlopen(names[i], RTLD_NOW);
    return library;
}

void cuda_fill(void *stream, void *device_words, uint32_t value, size_t count)
{
    CALL(driver(), cuMemsetD32Async, (uintptr_t, unsigned, size_t, void *), (uintptr_t)device_words,
         value, count, stream);
}

void cuda_copy(void *stream, void *to, const void *from, size_t bytes)
{
    CALL(driver(), cuMemcpyDtoDAsync_v2, (uintptr_t, uintptr_t, size_t, void *), (uintptr_t)to,
         (uintptr_t)from, bytes, stream);
}

void cuda_finish(void *stream)
{
    CALL(driver(), cuStreamSynchronize, (void *), stream);
}

void *cuda_create_stream_beside(void *stream)
{
    void *context = NULL, *created = NULL;
    CALL(driver(), cuStreamGetCtx, (void *, void **), stream, &context);
    CALL(driver(), cuCtxSetCurrent, (void *), context);
    CALL(driver(), cuStreamCreate, (void **, unsigned), &created, STREAM_NON_BLOCKING);
    return created;
}

void cuda_destroy_stream(void *stream)
{
    CALL(driver(), cuStreamDestroy_v2, (void *), stream);
    CALL(driver(), cuCtxSetCurrent, (void *), NULL);
}

void cuda_call_on_stream(void *stream, void (*function)(void *), void *data)
{
    CALL(driver(), cuLaunchHostFunc, (void *, void (*)(void *), void *), stream, function, data);
}

static int device_attribute(int attribute)
{
    const int ordinal = (int)strtol(test.device.id + strlen("cuda:"), NULL, 10);
    int device = 0, value = 0;
    CALL(driver(), cuDeviceGet, (int *, int), &device, ordinal);
    CALL(driver(), cuDeviceGetAttribute, (int *, int, int), &value, attribute, device);
    return value;
}

const void *cuda_compile_cubin(const char *source, size_t *size)
{
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d%d",
             device_attribute(CAPABILITY_MAJOR), device_attribute(CAPABILITY_MINOR));
    const char *options[] = {architecture};

    void *library = nvrtc();
    void *program = NULL;
    CALL(library, nvrtcCreateProgram, (void **, const char *, const char *, int, void *, void *),
         &program, source, "test.cu", 0, NULL, NULL);
    CALL(library, nvrtcCompileProgram, (void *, int, const char **), program, 1, options);
    CALL(library, nvrtcGetCUBINSize, (void *, size_t *), program, size);
    char *cubin = allocate(*size);
    CALL(library, nvrtcGetCUBIN, (void *, char *), program, cubin);
    CALL(library, nvrtcDestroyProgram, (void **), &program);
    return cubin;
}
