/* Time for a task, and growth of peak memory, when tasks name random boxes of one buffer. Half of
 * them read, and half update. */
#include <stdatomic.h>

#include "check.h"
#include "peak.h"
#include "timing.h"
#include "workload.h"

enum { CELLS = 1 << 20 };
static const size_t extents[DAGR_MAX_RANK][DAGR_MAX_RANK] = {
    {CELLS, 1, 1}, {1024, 1024, 1}, {128, 128, 64}};

struct stream {
    size_t rank, longest_side, tasks;
};

/* A task touches only the corner of its box, so that the time is all the runtime's. */
struct visit {
    uint64_t id;
    bool updates;
};

static void visit_corner(struct visit visit, uint64_t *corner, _Atomic uint64_t *sum_of_reads)
{
    const uint64_t value = mix(*corner + visit.id);
    if (visit.updates)
        *corner = value;
    else
        atomic_fetch_add(sum_of_reads, value);
}

static int visit_kernel(const dagr_chunk *chunk)
{
    visit_corner(*(const struct visit *)chunk->arg[0], chunk->arg[1], chunk->user_data);
    return 0;
}

static struct visit next_visit(const struct stream *stream, uint64_t *random, dagr_box *box)
{
    *box = (dagr_box){.shape.rank = stream->rank};
    for (size_t d = 0; d < stream->rank; d++) {
        const size_t extent = extents[stream->rank - 1][d];
        const size_t longest = stream->longest_side < extent ? stream->longest_side : extent;
        box->shape.extent[d] = 1 + random_below(random, longest);
        box->offset[d] = random_below(random, extent - box->shape.extent[d] + 1);
    }
    const bool updates = random_below(random, 2);
    return (struct visit){*random, updates};
}

static void run_serially(const struct stream *stream, uint64_t *cells,
                         _Atomic uint64_t *sum_of_reads)
{
    const size_t *extent = extents[stream->rank - 1];
    uint64_t random = 0;
    for (size_t i = 0; i < stream->tasks; i++) {
        dagr_box box;
        const struct visit visit = next_visit(stream, &random, &box);
        const size_t corner =
            box.offset[0] + extent[0] * (box.offset[1] + extent[1] * box.offset[2]);
        visit_corner(visit, &cells[corner], sum_of_reads);
    }
}

static void submit_all(const struct stream *stream, dagr_queue *queue, dagr_kernel *kernel,
                       dagr_buffer *buffer)
{
    uint64_t random = 0;
    for (size_t i = 0; i < stream->tasks; i++) {
        dagr_box box;
        const struct visit visit = next_visit(stream, &random, &box);
        const dagr_arg access = visit.updates ? dagr_update(buffer) : dagr_read(buffer);
        const dagr_task task = {
            .kernel = kernel,
            DAGR_ARGS(dagr_value(&visit, sizeof visit), dagr_boxed(access, &box))};
        check(dagr_submit(queue, &task, NULL));
    }
}

static void measure(const struct stream *stream, int threads)
{
    static uint64_t cells[CELLS], expected_cells[CELLS];
    _Atomic uint64_t sum_of_reads = 0, expected_sum = 0;
    for (size_t i = 0; i < CELLS; i++)
        cells[i] = expected_cells[i] = i;
    run_serially(stream, expected_cells, &expected_sum);

    const dagr_kernel_desc kernel_desc = {
        .name = "visit", .cpu = visit_kernel, .user_data = &sum_of_reads};
    dagr_buffer_desc desc = {
        .host = cells, .element_size = sizeof *cells, .shape.rank = stream->rank};
    memcpy(desc.shape.extent, extents[stream->rank - 1], stream->rank * sizeof(size_t));
    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_kernel *kernel;
    dagr_buffer *buffer;
    dagr_stats stats;

    const double before = peak_resident_mb();
    check(dagr_runtime_create(&(dagr_runtime_desc){.threads = threads}, &runtime));
    check(dagr_queue_create(runtime, &(dagr_queue_desc){.device = "cpu"}, &queue));
    check(dagr_kernel_create(runtime, &kernel_desc, &kernel));
    check(dagr_buffer_create(runtime, &desc, &buffer));
    const double start = now_ns();
    submit_all(stream, queue, kernel, buffer);
    check(dagr_queue_wait(queue));
    const double ns = now_ns() - start;
    check(dagr_runtime_stats(runtime, &stats));
    check(dagr_runtime_destroy(runtime));

    if (sum_of_reads != expected_sum || memcmp(cells, expected_cells, sizeof cells) != 0)
        fail("boxes", "the result differs from that of serial code");
    print_sample("boxes", "ns", ns / (double)stream->tasks);
    print_sample("boxes", "MB", peak_resident_mb() - before);
    print_sample("boxes", "coarsenings", (double)stats.coarsenings);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        usage(argv[0], "RANK LONGEST_SIDE NTASKS THREADS");
    const struct stream stream = {
        .rank = parse_number(argv[1], 1, DAGR_MAX_RANK),
        .longest_side = parse_number(argv[2], 1, INT32_MAX),
        .tasks = parse_number(argv[3], 1, INT32_MAX),
    };
    const int threads = parse_number(argv[4], 1, MAX_THREADS);
    continue_in_child();
    measure(&stream, threads);
}
