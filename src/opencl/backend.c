/* The OpenCL back end. Each device has a context of its own, and a stream is an in-order queue. */
#include "base/error.h"
#include "opencl/build.h"
#include "opencl/driver.h"

enum { MAX_PLATFORMS = 64, MAX_DEVICES_PER_PLATFORM = 256 };

#define NO_EVENTS 0, NULL, NULL

static dagr_status opencl_describe(void *device, struct device_entry *entry)
{
    uint64_t type, sharing = 0;
    unsigned units;
    size_t max_group[16];
    char languages[1024] = "";
    dagr_device_info *info = &entry->info;
    *entry = (struct device_entry){.native.pointer = device};
    TRY(OPENCL(clGetDeviceInfo, device, CL_DEVICE_NAME, INTO(entry->name)));
    TRY(OPENCL(clGetDeviceInfo, device, CL_DEVICE_TYPE, INTO(type)));
    TRY(OPENCL(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS, INTO(units)));
    TRY(OPENCL(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE, INTO(info->memory_bytes)));
    TRY(OPENCL(clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
               INTO(info->largest_buffer_bytes)));
    TRY(OPENCL(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, INTO(max_group)));
    opencl.clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, INTO(languages));
    opencl.clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, INTO(sharing));
    entry->has_pointers = opencl.clSVMAlloc && sharing;
    entry->shares_with_host = entry->has_pointers && sharing & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    info->is_gpu = type & CL_DEVICE_TYPE_GPU;
    info->compute_units = units;
    info->takes_spirv = opencl.clCreateProgramWithIL && strstr(languages, "SPIR-V");
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        entry->max_group[d] = max_group[d];
        entry->max_grid[d] = SIZE_MAX;
    }
    return DAGR_OK;
}

/* A platform or device that does not answer is left out, so that it cannot hide the others. */
static dagr_status opencl_list(struct device_entry **entries, size_t *count)
{
    TRY(opencl_load());
    void *platforms[MAX_PLATFORMS], *devices[MAX_DEVICES_PER_PLATFORM];
    unsigned platform_count, device_count;
    if (opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count))
        return FAIL(DAGR_ERROR_NO_DEVICE, "no OpenCL platform is installed");
    size_t capacity = 0;
    for (size_t p = 0; p < MIN(platform_count, MAX_PLATFORMS); p++) {
        if (opencl.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES_PER_PLATFORM,
                                  devices, &device_count))
            continue;
        struct device_entry *grown =
            array_grow(*entries, &capacity, *count + device_count, sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY();
        *entries = grown;
        for (size_t d = 0; d < MIN(device_count, MAX_DEVICES_PER_PLATFORM); d++)
            *count += !opencl_describe(devices[d], &grown[*count]);
    }
    return DAGR_OK;
}

static dagr_status opencl_open(const struct device_entry *entry, void **context)
{
    int result;
    *context = opencl.clCreateContext(NULL, 1, &entry->native.pointer, NULL, NULL, &result);
    return opencl_check(result, "clCreateContext");
}

static void opencl_close(const struct device_entry *entry, void *context)
{
    (void)entry;
    opencl.clReleaseContext(context);
}

static dagr_status opencl_allocate(void *context, size_t size, void **memory)
{
    int result;
    *memory = opencl.clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &result);
    return opencl_check(result, "clCreateBuffer");
}

static void opencl_free(void *memory)
{
    opencl.clReleaseMemObject(memory);
}

static dagr_status opencl_allocate_pointer(void *context, dagr_memory_kind kind, size_t size,
                                           void **pointer)
{
    uint64_t sharing = kind == DAGR_MEMORY_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
    *pointer = opencl.clSVMAlloc(context, CL_MEM_READ_WRITE | sharing, size, 0);
    return opencl_check(*pointer ? 0 : CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc");
}

static void opencl_free_pointer(void *context, dagr_memory_kind kind, void *pointer)
{
    (void)kind;
    opencl.clSVMFree(context, pointer);
}

static dagr_status opencl_adopt(void *context, void *pointer, size_t size, void **memory)
{
    int result;
    *memory = opencl.clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size, pointer,
                                    &result);
    return opencl_check(result, "clCreateBuffer");
}

static dagr_status opencl_create_stream(const struct device_entry *entry, void *context,
                                        void **stream)
{
    int result;
    *stream = opencl.clCreateCommandQueue(context, entry->native.pointer, CL_QUEUE_PROFILING_ENABLE,
                                          &result);
    return opencl_check(result, "clCreateCommandQueue");
}

static void opencl_destroy_stream(void *stream)
{
    opencl.clReleaseCommandQueue(stream);
}

static dagr_status opencl_drain(void *stream)
{
    return OPENCL(clFinish, stream);
}

static dagr_status opencl_launch(void *stream, void *kernel, const struct grid *grid,
                                 struct launch_args *args)
{
    for (unsigned i = 0; i < args->count; i++)
        TRY(args->sizes[i] ? OPENCL(clSetKernelArg, kernel, i, args->sizes[i], args->values[i])
                           : OPENCL(clSetKernelArgSVMPointer, kernel, i, args->values[i]));
    return OPENCL(clEnqueueNDRangeKernel, stream, kernel, (unsigned)MAX(grid->rank, 1), NULL,
                  grid->extent, grid->group[0] ? grid->group : NULL, NO_EVENTS);
}

