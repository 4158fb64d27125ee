/* The CUDA back end. It uses each device's primary context, as the CUDA runtime and its libraries
 * do, so that native tasks can call them. */
#include "base/error.h"
#include "cuda/build.h"
#include "cuda/driver.h"

static dagr_status cuda_describe(int ordinal, struct device_entry *entry)
{
    int device;
    size_t memory;
    TRY(CUDA(cuDeviceGet, &device, ordinal));
    TRY(CUDA(cuDeviceGetName, entry->name, sizeof entry->name, device));
    TRY(CUDA(cuDeviceTotalMem, &memory, device));
    entry->native.number = device;
    entry->info.is_gpu = entry->has_pointers = entry->shares_with_host = true;
    entry->info.compute_units = cuda_attribute(entry, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    entry->info.memory_bytes = entry->info.largest_buffer_bytes = memory;
    for (int d = 0; d < DAGR_MAX_RANK; d++) {
        entry->max_group[d] = cuda_attribute(entry, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + d);
        entry->max_grid[d] = cuda_attribute(entry, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + d);
    }
    return DAGR_OK;
}

static dagr_status cuda_list(struct device_entry **entries, size_t *count)
{
    int devices;
    TRY(cuda_load());
    TRY(CUDA(cuDeviceGetCount, &devices));
    *entries = calloc((size_t)devices + 1, sizeof **entries);
    if (!*entries)
        return OUT_OF_MEMORY();
    for (; *count < (size_t)devices; ++*count)
        TRY(cuda_describe((int)*count, &(*entries)[*count]));
    return DAGR_OK;
}

static dagr_status cuda_open(const struct device_entry *entry, void **context)
{
    return CUDA(cuDevicePrimaryCtxRetain, context, entry->native.number);
}

static void cuda_close(const struct device_entry *entry, void *context)
{
    (void)context;
    cuda.cuDevicePrimaryCtxRelease(entry->native.number);
}

static void cuda_enter(void *context)
{
    cuda.cuCtxPushCurrent(context);
}

static void cuda_leave(void)
{
    void *context;
    cuda.cuCtxPopCurrent(&context);
}

static dagr_status cuda_allocate(void *context, size_t size, void **memory)
{
    (void)context;
    return CUDA(cuMemAlloc, memory, size);
}

static void cuda_free(void *memory)
{
    cuda.cuMemFree(memory);
}

static uint64_t cuda_free_bytes(void)
{
    size_t free_bytes = 0, total;
    cuda.cuMemGetInfo(&free_bytes, &total);
    return free_bytes;
}

static dagr_status cuda_allocate_pointer(void *context, dagr_memory_kind kind, size_t size,
                                         void **pointer)
{
    if (kind == DAGR_MEMORY_HOST)
        return CUDA(cuMemHostAlloc, pointer, size, CU_MEMHOST_PORTABLE);
    if (kind == DAGR_MEMORY_SHARED)
        return CUDA(cuMemAllocManaged, pointer, size, CU_MEM_ATTACH_GLOBAL);
    return cuda_allocate(context, size, pointer);
}

static void cuda_free_pointer(void *context, dagr_memory_kind kind, void *pointer)
{
    (void)context;
    (kind == DAGR_MEMORY_HOST ? cuda.cuMemFreeHost : cuda.cuMemFree)(pointer);
}

/* Never as read-only: that would apply to whole pages, which may hold a neighbour that is written.
 */
static dagr_status cuda_pin(void *host, size_t size)
{
    return CUDA(cuMemHostRegister, host, size, CU_MEMHOST_PORTABLE);
}

static bool cuda_is_pinned(void *host)
{
    unsigned flags;
    return !cuda.cuMemHostGetFlags(&flags, host);
}

static void cuda_unpin(void *host)
{
    cuda.cuMemHostUnregister(host);
}

static dagr_status cuda_create_stream(const struct device_entry *entry, void *context,
                                      void **stream)
{
    (void)entry, (void)context;
    return CUDA(cuStreamCreate, stream, CU_STREAM_NON_BLOCKING);
}

static void cuda_destroy_stream(void *stream)
{
    cuda.cuStreamDestroy(stream);
}

static dagr_status cuda_drain(void *stream)
{
    return CUDA(cuStreamSynchronize, stream);
}

static dagr_status cuda_launch(void *stream, void *function, const struct grid *grid,
                               struct launch_args *args)
{
    unsigned blocks[DAGR_MAX_RANK], threads[DAGR_MAX_RANK];
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        threads[d] = (unsigned)grid->group[d];
        blocks[d] = (unsigned)(grid->extent[d] / grid->group[d]);
    }
    void *values[DAGR_MAX_ARGS];
    for (size_t i = 0; i < args->count; i++)
        values[i] = args->sizes[i] ? args->values[i] : &args->values[i];
    return CUDA(cuLaunchKernel, function, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                threads[2], 0, stream, values, NULL);
}

