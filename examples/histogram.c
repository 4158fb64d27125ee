/* A histogram of random numbers, written three ways from slow to fast: histogram 1 | 2 | 3
 * docs/profiling.md shows how `dagr record` leads from each to the next. */
#include <dagr/dagr.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 1 << 23, BINS = 64, BATCHES_IN_FLIGHT = 8 };

static int draw(const dagr_chunk *chunk)
{
    const uint32_t first = *(const uint32_t *)chunk->arg[0];
    const uint32_t count = *(const uint32_t *)chunk->arg[1];
    double *samples = chunk->arg[2];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits = (first + i) * 0x9e3779b9;
        bits = (bits ^ bits >> 15) * 0x85ebca6b;
        samples[i] = ((bits ^ bits >> 13) + 0.5) / 0x1p32;
    }
    return 0;
}

static int tally(const dagr_chunk *chunk)
{
    const uint32_t count = *(const uint32_t *)chunk->arg[0];
    const double *samples = chunk->arg[1];
    uint32_t *bins = chunk->arg[2];
    for (uint32_t i = 0; i < count; i++)
        bins[(int)fmin(8 * pow(-log(samples[i]), 0.7), BINS - 1)]++;
    return 0;
}

static void check(dagr_status status)
{
    if (status != DAGR_OK) {
        fprintf(stderr, "histogram: %s\n", dagr_last_error());
        exit(EXIT_FAILURE);
    }
}

static void fill_bins(dagr_runtime *runtime, dagr_arg bins, uint32_t batch_size)
{
    dagr_queue *queue;
    dagr_kernel *draw_kernel, *tally_kernel;
    dagr_buffer *batches[BATCHES_IN_FLIGHT];
    check(dagr_queue_create(runtime, &(dagr_queue_desc){.device = "cpu"}, &queue));
    check(dagr_kernel_create(runtime, &(dagr_kernel_desc){.name = "draw", .cpu = draw},
                             &draw_kernel));
    check(dagr_kernel_create(runtime, &(dagr_kernel_desc){.name = "tally", .cpu = tally},
                             &tally_kernel));
    const dagr_buffer_desc batch_desc = {
        .name = "batch", .element_size = sizeof(double), .shape = DAGR_SHAPE(batch_size)};
    for (size_t i = 0; i < BATCHES_IN_FLIGHT; i++)
        check(dagr_buffer_create(runtime, &batch_desc, &batches[i]));

    for (uint32_t first = 0; first < SAMPLES; first += batch_size) {
        dagr_buffer *batch = batches[first / batch_size % BATCHES_IN_FLIGHT];
        const dagr_task drawing = {
            .kernel = draw_kernel,
            DAGR_ARGS(DAGR_VALUE(first), DAGR_VALUE(batch_size), dagr_overwrite(batch))};
        const dagr_task tallying = {.kernel = tally_kernel,
                                    DAGR_ARGS(DAGR_VALUE(batch_size), dagr_read(batch), bins)};
        check(dagr_submit(queue, &drawing, NULL));
        check(dagr_submit(queue, &tallying, NULL));
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || strlen(argv[1]) != 1 || !strchr("123", *argv[1])) {
        fputs("usage: histogram 1 | 2 | 3\n", stderr);
        return 2;
    }
    const int version = *argv[1] - '0';
    uint32_t counts[BINS] = {0};
    const dagr_buffer_desc bins_desc = {
        .name = "bins", .host = counts, .element_size = sizeof *counts, .shape = DAGR_SHAPE(BINS)};
    dagr_runtime *runtime;
    dagr_buffer *bins;
    check(dagr_runtime_create(NULL, &runtime));
    check(dagr_buffer_create(runtime, &bins_desc, &bins));

    const uint32_t batch_size = version == 1 ? 4 : SAMPLES / 64;
    const dagr_reducer *sum = dagr_builtin_reducer(DAGR_SUM, DAGR_UINT32);
    fill_bins(runtime, version < 3 ? dagr_update(bins) : dagr_reduce(bins, sum), batch_size);
    check(dagr_runtime_destroy(runtime));

    uint64_t total = 0, weighted = 0;
    for (uint64_t bin = 0; bin < BINS; bin++) {
        total += counts[bin];
        weighted += bin * counts[bin];
    }
    printf("samples: %" PRIu64 "\nmean_bin: %.6f\n", total, (double)weighted / (double)total);
}