static dagr_status opencl_copy_row(void *stream, const struct site *to, const struct site *from,
                                   size_t size)
{
    if (from->on_host)
        return OPENCL(clEnqueueWriteBuffer, stream, to->memory, false, to->offset, size,
                      (char *)from->memory + from->offset, NO_EVENTS);
    if (to->on_host)
        return OPENCL(clEnqueueReadBuffer, stream, from->memory, false, from->offset, size,
                      (char *)to->memory + to->offset, NO_EVENTS);
    return OPENCL(clEnqueueCopyBuffer, stream, from->memory, to->memory, from->offset, to->offset,
                  size, NO_EVENTS);
}

static dagr_status opencl_copy(void *stream, const struct movement *plane)
{
    const struct site *to = &plane->to, *from = &plane->from;
    const size_t *extent = plane->extent;
    if (extent[1] == 1)
        return opencl_copy_row(stream, to, from, extent[0]);

    size_t to_pitch = to->pitch[1], from_pitch = from->pitch[1], start[3] = {0};
    size_t to_origin[3] = {to->offset % to_pitch, to->offset / to_pitch};
    size_t from_origin[3] = {from->offset % from_pitch, from->offset / from_pitch};
    if (from->on_host)
        return OPENCL(clEnqueueWriteBufferRect, stream, to->memory, false, to_origin, start, extent,
                      to_pitch, 0, from_pitch, 0, (char *)from->memory + from->offset, NO_EVENTS);
    if (to->on_host)
        return OPENCL(clEnqueueReadBufferRect, stream, from->memory, false, from_origin, start,
                      extent, from_pitch, 0, to_pitch, 0, (char *)to->memory + to->offset,
                      NO_EVENTS);
    return OPENCL(clEnqueueCopyBufferRect, stream, from->memory, to->memory, from_origin, to_origin,
                  extent, from_pitch, 0, to_pitch, 0, NO_EVENTS);
}

static dagr_status opencl_copy_pointers(void *stream, void *to, const void *from, size_t size)
{
    if (!opencl.clEnqueueSVMMemcpy)
        return FAIL(DAGR_ERROR_UNSUPPORTED, "raw pointers need OpenCL 2.0");
    return OPENCL(clEnqueueSVMMemcpy, stream, false, to, from, size, NO_EVENTS);
}

static dagr_status opencl_fill(void *stream, const struct site *to, size_t size,
                               const void *pattern, size_t pattern_size)
{
    return OPENCL(clEnqueueFillBuffer, stream, to->memory, pattern, pattern_size, to->offset, size,
                  NO_EVENTS);
}

static void opencl_destroy_marker(void *marker)
{
    opencl.clReleaseEvent(marker);
}

static dagr_status opencl_mark(void *stream, bool timed, void **marker)
{
    (void)timed;
    if (*marker)
        opencl_destroy_marker(*marker);
    *marker = NULL;
    TRY(OPENCL(clEnqueueMarkerWithWaitList, stream, 0, NULL, marker));
    /* Without a flush, neither a query nor another queue's wait need ever see it pass. */
    return OPENCL(clFlush, stream);
}

static dagr_status opencl_wait(void *stream, void *marker)
{
    return OPENCL(clEnqueueBarrierWithWaitList, stream, 1, &marker, NULL);
}

static dagr_status opencl_query(void *marker, bool *passed)
{
    int status;
    TRY(OPENCL(clGetEventInfo, marker, CL_EVENT_COMMAND_EXECUTION_STATUS, INTO(status)));
    *passed = status == CL_COMPLETE;
    return status < 0 ? opencl_check(status, "a command ended abnormally") : DAGR_OK;
}

static dagr_status opencl_elapsed(void *from, void *to, int64_t *ns)
{
    uint64_t before, after;
    TRY(OPENCL(clGetEventProfilingInfo, from, CL_PROFILING_COMMAND_END, INTO(before)));
    TRY(OPENCL(clGetEventProfilingInfo, to, CL_PROFILING_COMMAND_END, INTO(after)));
    *ns = (int64_t)(after - before);
    return DAGR_OK;
}

const struct backend opencl_backend = {
    .kind = DAGR_BACKEND_OPENCL,
    .name = "opencl",
    .picks_groups = true,
    .largest_fill_pattern = 128,
    .fill_reach = 1 << 30, /* NVIDIA's driver faults, or silently stops short, further out */
    .list = opencl_list,
    .open = opencl_open,
    .close = opencl_close,
    .allocate = opencl_allocate,
    .free = opencl_free,
    .allocate_pointer = opencl_allocate_pointer,
    .free_pointer = opencl_free_pointer,
    .adopt = opencl_adopt,
    .build = opencl_build,
    .unload = opencl_unload,
    .create_stream = opencl_create_stream,
    .destroy_stream = opencl_destroy_stream,
    .drain = opencl_drain,
    .launch = opencl_launch,
    .copy = opencl_copy,
    .copy_pointers = opencl_copy_pointers,
    .fill = opencl_fill,
    .mark = opencl_mark,
    .wait = opencl_wait,
    .query = opencl_query,
    .elapsed = opencl_elapsed,
    .destroy_marker = opencl_destroy_marker,
};