static void *cuda_pointer(const struct site *site)
{
    return (char *)site->memory + site->offset;
}

static struct cuda_corner cuda_corner(const struct site *site)
{
    return (struct cuda_corner){.memory_type =
                                    site->on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED,
                                .host = cuda_pointer(site),
                                .device = cuda_pointer(site),
                                .pitch = site->pitch[1]};
}

static dagr_status cuda_copy_pointers(void *stream, void *to, const void *from, size_t size)
{
    return CUDA(cuMemcpyAsync, to, from, size, stream);
}

static dagr_status cuda_copy(void *stream, const struct movement *plane)
{
    if (plane->extent[1] == 1)
        return cuda_copy_pointers(stream, cuda_pointer(&plane->to), cuda_pointer(&plane->from),
                                  plane->extent[0]);
    struct cuda_rectangle rectangle = {cuda_corner(&plane->from), cuda_corner(&plane->to),
                                       plane->extent[0], plane->extent[1]};
    return CUDA(cuMemcpy2DAsync, &rectangle, stream);
}

static dagr_status cuda_fill(void *stream, const struct site *to, size_t size, const void *pattern,
                             size_t pattern_size)
{
    if (pattern_size == sizeof(uint32_t))
        return CUDA(cuMemsetD32Async, cuda_pointer(to), *(const uint32_t *)pattern, size / 4,
                    stream);
    if (pattern_size == sizeof(uint16_t))
        return CUDA(cuMemsetD16Async, cuda_pointer(to), *(const uint16_t *)pattern, size / 2,
                    stream);
    return CUDA(cuMemsetD8Async, cuda_pointer(to), *(const uint8_t *)pattern, size, stream);
}

static dagr_status cuda_mark(void *stream, bool timed, void **marker)
{
    if (!*marker)
        TRY(CUDA(cuEventCreate, marker, timed ? 0 : CU_EVENT_DISABLE_TIMING));
    return CUDA(cuEventRecord, *marker, stream);
}

static dagr_status cuda_wait(void *stream, void *marker)
{
    return CUDA(cuStreamWaitEvent, stream, marker, 0);
}

static dagr_status cuda_query(void *marker, bool *passed)
{
    int result = cuda.cuEventQuery(marker);
    *passed = !result;
    return result == CUDA_ERROR_NOT_READY ? DAGR_OK : cuda_check(result, "cuEventQuery");
}

static dagr_status cuda_elapsed(void *from, void *to, int64_t *ns)
{
    float milliseconds;
    TRY(CUDA(cuEventElapsedTime, &milliseconds, from, to));
    /* Rounded, since the errors of a chain of anchors add up. */
    *ns = (int64_t)((double)milliseconds * MILLISECOND + (milliseconds < 0 ? -0.5 : 0.5));
    return DAGR_OK;
}

static void cuda_destroy_marker(void *marker)
{
    cuda.cuEventDestroy(marker);
}

const struct backend cuda_backend = {
    .kind = DAGR_BACKEND_CUDA,
    .name = "cuda",
    .has_addresses = true,
    .largest_fill_pattern = sizeof(uint32_t),
    .fill_reach = SIZE_MAX,
    .list = cuda_list,
    .open = cuda_open,
    .close = cuda_close,
    .enter = cuda_enter,
    .leave = cuda_leave,
    .allocate = cuda_allocate,
    .free = cuda_free,
    .free_bytes = cuda_free_bytes,
    .allocate_pointer = cuda_allocate_pointer,
    .free_pointer = cuda_free_pointer,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .is_pinned = cuda_is_pinned,
    .build = cuda_build,
    .unload = cuda_unload,
    .create_stream = cuda_create_stream,
    .destroy_stream = cuda_destroy_stream,
    .drain = cuda_drain,
    .launch = cuda_launch,
    .copy = cuda_copy,
    .copy_pointers = cuda_copy_pointers,
    .fill = cuda_fill,
    .mark = cuda_mark,
    .wait = cuda_wait,
    .query = cuda_query,
    .elapsed = cuda_elapsed,
    .destroy_marker = cuda_destroy_marker,
};
