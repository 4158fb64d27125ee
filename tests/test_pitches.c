/* Wrapped memory with gaps, and the pitches that code is given. */
#include "support/support.h"

#include <sys/mman.h>
#include <unistd.h>

static void the_gaps_are_neither_read_nor_written(void)
{
    enum { ROWS = 5 };
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), width = page / sizeof(uint32_t);
    char *pages = mmap(NULL, 2 * ROWS * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(mprotect(pages + 2 * row * page, page, PROT_READ | PROT_WRITE), 0);

    const dagr_shape shape = DAGR_SHAPE(width, ROWS);
    dagr_buffer *x = BUFFER(.host = pages, .element_size = sizeof(uint32_t), .shape = shape,
                            .pitch = {1, 2 * width});
    dagr_buffer *packed = BUFFER(.element_size = sizeof(uint32_t), .shape = shape);
    FILL(test.queue, .to = x, .value = WORD(1));
    POST(test.cpu, SCRAMBLE(dagr_update(x), shape, 2, 0));
    POST(test.queue, SCRAMBLE(dagr_update(x), shape, 1, 5));
    COPY(test.cpu, .from = x, .to = packed);
    assert_words(packed, 7, 2);
    assert_ok(dagr_buffer_destroy(x));
    munmap(pages, 2 * ROWS * page);
}

static void planes_need_not_be_a_whole_number_of_rows_apart(void)
{
    grid *x = make_grid(DAGR_SHAPE(6, 5, 4), 3);
    update_box(x, test.queue, NULL);
    update_box(x, test.cpu, BOX3(1, 1, 1, 4, 3, 2));
    update_box(x, test.queue, BOX3(0, 2, 0, 6, 2, 4));
    assert_box(x, BOX3(2, 0, 1, 3, 5, 3));
    assert_written_back(x);
}

static void a_mapping_has_the_pitches_of_the_wrapped_memory(void)
{
    grid *x = make_grid(DAGR_SHAPE(6, 5, 4), 3);
    dagr_buffer *view = make_view(x->buffer, BOX3(1, 1, 1, 4, 4, 3));
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_boxed(dagr_read(view), BOX3(0, 1, 2, 2, 3, 1)), &mapping));
    assert_ptr_equal(mapping.data, x->words + offset_in(&x->layout, BOX3(1, 2, 3, 1, 1, 1), 0));
    assert_memory_equal(&mapping.shape, &DAGR_SHAPE(2, 3, 1), sizeof mapping.shape);
    assert_memory_equal(mapping.pitch, x->layout.pitch, sizeof x->layout.pitch);
    assert_ok(dagr_unmap(&mapping));
}

/* Its arguments are boxes 2, 7 and 11 wide, and then their pitches in the opposite order. */
static int expect_matching_pitches(const dagr_chunk *chunk)
{
    static const size_t widths[] = {2, 7, 11};
    for (size_t i = 0; i < LENGTH(widths); i++) {
        const size_t pitch = dagr_chunk_pitch(chunk, i, 1);
        EXPECT(dagr_chunk_pitch(chunk, i, 0) == 1);
        EXPECT(pitch == *(const uint64_t *)chunk->arg[5 - i]);
        EXPECT(chunk->stream ? pitch >= widths[i] : pitch == 35);
        EXPECT(dagr_chunk_pitch(chunk, i, 2) == 0);
    }
    return 0;
}

static void a_pitch_argument_goes_with_the_argument_that_has_its_view_and_box(void)
{
    dagr_buffer *x = make_grid(DAGR_SHAPE(30, 30), 5)->buffer;
    dagr_buffer *view = make_view(x, BOX2(19, 0, 11, 30));
    POST(test.queue, .kernel = make_caller("pitches", expect_matching_pitches, NULL),
         DAGR_ARGS(dagr_boxed(dagr_read(x), BOX2(0, 0, 2, 9)),
                   dagr_boxed(dagr_update(x), BOX2(5, 1, 7, 9)), dagr_read(view),
                   dagr_pitch(view, 1), dagr_boxed(dagr_pitch(x, 1), BOX2(5, 1, 7, 9)),
                   dagr_boxed(dagr_pitch(x, 1), BOX2(0, 0, 2, 9))));
    assert_ok(dagr_queue_wait(test.queue));

    /* With only one argument to go with, it needs no box. */
    dagr_buffer *fresh = BUFFER(.element_size = sizeof(uint32_t), .shape = DAGR_SHAPE(30, 30));
    POST(test.queue, .kernel = kernels.stamp, .range = DAGR_SHAPE(1, 2),
         DAGR_ARGS(dagr_pitch(fresh, 1), dagr_pitch(fresh, 0),
                   dagr_boxed(dagr_update(fresh), BOX2(3, 3, 4, 2))));
    assert_int_equal(first_word(make_view(fresh, BOX2(3, 3, 1, 1))), 1);
    assert_in_range(first_word(make_view(fresh, BOX2(3, 4, 1, 1))), 1 + 4, 1 + 30);
}

static void a_pitch_argument_that_goes_with_no_one_argument_is_refused(void)
{
    dagr_buffer *x = make_grid(DAGR_SHAPE(30, 30), 0)->buffer;
    const dagr_arg left = dagr_boxed(dagr_read(x), BOX2(0, 0, 2, 9));
    const dagr_arg right = dagr_boxed(dagr_read(x), BOX2(5, 0, 3, 9));
    assert_invalid(TRY(test.queue, FAULTY, DAGR_ARGS(left, right, dagr_pitch(x, 1))), "faulty");
    assert_invalid(TRY(test.queue, FAULTY, DAGR_ARGS(left, pitch_of(right, 1))), "faulty");
}

