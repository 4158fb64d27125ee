/* The life of a view, and the boxes that are refused. */
#include "support/support.h"

static void views_nest_and_overlap_in_every_rank(void)
{
    const struct {
        dagr_shape shape;
        const dagr_box *outer, *inner, *across;
    } cases[] = {
        {DAGR_SHAPE(101), BOX1(7, 60), BOX1(3, 31), BOX1(33, 68)},
        {DAGR_SHAPE(19, 13), BOX2(3, 1, 11, 9), BOX2(2, 5, 7, 3), BOX2(0, 7, 19, 1)},
        {DAGR_SHAPE(9, 8, 7), BOX3(1, 2, 1, 7, 5, 5), BOX3(3, 1, 2, 3, 3, 2),
         BOX3(5, 0, 0, 1, 8, 7)},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        grid *x = make_grid(cases[i].shape, 0);
        dagr_buffer *outer = make_view(x->buffer, cases[i].outer);
        dagr_buffer *inner = make_view(outer, cases[i].inner);
        dagr_buffer *across = make_view(x->buffer, cases[i].across);
        const dagr_box inner_box = box_in_parent(cases[i].outer, cases[i].inner);
        update_view(x, test.queue, inner, &inner_box);
        update_view(x, test.queue, across, cases[i].across);
        update_view(x, test.queue, outer, cases[i].outer);
        update_view(x, test.cpu, inner, &inner_box);
        update_view(x, test.queue, across, cases[i].across);
        assert_box(x, &inner_box);
        assert_written_back(x);
    }
}

static void destroying_a_view_neither_waits_nor_writes_back_nor_ends_its_own_views(void)
{
    grid *x = make_grid(DAGR_SHAPE(100), 0);
    dagr_buffer *outer = make_view(x->buffer, BOX1(10, 50)), *inner = make_view(outer, BOX1(5, 5));
    struct gate *gate = shut_gate(test.cpu, outer);
    update_view(x, test.queue, outer, BOX1(10, 50));
    assert_ok(dagr_buffer_destroy(outer));

    update_view(x, test.queue, inner, BOX1(15, 5));
    update_view(x, test.queue, make_view(inner, BOX1(1, 2)), BOX1(16, 2));
    open_gate(gate);
    assert_ok(dagr_queue_wait(test.queue));
    assert_ok(dagr_buffer_destroy(inner));
    assert_int_equal(stats_now().bytes_downloaded, 0);
    assert_written_back(x);
}

static void count_release(dagr_status status, void *calls)
{
    assert_ok(status);
    ++*(int *)calls;
}

static void releasing_a_view_calls_back_before_it_returns(void)
{
    dagr_buffer *view = make_view(make_words("x"), BOX1(1, 2));
    struct gate *gate = shut_gate(test.cpu, view);
    int calls = 0;
    assert_ok(dagr_buffer_release(view, count_release, &calls));
    assert_int_equal(calls, 1);
    open_gate(gate);
    assert_ok(destroy_runtime());
    assert_int_equal(calls, 1);
}

static void a_view_that_outlives_its_buffer_can_only_be_destroyed(void)
{
    for (int released = 0; released < 2; released++) {
        dagr_buffer *x = make_words("departed"), *view = make_view(x, BOX1(0, WORDS)), *nested;
        make_view(view, BOX1(1, 1)); /* left for the runtime to free */
        POST(test.queue, ADD(view, 1));
        assert_ok(released ? dagr_buffer_release(x, NULL, NULL) : dagr_buffer_destroy(x));

        assert_invalid(TRY(test.queue, ADD(view, 1)), "departed");
        assert_invalid(status_of_reading(view), "departed");
        assert_invalid(dagr_fill(test.queue, &(dagr_fill_desc){.to = view}, NULL), "departed");
        assert_invalid(dagr_wont_need(test.queue, dagr_read(view)), "departed");
        assert_invalid(dagr_buffer_view(view, BOX1(0, 1), &nested), "departed");
        assert_ok(dagr_buffer_destroy(view));
    }
}

static void a_view_of_constant_memory_is_constant(void)
{
    dagr_buffer *table = BUFFER(.name = "table", .constant = counting_words(0),
                                .element_size = sizeof(uint32_t), .shape = DAGR_SHAPE(WORDS));
    dagr_buffer *view = make_view(table, BOX1(9, 20));
    assert_invalid(dagr_fill(test.queue, &(dagr_fill_desc){.to = view}, NULL), "table");
    assert_invalid(TRY(test.queue, NOTHING, DAGR_ARGS(dagr_commute(view))), "table");
    assert_words(view, 9, 1);
}

static int expect_no_elements(const dagr_chunk *chunk)
{
    EXPECT(chunk->arg[0] == NULL && chunk->arg[1] == NULL);
    return 0;
}

