/* A tiled Cholesky factorisation. Start reading at graph.c, which holds the algorithm. */
#include "errors.h"
#include "factor.h"
#include "matrix_market.h"
#include "options.h"

#include <inttypes.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

/* The lower triangles of the matrix and of its copy, which any device may send back to the host. */
static bool check_fits(size_t order)
{
    const double bytes = (double)order * (double)(order + 1) * sizeof(double);
    dagr_device_info host;
    return succeeded(dagr_device_find("cpu", &host)) &&
           (bytes <= (double)host.memory_bytes ||
            FAIL(
                "the matrix is too large: order %zu needs %.1f GB of memory, and the host has %.1f GB",
                order, bytes / 1e9, (double)host.memory_bytes / 1e9));
}

static bool generate_input(const struct engine *engine, const struct options *options,
                           struct tiled_matrix *a)
{
    size_t order = options->order ? options->order : engine_default_order(engine);
    return check_fits(order) && tiled_matrix_create(a, engine, "A", order, options->tile) &&
           factor_warm_up(a) && tiled_matrix_set_lehmer(a);
}

static bool read_input(const struct engine *engine, const struct options *options,
                       struct tiled_matrix *a)
{
    struct matrix_market file;
    struct entries entries = {0};
    bool ok = matrix_market_open(&file, options->path) && check_fits(file.order) &&
              tiled_matrix_create(a, engine, "A", file.order, options->tile) &&
              matrix_market_read(&file, &entries) && entries_fold_to_lower(&entries) &&
              factor_warm_up(a) && tiled_matrix_load(a, &entries);
    entries_free(&entries);
    matrix_market_close(&file);
    return ok;
}

static bool report(const struct tiled_matrix *l, const struct options *options,
                   const struct factor_result *result, double residual)
{
    const struct engine *engine = l->engine;
    dagr_stats stats;
    if (!succeeded(dagr_runtime_stats(engine->runtime, &stats)))
        return false;
    const bool on_cpu = engine->device.backend == DAGR_BACKEND_CPU;

    printf("matrix: %s\n", options->path ? options->path : "Lehmer");
    printf("device: %s (%s)\n", engine->device.id, engine->device.name);
    printf("queue: %s\n", engine->devices);
    if (on_cpu)
        printf("threads: %zu\n", dagr_runtime_threads(engine->runtime));
    printf("order: %zu\n", l->order);
    printf("tile: %zu\n", l->tile);
    printf("logdet: %#.17g\n", result->log_determinant);
    printf("residual: %.2e\n", residual);
    printf("timed: the factorisation alone, %s%s\n",
           stats.evictions ? "with the transfers that evictions force" : "data resident",
           on_cpu ? "" : ", after a warm-up");
    printf("seconds: %.6g\n", result->seconds);
    printf("gflops: %.6g\n", factor_flops(l->order) / result->seconds / 1e9);
    for (enum kernel kernel = POTRF; kernel < BLAS_KERNEL_COUNT; kernel++) {
        printf("%s_tasks: %zu\n", kernel_name(kernel), result->kernel[kernel].tasks);
        printf("%s_seconds: %.6g\n", kernel_name(kernel), result->kernel[kernel].seconds);
    }
    printf("bytes_uploaded: %" PRIu64 "\n", stats.bytes_uploaded);
    printf("bytes_downloaded: %" PRIu64 "\n", stats.bytes_downloaded);
    printf("evictions: %" PRIu64 "\n", stats.evictions);
    return fflush(stdout) == 0 || FAIL("cannot write the results");
}

/* Ends the tag of one phase, and begins that of the next. */
static bool turn_to(const char *phase)
{
    return succeeded(dagr_tag_end()) && succeeded(dagr_tag_begin(phase));
}

static bool run(const struct engine *engine, const struct options *options)
{
    struct tiled_matrix a = {0}, original = {0}; /* the copy is only for the residual */
    struct factor_result result;
    double residual;
    bool ok = succeeded(dagr_tag_begin("prepare")) &&
              (options->path ? read_input : generate_input)(engine, options, &a) &&
              tiled_matrix_create(&original, engine, "copy of A", a.order, a.tile) &&
              tiled_matrix_copy(&a, &original) && turn_to("factor") &&
              factor(&a, WHERE_COMPUTED, &result) && turn_to("check") &&
              factor_residual(&original, &a, &result, &residual) &&
              report(&a, options, &result, residual);
    dagr_tag_end();
    tiled_matrix_destroy(&original);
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
    bool ok = engine_start(&engine, options.device) &&
              (!options.budget || engine_set_budget(&engine, options.budget)) &&
              run(&engine, &options);
    return engine_stop(&engine) && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