static dagr_status try_creating(dagr_buffer_desc desc)
{
    dagr_buffer *buffer;
    desc.name = "second";
    const dagr_status status = dagr_buffer_create(test.runtime, &desc, &buffer);
    return status == DAGR_OK ? dagr_buffer_destroy(buffer) : status;
}

#define TRY_BUFFER(...) try_creating((dagr_buffer_desc){__VA_ARGS__})

static void pitches_that_make_no_sense_are_refused(void)
{
    char *bytes = allocate(1000);
    const dagr_shape square = DAGR_SHAPE(4, 4), cube = DAGR_SHAPE(4, 4, 4);
    assert_invalid(TRY_BUFFER(.host = bytes, .shape = square, .pitch = {1, 3}), "second");
    assert_invalid(TRY_BUFFER(.host = bytes, .shape = square, .pitch = {2, 8}), "second");
    assert_invalid(TRY_BUFFER(.host = bytes, .shape = cube, .pitch = {1, 5, 18}), "second");
    assert_invalid(TRY_BUFFER(.shape = square, .pitch = {1, 5}), "second");
    assert_error(TRY_BUFFER(.host = bytes, .shape = square, .pitch = {1, SIZE_MAX / 2}),
                 DAGR_ERROR_LIMIT, "second");
    assert_error(TRY_BUFFER(.host = bytes, .shape = square, .pitch = {[DAGR_MAX_RANK] = 1}),
                 DAGR_ERROR_UNSUPPORTED, "second");
    assert_ok(TRY_BUFFER(.host = bytes, .shape = cube, .pitch = {0, 0, 20}));
    assert_ok(TRY_BUFFER(.host = bytes, .shape = cube, .pitch = {0, 5}));
}

static void the_tiles_of_one_matrix_can_be_buffers_of_their_own(void)
{
    enum { TILE = 5, TILES = 3, ORDER = TILE * TILES };
    grid *matrix = plan_grid(DAGR_SHAPE(ORDER, ORDER), 2);
    dagr_buffer_desc desc = describe_words("tile", &matrix->layout);
    desc.shape = DAGR_SHAPE(TILE, TILE);
    for (size_t t = 0; t < (size_t)TILES * TILES; t++) {
        const dagr_box *box = BOX2(t % TILES * TILE, t / TILES * TILE, TILE, TILE);
        desc.host = matrix->words + offset_in(&matrix->layout, box, 0);
        update_view(matrix, t % 2 ? test.cpu : test.queue, make_buffer(desc), box);
    }
    assert_ok(destroy_runtime());
    assert_grid_memory(matrix);
}

enum { ARENA = 2048 };

/* A small array somewhere in the arena. Sets the bytes that it covers in `covered`. */
static dagr_buffer_desc random_array(dice *random, char *arena, bool covered[ARENA])
{
    dagr_shape most = DAGR_SHAPE(3, 4, 3);
    most.rank = 1 + below(random, DAGR_MAX_RANK);
    memset(&most.extent[most.rank], 0, (DAGR_MAX_RANK - most.rank) * sizeof *most.extent);
    const layout array = make_layout(random_shape(random, most), below(random, 12));
    const size_t start = below(random, 40);
    dagr_buffer_desc desc = describe_words("first", &array);
    desc.host = arena + start;
    desc.element_size = 1 + below(random, 3);
    for (size_t n = 0; n < volume_of(array.shape); n++)
        memset(&covered[start + offset_in(&array, NULL, n) * desc.element_size], true,
               desc.element_size);
    return desc;
}

static void pitched_buffers_are_refused_exactly_when_they_share_a_byte(void)
{
    char *arena = allocate(ARENA);
    size_t pairs_sharing[3] = {0}; /* no byte, one, and more */
    for (uint64_t seed = 1; seed <= 5000; seed++) {
        seeds_running[0] = seed;
        dice random = seeded_dice(seed);
        bool in_first[ARENA] = {0}, in_second[ARENA] = {0};
        dagr_buffer *first = make_buffer(random_array(&random, arena, in_first));
        const dagr_status status = try_creating(random_array(&random, arena, in_second));
        size_t shared = 0;
        for (size_t i = 0; i < ARENA; i++)
            shared += in_first[i] && in_second[i];
        assert_error(status, shared ? DAGR_ERROR_INVALID : DAGR_OK, shared ? "first" : NULL);
        pairs_sharing[least(shared, 2)]++;
        assert_ok(dagr_buffer_destroy(first));
    }
    seeds_running[0] = 0;
    for (size_t i = 0; i < LENGTH(pairs_sharing); i++)
        assert_at_most(100, pairs_sharing[i]);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, the_gaps_are_neither_read_nor_written),
        TEST(ALL, planes_need_not_be_a_whole_number_of_rows_apart),
        TEST(CPU, a_mapping_has_the_pitches_of_the_wrapped_memory),
        TEST(ALL, a_pitch_argument_goes_with_the_argument_that_has_its_view_and_box),
        TEST(CPU, a_pitch_argument_that_goes_with_no_one_argument_is_refused),
        TEST(CPU, pitches_that_make_no_sense_are_refused),
        TEST(ALL, the_tiles_of_one_matrix_can_be_buffers_of_their_own),
        TEST(CPU, pitched_buffers_are_refused_exactly_when_they_share_a_byte),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
