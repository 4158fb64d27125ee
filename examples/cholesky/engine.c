#include "engine.h"

#include "errors.h"

#include <stdlib.h>
#include <sys/param.h>

#ifdef CHOLESKY_CUDA
#define IF_CUDA(function) function
#else
#define IF_CUDA(function) NULL
#endif

static const dagr_kernel_desc potrf_kernel = {
    .name = "potrf",
    .cpu = cpu_potrf,
    .cuda_native = IF_CUDA(cuda_potrf),
};
static const dagr_kernel_desc trsm_kernel = {
    .name = "trsm",
    .cpu = cpu_trsm,
    .cuda_native = IF_CUDA(cuda_trsm),
};
static const dagr_kernel_desc syrk_kernel = {
    .name = "syrk",
    .cpu = cpu_syrk,
    .cuda_native = IF_CUDA(cuda_syrk),
};
static const dagr_kernel_desc gemm_kernel = {
    .name = "gemm",
    .cpu = cpu_gemm,
    .cuda_native = IF_CUDA(cuda_gemm),
};

static const dagr_kernel_desc *const kernel_desc[KERNEL_COUNT] = {
    [POTRF] = &potrf_kernel,
    [TRSM] = &trsm_kernel,
    [SYRK] = &syrk_kernel,
    [GEMM] = &gemm_kernel,
    [LEHMER] = &lehmer_kernel,
    [CLEAR_UPPER] = &clear_upper_kernel,
    [COPY_DIAGONAL] = &copy_diagonal_kernel,
    [ADD_ROW_SQUARES] = &add_row_squares_kernel,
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

static bool built_with_cuda(void)
{
    return kernel_desc[POTRF]->cuda_native != NULL;
}

static const char *default_device(void)
{
    const char *setting = getenv("DAGR_DEVICE");
    if (setting && *setting)
        return setting;
    return built_with_cuda() ? "cuda,cpu" : "cpu";
}

static bool check_has_kernels(const dagr_device_info *device)
{
    if (device->backend == DAGR_BACKEND_CPU)
        return true;
    if (device->backend == DAGR_BACKEND_CUDA)
        return built_with_cuda() ||
               FAIL("no kernels for %s: this example was built without the CUDA toolkit",
                    device->id);
    return FAIL("no kernels for %s: this example runs on cpu and cuda", device->id);
}

bool engine_start(struct engine *engine, const char *device)
{
    *engine = (struct engine){0};
    cpu_blas_stop_threads();
    dagr_queue_desc queue_desc = {.device = device ? device : default_device()};
    if (!succeeded(dagr_device_find(queue_desc.device, &engine->device)) ||
        !check_has_kernels(&engine->device) ||
        !succeeded(dagr_runtime_create(NULL, &engine->runtime)) ||
        !succeeded(dagr_queue_create(engine->runtime, &queue_desc, &engine->queue)))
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
