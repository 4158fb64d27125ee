#include "engine.h"

#include "errors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#ifdef CHOLESKY_CUDA
#define IF_CUDA(function) function
#else
#define IF_CUDA(function) NULL
#endif

#define BLAS_KERNEL(step)                                                                          \
    (&(const dagr_kernel_desc){                                                                    \
        .name = #step, .cpu = cpu_##step, .cuda_native = IF_CUDA(cuda_##step)})

static const dagr_kernel_desc *const kernel_desc[KERNEL_COUNT] = {
    [POTRF] = BLAS_KERNEL(potrf),        [TRSM] = BLAS_KERNEL(trsm),
    [SYRK] = BLAS_KERNEL(syrk),          [GEMM] = BLAS_KERNEL(gemm),
    [LEHMER] = &lehmer_kernel,           [TIDY_DIAGONAL] = &tidy_diagonal_kernel,
    [ADD_SQUARES] = &add_squares_kernel,
};

/* Small tiles give more tasks to run at once, and large ones faster tasks. */
static const struct tuning {
    size_t order;
    size_t tile_step, least_tile, greatest_tile;
} tuning[] = {
    [DAGR_BACKEND_CPU] = {.order = 6144, .tile_step = 64, .least_tile = 128, .greatest_tile = 512},
    [DAGR_BACKEND_CUDA] = {.order = 16384,
                           .tile_step = 512,
                           .least_tile = 512,
                           .greatest_tile = 2048},
};
enum { PREFERRED_TILES_PER_SIDE = 16 };

const char *kernel_name(enum kernel kernel)
{
    return kernel_desc[kernel]->name;
}

static bool has_kernels(dagr_backend backend)
{
    return backend == DAGR_BACKEND_CPU ||
           (backend == DAGR_BACKEND_CUDA && kernel_desc[POTRF]->cuda_native);
}

static const char *best_device(void)
{
    return has_kernels(DAGR_BACKEND_CUDA) ? "cuda,cpu" : "cpu";
}

/* Of the queue's devices that have kernels, the first CUDA one, or else the CPU. */
static bool find_main_device(struct engine *engine)
{
    dagr_device_info *best = &engine->device, member;
    char list[256], *rest = list;
    snprintf(list, sizeof list, "%s",
             strcasestr(engine->devices, "all") ? best_device() : engine->devices);
    if (!succeeded(dagr_queue_device(engine->queue, best)))
        return false;
    while (rest && !(best->backend == DAGR_BACKEND_CUDA && has_kernels(best->backend)))
        if (dagr_device_find(strsep(&rest, "+"), &member) == DAGR_OK && has_kernels(member.backend))
            *best = member;
    engine->room = best->memory_bytes;
    return has_kernels(best->backend) ||
           FAIL("no kernels for %s: this build of the example has them for %s", best->id,
                best_device());
}

bool engine_start(struct engine *engine, const char *devices)
{
    const char *setting = getenv("DAGR_DEVICE");
    if (!devices)
        devices = setting && *setting ? setting : best_device();
    *engine = (struct engine){.devices = devices};
    cpu_blas_stop_threads();
    if (!succeeded(dagr_runtime_create(NULL, &engine->runtime)) ||
        !succeeded(dagr_queue_create(engine->runtime, &(dagr_queue_desc){.device = devices},
                                     &engine->queue)) ||
        !find_main_device(engine))
        return false;
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        if (!succeeded(dagr_kernel_create(engine->runtime, kernel_desc[i], &engine->kernel[i])))
            return false;
    return true;
}

bool engine_stop(struct engine *engine)
{
    return succeeded(dagr_runtime_destroy(engine->runtime));
}

bool engine_set_budget(struct engine *engine, uint64_t bytes)
{
    engine->room = bytes ? bytes : engine->device.memory_bytes;
    if (engine->device.backend != DAGR_BACKEND_CUDA)
        return true;
    dagr_device_info gpu;
    for (size_t i = 1; dagr_device_get(i, &gpu) == DAGR_OK && gpu.backend == DAGR_BACKEND_CUDA; i++)
        if (!succeeded(dagr_device_set_budget(engine->runtime, gpu.id, bytes)))
            return false;
    return true;
}

size_t engine_default_order(const struct engine *engine)
{
    return tuning[engine->device.backend].order;
}

size_t engine_default_tile(const struct engine *engine, size_t order)
{
    const struct tuning *limits = &tuning[engine->device.backend];
    size_t tile = howmany(order, PREFERRED_TILES_PER_SIDE * limits->tile_step) * limits->tile_step;
    return MIN(MAX(tile, limits->least_tile), limits->greatest_tile);
}