static void an_empty_view_or_box_orders_nothing_and_moves_nothing(void)
{
    grid *x = make_grid(DAGR_SHAPE(8, 8), 0);
    dagr_buffer *empty = make_view(x->buffer, BOX2(2, 2, 3, 0));
    struct gate *on_buffer = shut_gate(test.cpu, x->buffer), *on_view = shut_gate(test.cpu, empty);
    latch_await(&on_view->entered, 1);

    POST(test.queue, .kernel = make_caller("idle", expect_no_elements, NULL),
         DAGR_ARGS(dagr_update(empty), dagr_boxed(dagr_update(x->buffer), BOX2(8, 0, 0, 8))));
    FILL(test.queue, .to = empty, .value = WORD(1));
    assert_ok(status_of_reading(empty));
    assert_words_moved(test.queue, 0, 0);
    open_gate(on_buffer);
    assert_written_back(x);
    open_gate(on_view);
}

/* Every call that takes a box must refuse this one. */
static void check_outside(place at, dagr_buffer *buffer, const dagr_box *box)
{
    const dagr_status status = DAGR_ERROR_INVALID;
    const dagr_arg read = dagr_boxed(dagr_read(buffer), box);
    dagr_buffer *view = NULL;
    dagr_mapping mapping;
    const dagr_copy_desc copy = {.from = buffer, .to = buffer, .from_box = box, .to_box = box};
    check_status(at, dagr_map(read, &mapping), status, "matrix");
    check_status(at, TRY(test.queue, FAULTY, DAGR_ARGS(read)), status, "matrix");
    check_status(at, dagr_prefetch(test.queue, read, NULL), status, "matrix");
    check_status(at, dagr_update_host(test.queue, read, NULL), status, "matrix");
    check_status(at, dagr_wont_need(test.queue, read), status, "matrix");
    check_status(at, dagr_copy(test.queue, &copy, NULL), status, "matrix");
    check_status(at, dagr_fill(test.queue, &(dagr_fill_desc){.to = buffer, .box = box}, NULL),
                 status, "matrix");
    check_status(at, dagr_buffer_view(buffer, box, &view), status, "matrix");
    assert_null(view);
}

#define assert_outside(buffer, box) check_outside(HERE, buffer, box)

static void assert_message_gives(dagr_shape shape)
{
    for (size_t d = 0; d < shape.rank; d++) {
        char extent[24];
        snprintf(extent, sizeof extent, "%zu", shape.extent[d]);
        assert_contains(dagr_last_error(), extent);
    }
}

static void a_box_outside_its_buffer_is_refused_with_both_shapes(void)
{
    dagr_buffer *matrix = BUFFER(.name = "matrix", .shape = DAGR_SHAPE(137, 241));
    assert_outside(matrix, BOX2(100, 0, 38, 59));
    assert_message_gives(DAGR_SHAPE(137, 241));
    assert_message_gives(DAGR_SHAPE(38, 59));

    assert_outside(make_view(matrix, BOX2(1, 1, 73, 83)), BOX2(0, 25, 38, 59));
    assert_message_gives(DAGR_SHAPE(73, 83));
    assert_message_gives(DAGR_SHAPE(38, 59));

    assert_outside(matrix, BOX2(0, 242, 1, 0));
    assert_outside(matrix, BOX2(SIZE_MAX - 9, 0, 10, 1));
    assert_outside(matrix, BOX1(0, 1));
    assert_outside(matrix, BOX3(0, 0, 0, 1, 1, 1));
    assert_outside(BUFFER(.name = "token, not matrix"), BOX1(0, 1));
    const dagr_box newer = {{[DAGR_MAX_RANK] = 1}, DAGR_SHAPE(1, 1)};
    assert_error(dagr_buffer_view(matrix, &newer, &(dagr_buffer *){NULL}), DAGR_ERROR_UNSUPPORTED,
                 "reserved");
    assert_ok(dagr_queue_wait(test.queue));
}

static void a_view_needs_a_parent_a_box_and_a_place(void)
{
    dagr_buffer *x = make_words("x"), *view;
    assert_invalid(dagr_buffer_view(NULL, BOX1(0, 1), &view), "parent");
    assert_invalid(dagr_buffer_view(x, NULL, &view), "box");
    assert_invalid(dagr_buffer_view(x, BOX1(0, 1), NULL), "view");
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, views_nest_and_overlap_in_every_rank),
        TEST(ALL, destroying_a_view_neither_waits_nor_writes_back_nor_ends_its_own_views),
        TEST(CPU, releasing_a_view_calls_back_before_it_returns),
        TEST(ALL, a_view_that_outlives_its_buffer_can_only_be_destroyed),
        TEST(CPU, a_view_of_constant_memory_is_constant),
        TEST(ALL, an_empty_view_or_box_orders_nothing_and_moves_nothing),
        TEST(CPU, a_box_outside_its_buffer_is_refused_with_both_shapes),
        TEST(CPU, a_view_needs_a_parent_a_box_and_a_place),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
