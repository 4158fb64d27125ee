/* The part of the CUDA driver API that Dagr calls, declared here so that it builds without the
 * toolkit. Handles and device pointers are all the size of a pointer. */
#ifndef DAGR_CUDA_DRIVER_H
#define DAGR_CUDA_DRIVER_H

#include "device/backend.h"

enum {
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NOT_READY = 600,
    CU_MEMORYTYPE_HOST = 1,
    CU_MEMORYTYPE_UNIFIED = 4,
    CU_MEM_ATTACH_GLOBAL = 1,
    CU_MEMHOST_PORTABLE = 1, /* for allocating and for registering */
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2, /* Y and Z follow */
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,  /* likewise */
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
};

/* CUDA_MEMCPY2D */
struct cuda_rectangle {
    struct cuda_corner {
        size_t x_in_bytes, y;
        int memory_type;
        void *host, *device, *array;
        size_t pitch;
    } from, to;
    size_t width_in_bytes, height;
};

/* X(name, suffix of the symbol, parameters) */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit, "", unsigned)                                                                        \
    X(cuGetErrorString, "", int, const char **)                                                    \
    X(cuDeviceGetCount, "", int *)                                                                 \
    X(cuDeviceGet, "", int *, int)                                                                 \
    X(cuDeviceGetName, "", char *, int, int)                                                       \
    X(cuDeviceGetAttribute, "", int *, int, int)                                                   \
    X(cuDeviceTotalMem, "_v2", size_t *, int)                                                      \
    X(cuDevicePrimaryCtxRetain, "", void **, int)                                                  \
    X(cuDevicePrimaryCtxRelease, "_v2", int)                                                       \
    X(cuCtxPushCurrent, "_v2", void *)                                                             \
    X(cuCtxPopCurrent, "_v2", void **)                                                             \
    X(cuMemAlloc, "_v2", void **, size_t)                                                          \
    X(cuMemFree, "_v2", void *)                                                                    \
    X(cuMemGetInfo, "_v2", size_t *, size_t *)                                                     \
    X(cuMemAllocManaged, "", void **, size_t, unsigned)                                            \
    X(cuMemHostAlloc, "", void **, size_t, unsigned)                                               \
    X(cuMemFreeHost, "", void *)                                                                   \
    X(cuMemHostRegister, "_v2", void *, size_t, unsigned)                                          \
    X(cuMemHostUnregister, "", void *)                                                             \
    X(cuMemHostGetFlags, "", unsigned *, void *)                                                   \
    X(cuMemcpyAsync, "", void *, const void *, size_t, void *)                                     \
    X(cuMemcpy2DAsync, "_v2", const struct cuda_rectangle *, void *)                               \
    X(cuMemsetD8Async, "", void *, uint8_t, size_t, void *)                                        \
    X(cuMemsetD16Async, "", void *, uint16_t, size_t, void *)                                      \
    X(cuMemsetD32Async, "", void *, uint32_t, size_t, void *)                                      \
    X(cuModuleLoadDataEx, "", void **, const void *, unsigned, int *, uintptr_t *)                 \
    X(cuModuleUnload, "", void *)                                                                  \
    X(cuModuleGetFunction, "", void **, void *, const char *)                                      \
    X(cuFuncGetAttribute, "", int *, int, void *)                                                  \
    X(cuFuncGetParamInfo, "", void *, size_t, size_t *, size_t *)                                  \
    X(cuLaunchKernel, "", void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
      unsigned, void *, void **, void **)                                                          \
    X(cuStreamCreate, "", void **, unsigned)                                                       \
    X(cuStreamDestroy, "_v2", void *)                                                              \
    X(cuStreamSynchronize, "", void *)                                                             \
    X(cuStreamWaitEvent, "", void *, void *, unsigned)                                             \
    X(cuEventCreate, "", void **, unsigned)                                                        \
    X(cuEventDestroy, "_v2", void *)                                                               \
    X(cuEventRecord, "", void *, void *)                                                           \
    X(cuEventQuery, "", void *)                                                                    \
    X(cuEventElapsedTime, "", float *, void *, void *)

#define CUDA_MEMBER(name, suffix, ...) int (*(name))(__VA_ARGS__);
struct cuda_driver {
    CUDA_FUNCTIONS(CUDA_MEMBER)
};

extern struct cuda_driver cuda;

dagr_status cuda_load(void);

/* Turns a driver's result into a status and a message. */
dagr_status cuda_error(int result, const char *function);

static inline dagr_status cuda_check(int result, const char *function)
{
    return LIKELY(!result) ? DAGR_OK : cuda_error(result, function);
}

#define CUDA(function, ...) cuda_check(cuda.function(__VA_ARGS__), #function)

/* 0 if the driver will not say. */
size_t cuda_attribute(const struct device_entry *entry, int attribute);

#endif
