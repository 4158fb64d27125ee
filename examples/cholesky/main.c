/* A tiled Cholesky factorisation. Start reading at graph.c, which holds the algorithm. */
#include "errors.h"
#include "factor.h"
#include "matrix_market.h"
#include "measure.h"
#include "options.h"

#include <inttypes.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

/* A is kept beside L, for the residual. */
enum { COPIES_ON_DEVICE = 2 };

static bool create_input(const struct engine *engine, const struct options *options, size_t order,
                         struct tiled_matrix *a)
{
    size_t tile = options->tile ? options->tile : engine_default_tile(engine, order);
    struct tiling tiling = tiling_of(order, tile);
    return tiling_check(tiling, COPIES_ON_DEVICE, &engine->device) &&
           tiled_matrix_create(a, engine, "A", tiling);
}

static bool generate_input(const struct engine *engine, const struct options *options,
                           struct tiled_matrix *a)
{
    size_t order = options->order ? options->order : engine_default_order(engine);
    return create_input(engine, options, order, a) && tiled_matrix_set_lehmer(a);
}

static bool read_input(const struct engine *engine, const struct options *options,
                       struct tiled_matrix *a)
{
    struct matrix_market file;
    struct entries entries = {0};
    dagr_device_info host; /* a file passes through its memory on the way to any device */
    bool ok = matrix_market_open(&file, options->path) &&
              create_input(engine, options, file.order, a) &&
              succeeded(dagr_device_find("cpu", &host)) && tiling_check(a->tiling, 1, &host) &&
              matrix_market_read(&file, &entries) && entries_fold_to_lower(&entries) &&
              tiled_matrix_load(a, &entries);
    entries_free(&entries);
    matrix_market_close(&file);
    return ok;
}

static bool report(const struct engine *engine, const struct options *options, struct tiling tiling,
                   const struct factor_result *result, double residual)
{
    dagr_stats stats;
    if (!succeeded(dagr_runtime_stats(engine->runtime, &stats)))
        return false;
    const bool on_cpu = engine->device.backend == DAGR_BACKEND_CPU;

    printf("matrix: %s\n", options->path ? options->path : "Lehmer");
    printf("device: %s (%s)\n", engine->device.id, engine->device.name);
    if (on_cpu)
        printf("threads: %zu\n", dagr_runtime_threads(engine->runtime));
    printf("order: %zu\n", tiling.order);
    printf("tile: %zu\n", tiling.tile);
    printf("logdet: %#.17g\n", result->log_determinant);
    printf("residual: %.2e\n", residual);
    printf("timed: the factorisation alone, data resident%s\n", on_cpu ? "" : ", after a warm-up");
    printf("seconds: %.6g\n", result->seconds);
    printf("gflops: %.6g\n", factor_flops(tiling.order) / result->seconds / 1e9);
    for (enum kernel kernel = POTRF; kernel < BLAS_KERNEL_COUNT; kernel++) {
        printf("%s_tasks: %zu\n", kernel_name(kernel), result->kernel[kernel].tasks);
        printf("%s_seconds: %.6g\n", kernel_name(kernel), result->kernel[kernel].seconds);
    }
    printf("bytes_uploaded: %" PRIu64 "\n", stats.bytes_uploaded);
    printf("bytes_downloaded: %" PRIu64 "\n", stats.bytes_downloaded);
    return fflush(stdout) == 0 || FAIL("cannot write the results");
}

static bool run(const struct engine *engine, const struct options *options)
{
    struct tiled_matrix a = {0}, l = {0};
    struct factor_result result;
    double residual;
    bool ok = (options->path ? read_input : generate_input)(engine, options, &a) &&
              factor_warm_up(engine, a.tiling) && tiled_matrix_create(&l, engine, "L", a.tiling) &&
              tiled_matrix_copy(&a, &l) && factor(&l, &result) &&
              measure_residual(&a, &l, &residual) &&
              report(engine, options, a.tiling, &result, residual);
    tiled_matrix_destroy(&l);
    tiled_matrix_destroy(&a);
    return ok;
}

int main(int argc, char **argv)
{
    struct options options;
    if (!options_parse(argc, argv, &options))
        return EXIT_USAGE;
    if (options.help) {
        options_print_help();
        return EXIT_SUCCESS;
    }

    struct engine engine;
    bool ok = engine_start(&engine, options.device) && run(&engine, &options);
    return engine_stop(&engine) && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
