/* The example's Cholesky on the first CUDA device with a budget of half the bytes that it touches,
 * against no budget. The matrix starts in host memory and the factor ends there, within the time.
 *
 * The order of tasks that suits a budget also hides the first uploads better, so the run with no
 * budget is made in both orders. */
#include "cholesky.h"

struct contender {
    const char *name;
    bool has_budget, in_panels;
};

static const struct contender contenders[] = {
    {"no budget", false, false},
    {"no budget, in panels", false, true},
    {"half", true, true},
};

static uint64_t bytes_in_tiles(const struct tiled_matrix *a)
{
    uint64_t elements = 0;
    for (size_t j = 0; j < a->per_side; j++)
        elements += tile_extent(a, j) * (a->order - j * a->tile);
    return elements * sizeof(double);
}

/* Writing on the CPU also makes stale all that the GPU holds. */
static void generate_on_host(const struct tiled_matrix *a, const struct engine *host)
{
    struct tiled_matrix on_host = *a;
    on_host.engine = host;
    require(tiled_matrix_set_lehmer(&on_host));
    check(dagr_queue_wait(host->queue));
}

/* Compares the last row of each row of tiles, and so every column of every tile, with the closed
 * form. */
static void check_factor(const struct tiled_matrix *l)
{
    dagr_mapping mapping;
    check(dagr_map(dagr_read(l->whole), &mapping));
    const double *elements = mapping.data;
    for (size_t i = 0; i < l->per_side; i++) {
        const size_t row = i * l->tile + tile_extent(l, i) - 1;
        for (size_t column = 0; column <= row; column++) {
            const double expected = sqrt((double)(2 * column + 1)) / (double)(row + 1);
            if (!(fabs(elements[row + column * mapping.pitch[1]] - expected) <= 1e-6 * expected))
                fail("cholesky", "the factor on the host is wrong");
        }
    }
    check(dagr_unmap(&mapping));
}

static void run(struct engine *gpu, const struct engine *host, struct tiled_matrix *a,
                const struct contender *contender, bool counted)
{
    const uint64_t half = bytes_in_tiles(a) / 2;
    require(engine_set_budget(gpu, contender->has_budget ? half : 0));
    if (contender->in_panels)
        gpu->room = half;
    /* So that no contender pays to allocate or free what the one before it left. */
    require(tiled_matrix_set_lehmer(a));
    generate_on_host(a, host);

    dagr_stats before, after;
    check(dagr_runtime_stats(gpu->runtime, &before));
    const double seconds = factor_and_check(a, ON_HOST);
    check(dagr_runtime_stats(gpu->runtime, &after));
    check_factor(a);

    const uint64_t up = after.bytes_uploaded - before.bytes_uploaded;
    const uint64_t down = after.bytes_downloaded - before.bytes_downloaded;
    if (up < 2 * half || down < 2 * half)
        fail(contender->name, "part of the matrix did not make the round trip");
    if (counted) {
        print_rate(contender->name, "GFLOP/s", a->order, seconds);
        print_sample(contender->name, "GB up", (double)up / 1e9);
        print_sample(contender->name, "GB down", (double)down / 1e9);
    }
}

int main(int argc, char **argv)
{
    const struct problem problem = parse_problem(argc, argv);
    struct engine gpu;
    struct tiled_matrix a;
    start_on_gpu(&gpu);
    struct engine host = gpu;
    check(dagr_queue_create(gpu.runtime, &(dagr_queue_desc){.device = "cpu"}, &host.queue));
    require(tiled_matrix_create(&a, &gpu, "A", problem.order, problem.tile));
    printf("# Order %zu, tile %zu: %.2f GB of tiles\n", a.order, a.tile,
           (double)bytes_in_tiles(&a) / 1e9);

    /* Pinning would otherwise fault in the upper triangle's pages, on one core. */
    check(dagr_fill(host.queue, &(dagr_fill_desc){.to = a.whole}, NULL));
    for (int round = 0; round <= CHOLESKY_ROUNDS; round++) {
        for (size_t i = 0; i < sizeof contenders / sizeof *contenders; i++) {
            run(&gpu, &host, &a, &contenders[i], round > 0);
        }
    }
    tiled_matrix_destroy(&a);
    require(engine_stop(&gpu));
}
