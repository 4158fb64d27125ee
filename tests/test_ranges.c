/* How a range is cut into chunks, groups and work-items. */
#include "support/support.h"

static size_t points_in(const dagr_chunk *chunk)
{
    size_t points = 1;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        points *= chunk->end[d] - chunk->begin[d];
    return points;
}

/* The buffer is one word wider than the range in each dimension, to catch points beyond it. */
static void assert_each_point_runs_once(dagr_shape range, dagr_shape group)
{
    const size_t nx = extent_of(range, 0), ny = extent_of(range, 1), nz = extent_of(range, 2);
    dagr_buffer *padded =
        BUFFER(.element_size = sizeof(uint32_t), .shape = DAGR_SHAPE(nx + 1, ny + 1, nz + 1));
    POST(test.queue, .kernel = kernels.stamp, .range = range, .group = group,
         DAGR_ARGS(dagr_pitch(padded, 1), dagr_pitch(padded, 2), dagr_update(padded)));

    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_read(padded), &mapping));
    const uint32_t *words = mapping.data;
    for (size_t at = 0; at < (nx + 1) * (ny + 1) * (nz + 1); at++) {
        const bool inside = at % mapping.pitch[1] < nx &&
                            at % mapping.pitch[2] / mapping.pitch[1] < ny &&
                            at / mapping.pitch[2] < nz;
        if (words[at] != (inside ? 1 + at : 0))
            fail_at(HERE, "word %zu around %zu x %zu x %zu is %u", at, nx, ny, nz, words[at]);
    }
    assert_ok(dagr_unmap(&mapping));
    assert_ok(dagr_buffer_destroy(padded));
}

static void a_range_of_any_shape_covers_each_point_once(void)
{
    const dagr_shape ranges[] = {
        {0},
        DAGR_SHAPE(1),
        DAGR_SHAPE(3),
        DAGR_SHAPE(4096),
        DAGR_SHAPE(100003),
        DAGR_SHAPE(37, 41),
        DAGR_SHAPE(1, 5000),
        DAGR_SHAPE(5000, 1),
        DAGR_SHAPE(128, 96),
        DAGR_SHAPE(1, 1, 1),
        DAGR_SHAPE(7, 11, 13),
        DAGR_SHAPE(2, 1, 3000),
        DAGR_SHAPE(64, 32, 16),
    };
    for (size_t i = 0; i < LENGTH(ranges); i++)
        assert_each_point_runs_once(ranges[i], (dagr_shape){0});
}

static void a_range_with_a_group_shape_covers_each_point_once(void)
{
    assert_each_point_runs_once(DAGR_SHAPE(960), DAGR_SHAPE(64));
    assert_each_point_runs_once(DAGR_SHAPE(35), DAGR_SHAPE(1));
    assert_each_point_runs_once(DAGR_SHAPE(30, 28), DAGR_SHAPE(5, 7));
    assert_each_point_runs_once(DAGR_SHAPE(8, 9, 10), DAGR_SHAPE(4, 3, 2));
}

/* Sets out[0] unless the group is 4 x 3 x 2. */
static int check_group(const dagr_chunk *chunk)
{
    static const size_t group[] = {4, 3, 2};
    for (size_t d = 0; d < LENGTH(group); d++)
        if (chunk->begin[d] % group[d] != 0 || chunk->end[d] != chunk->begin[d] + group[d])
            *(uint32_t *)chunk->arg[0] = 1;
    return 0;
}

static void groups_have_the_shape_that_was_asked_for(void)
{
    dagr_kernel *kernel = KERNEL(
            .name = "check_group", .cpu = check_group,
            DEVICE_CODE(
                "KERNEL check_group(GLOBAL u32 *out) {\n"
                "    if (GROUP_SIZE(0, x) != 4 || GROUP_SIZE(1, y) != 3 || GROUP_SIZE(2, z) != 2)\n"
                "        *out = 1;\n"
                "}"));
    dagr_buffer *wrong = make_words("wrong");
    POST(test.queue, .kernel = kernel, .range = DAGR_SHAPE(16, 9, 10), .group = DAGR_SHAPE(4, 3, 2),
         DAGR_ARGS(dagr_update(wrong)));
    assert_int_equal(first_word(wrong), 0);
}

