/* The part of OpenCL that Dagr calls, declared here so that it builds without the headers. It needs
 * version 1.2; 2.0 for raw pointers; and 2.1 for SPIR-V. */
#ifndef DAGR_OPENCL_DRIVER_H
#define DAGR_OPENCL_DRIVER_H

#include "device/backend.h"

enum {
    CL_COMPLETE = 0,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_HOST_MEMORY = -6,
    CL_MEM_READ_WRITE = 1,
    CL_MEM_USE_HOST_PTR = 1 << 3,
    CL_MEM_SVM_FINE_GRAIN_BUFFER = 1 << 10,
    CL_DEVICE_SVM_FINE_GRAIN_BUFFER = 2,
    CL_QUEUE_PROFILING_ENABLE = 2,
    CL_DEVICE_TYPE_GPU = 4,
    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    CL_DEVICE_NAME = 0x102B,
    CL_DEVICE_SVM_CAPABILITIES = 0x1053,
    CL_DEVICE_IL_VERSION = 0x105B,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_KERNEL_NUM_ARGS = 0x1191,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196,
    CL_KERNEL_ARG_TYPE_NAME = 0x1198,
    CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119C,
    CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11B1,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_PROFILING_COMMAND_END = 0x1283,
};

#define CL_DEVICE_TYPE_ALL 0xFFFFFFFFu

/* The last parameters of every clEnqueue function, and of every clGet...Info function. */
#define CL_EVENTS unsigned, void *const *, void **
#define CL_ANSWER unsigned, size_t, void *, size_t *

/* Of every clEnqueue...Rect function: two origins, the extents, and two pairs of pitches. */
#define CL_RECTANGLE const size_t *, const size_t *, const size_t *, size_t, size_t, size_t, size_t

/* X(result, name, parameters) */
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(int, clGetPlatformIDs, unsigned, void **, unsigned *)                                        \
    X(int, clGetDeviceIDs, void *, uint64_t, unsigned, void **, unsigned *)                        \
    X(int, clGetDeviceInfo, void *, CL_ANSWER)                                                     \
    X(void *, clCreateContext, const intptr_t *, unsigned, void *const *, void *, void *, int *)   \
    X(int, clReleaseContext, void *)                                                               \
    X(void *, clCreateBuffer, void *, uint64_t, size_t, void *, int *)                             \
    X(int, clReleaseMemObject, void *)                                                             \
    X(void *, clCreateProgramWithSource, void *, unsigned, const char *const *, size_t *, int *)   \
    X(int, clBuildProgram, void *, unsigned, void *const *, const char *, void *, void *)          \
    X(int, clGetProgramBuildInfo, void *, void *, CL_ANSWER)                                       \
    X(int, clReleaseProgram, void *)                                                               \
    X(void *, clCreateKernel, void *, const char *, int *)                                         \
    X(int, clGetKernelInfo, void *, CL_ANSWER)                                                     \
    X(int, clGetKernelArgInfo, void *, unsigned, CL_ANSWER)                                        \
    X(int, clGetKernelWorkGroupInfo, void *, void *, CL_ANSWER)                                    \
    X(int, clSetKernelArg, void *, unsigned, size_t, const void *)                                 \
    X(int, clReleaseKernel, void *)                                                                \
    X(void *, clCreateCommandQueue, void *, void *, uint64_t, int *)                               \
    X(int, clReleaseCommandQueue, void *)                                                          \
    X(int, clFlush, void *)                                                                        \
    X(int, clFinish, void *)                                                                       \
    X(int, clEnqueueNDRangeKernel, void *, void *, unsigned, const size_t *, const size_t *,       \
      const size_t *, CL_EVENTS)                                                                   \
    X(int, clEnqueueWriteBuffer, void *, void *, unsigned, size_t, size_t, const void *,           \
      CL_EVENTS)                                                                                   \
    X(int, clEnqueueReadBuffer, void *, void *, unsigned, size_t, size_t, void *, CL_EVENTS)       \
    X(int, clEnqueueCopyBuffer, void *, void *, void *, size_t, size_t, size_t, CL_EVENTS)         \
    X(int, clEnqueueWriteBufferRect, void *, void *, unsigned, CL_RECTANGLE, const void *,         \
      CL_EVENTS)                                                                                   \
    X(int, clEnqueueReadBufferRect, void *, void *, unsigned, CL_RECTANGLE, void *, CL_EVENTS)     \
    X(int, clEnqueueCopyBufferRect, void *, void *, void *, CL_RECTANGLE, CL_EVENTS)               \
    X(int, clEnqueueFillBuffer, void *, void *, const void *, size_t, size_t, size_t, CL_EVENTS)   \
    X(int, clEnqueueMarkerWithWaitList, void *, CL_EVENTS)                                         \
    X(int, clEnqueueBarrierWithWaitList, void *, CL_EVENTS)                                        \
    X(int, clGetEventInfo, void *, CL_ANSWER)                                                      \
    X(int, clGetEventProfilingInfo, void *, CL_ANSWER)                                             \
    X(int, clReleaseEvent, void *)

/* These may be NULL. */
#define OPENCL_2_FUNCTIONS(X)                                                                      \
    X(void *, clCreateProgramWithIL, void *, const void *, size_t, int *)                          \
    X(void *, clSVMAlloc, void *, uint64_t, size_t, unsigned)                                      \
    X(void, clSVMFree, void *, void *)                                                             \
    X(int, clSetKernelArgSVMPointer, void *, unsigned, const void *)                               \
    X(int, clEnqueueSVMMemcpy, void *, unsigned, void *, const void *, size_t, CL_EVENTS)

#define OPENCL_MEMBER(result, name, ...) result (*(name))(__VA_ARGS__);
struct opencl_driver {
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
    OPENCL_2_FUNCTIONS(OPENCL_MEMBER)
};

extern struct opencl_driver opencl;

dagr_status opencl_load(void);

/* Turns a driver's result into a status and a message. */
dagr_status opencl_check(int result, const char *function);

#define OPENCL(function, ...) opencl_check(opencl.function(__VA_ARGS__), #function)

/* The last arguments of a clGet...Info call whose answer fits `object`. */
#define INTO(object) sizeof(object), &(object), NULL

#endif