static int count_points_in_large_chunks(const dagr_chunk *chunk)
{
    const size_t fewest = *(const size_t *)chunk->arg[0], points = points_in(chunk);
    *(atomic_size_t *)chunk->user_data += points;
    compute_for_ns(20000); /* gives other workers time to steal */
    return points < fewest ? dagr_fail(chunk, "a chunk of %zu, under %zu", points, fewest) : 0;
}

static void no_chunk_is_smaller_than_the_least_size_unless_the_range_is(void)
{
    const dagr_shape ranges[] = {DAGR_SHAPE(99),       DAGR_SHAPE(199),      DAGR_SHAPE(1001),
                                 DAGR_SHAPE(100003),   DAGR_SHAPE(7, 150),   DAGR_SHAPE(150, 7),
                                 DAGR_SHAPE(3, 5, 70), DAGR_SHAPE(33, 7, 5), DAGR_SHAPE(1, 1, 950)};
    const size_t min_chunk = 100;
    atomic_size_t points;
    dagr_kernel *kernel =
        KERNEL(.cpu = count_points_in_large_chunks, .min_chunk = min_chunk, .user_data = &points);
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        const size_t total =
            extent_of(ranges[i], 0) * extent_of(ranges[i], 1) * extent_of(ranges[i], 2);
        const size_t fewest = least(total, min_chunk);
        points = 0;
        POST(test.cpu, .kernel = kernel, .range = ranges[i], DAGR_ARGS(DAGR_VALUE(fewest)));
        assert_ok(dagr_queue_wait(test.cpu));
        assert_int_equal(points, total);
    }
}

typedef struct sighting {
    size_t calls;
    dagr_chunk chunk;
} sighting;

static int record_chunk(const dagr_chunk *chunk)
{
    sighting *self = chunk->user_data;
    self->calls++;
    self->chunk = *chunk;
    return 0;
}

/* Asserts that the kernel is called once with the whole range, and gives what it saw. */
static dagr_chunk only_chunk(dagr_kernel_desc desc, dagr_shape range)
{
    sighting self = {0};
    desc.user_data = &self;
    POST(test.queue, .kernel = make_kernel(desc), .range = range, DAGR_ARGS(WORD(1), WORD(2)));
    assert_ok(dagr_queue_wait(test.queue));
    assert_int_equal(self.calls, 1);
    assert_int_equal(self.chunk.arg_count, 2);
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        assert_int_equal(self.chunk.begin[d], 0);
        assert_int_equal(self.chunk.end[d], extent_of(range, d));
    }
    return self.chunk;
}

static void a_task_with_no_range_is_one_call(void)
{
    const dagr_chunk chunk = only_chunk((dagr_kernel_desc){.cpu = record_chunk}, (dagr_shape){0});
    assert_in_range(chunk.worker, 0, TEST_THREADS - 1);
    assert_null(chunk.stream);
}

static void a_host_task_gets_the_whole_range(void)
{
    const dagr_chunk chunk =
        only_chunk((dagr_kernel_desc){.host = record_chunk}, DAGR_SHAPE(5000, 70));
    assert_true(chunk.worker == -1);
    assert_null(chunk.stream);
}

static void a_native_task_gets_the_whole_range_and_a_stream(void)
{
    const dagr_chunk chunk =
        only_chunk((dagr_kernel_desc){.cuda_native = record_chunk, .opencl_native = record_chunk},
                   DAGR_SHAPE(5000, 70, 3));
    assert_true(chunk.worker == -1);
    assert_non_null(chunk.stream);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, a_range_of_any_shape_covers_each_point_once),
        TEST(ALL, a_range_with_a_group_shape_covers_each_point_once),
        TEST(ALL, groups_have_the_shape_that_was_asked_for),
        TEST(CPU, no_chunk_is_smaller_than_the_least_size_unless_the_range_is),
        TEST(CPU, a_task_with_no_range_is_one_call),
        TEST(ALL, a_host_task_gets_the_whole_range),
        TEST(DEVICES, a_native_task_gets_the_whole_range_and_a_stream),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
