/* Order, contents, failure and movement go element by element. */
#include "support/support.h"

static void overwriting_a_box_leaves_the_rest_and_moves_only_the_box(void)
{
    grid *x = make_grid(DAGR_SHAPE(100), 0);
    overwrite_box(x, test.queue, BOX1(40, 20));
    assert_written_back(x);
    assert_words_moved(test.queue, 0, test.device.backend == DAGR_BACKEND_CPU ? 0 : 20);
}

static void filling_one_element_changes_only_that_one(void)
{
    uint32_t *zeros = allocate(8 * sizeof *zeros);
    for (int wrapped = 0; wrapped < 2; wrapped++) {
        dagr_buffer *x = BUFFER(.host = wrapped ? zeros : NULL, .element_size = sizeof *zeros,
                                .shape = DAGR_SHAPE(8));
        FILL(test.queue, .to = x, .box = BOX1(2, 1), .value = WORD(7));
        dagr_mapping mapping;
        assert_ok(dagr_map(dagr_read(x), &mapping));
        assert_memory_equal(mapping.data, ((uint32_t[8]){[2] = 7}), 8 * sizeof *zeros);
        assert_ok(dagr_unmap(&mapping));
    }
}

static void whole_and_tile_tasks_that_alternate_between_devices_give_the_serial_result(void)
{
    enum { TILE = 9, TILES = 4, LAPS = 7 };
    dagr_queue *queues[] = {test.queue, make_queue_elsewhere(), test.cpu};
    grid *x = make_grid(DAGR_SHAPE(TILES * TILE, TILES * TILE), 0);
    size_t turn = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        update_box(x, queues[turn++ % LENGTH(queues)], NULL);
        for (size_t t = 0; t < (size_t)TILES * TILES; t++)
            update_box(x, queues[turn++ % LENGTH(queues)],
                       BOX2(t % TILES * TILE, t / TILES * TILE, TILE, TILE));
    }
    assert_written_back(x);
}

static dagr_event *touch(dagr_arg access, const dagr_box *box)
{
    static atomic_size_t calls;
    return SUBMIT(test.queue, .kernel = make_caller("touch", count_call, &calls),
                  DAGR_ARGS(dagr_boxed(access, box)));
}

static void only_tasks_that_share_an_element_wait_for_one_another(void)
{
    dagr_buffer *x = BUFFER(.shape = DAGR_SHAPE(9, 9, 9));
    struct gate *writer =
        shut_gate_on(test.cpu, dagr_boxed(dagr_update(x), BOX3(3, 3, 3, 3, 3, 3)));
    const dagr_box *const around[] = {BOX3(0, 0, 0, 3, 9, 9), BOX3(6, 0, 0, 3, 9, 9),
                                      BOX3(0, 0, 0, 9, 3, 9), BOX3(0, 6, 0, 9, 3, 9),
                                      BOX3(0, 0, 0, 9, 9, 3), BOX3(0, 0, 6, 9, 9, 3)};
    for (size_t i = 0; i < LENGTH(around); i++) {
        assert_ok(dagr_event_wait(touch(dagr_update(x), around[i])));
        assert_ok(dagr_event_wait(touch(dagr_read(x), around[i])));
    }
    assert_held(touch(dagr_read(x), BOX3(5, 5, 5, 4, 4, 4)));
    open_gate(writer);

    struct gate *reader = shut_gate_on(test.cpu, dagr_boxed(dagr_read(x), BOX3(0, 0, 0, 5, 5, 5)));
    assert_ok(dagr_event_wait(touch(dagr_read(x), NULL)));
    assert_ok(dagr_event_wait(touch(dagr_overwrite(x), BOX3(5, 4, 4, 4, 5, 5))));
    assert_held(touch(dagr_overwrite(x), BOX3(4, 4, 4, 1, 1, 1)));
    open_gate(reader);
}

static void a_mapping_of_a_box_holds_back_only_that_box(void)
{
    grid *x = make_grid(DAGR_SHAPE(10, 10), 0);
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_boxed(dagr_update(x->buffer), BOX2(2, 3, 4, 5)), &mapping));
    assert_ptr_equal(mapping.data, x->words + 32);
    update_box(x, test.queue, BOX2(6, 0, 4, 10));
    assert_ok(dagr_queue_wait(test.queue));
    assert_box(x, BOX2(6, 0, 4, 10));

    update_box(x, test.queue, BOX2(5, 7, 2, 2));
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_DEADLOCK, "grid");
    assert_ok(dagr_unmap(&mapping));
    assert_written_back(x);
}

static void a_failure_spoils_only_its_box_until_every_element_is_overwritten(void)
{
    grid *x = make_grid(DAGR_SHAPE(10, 10), 0);
    update_box(x, test.queue, NULL);
    POST(test.queue, FAULTY, DAGR_ARGS(dagr_boxed(dagr_update(x->buffer), BOX2(4, 4, 2, 2))));
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_FAILED, "out of cheese");
    update_box(x, test.queue, BOX2(0, 0, 4, 10));
    assert_box(x, BOX2(0, 0, 10, 4));

    overwrite_box(x, test.queue, BOX2(4, 0, 1, 10));
    overwrite_box(x, test.cpu, BOX2(5, 4, 5, 1));
    assert_box(x, BOX2(0, 0, 10, 5));
    assert_error(status_of_reading(x->buffer), DAGR_ERROR_FAILED, "out of cheese");
    touch(dagr_read(x->buffer), BOX2(5, 5, 5, 5));
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_SKIPPED, "out of cheese");

    overwrite_box(x, test.queue, BOX2(5, 5, 1, 1));
    assert_written_back(x);
}

static void a_device_fetches_only_what_none_of_its_regions_holds(void)
{
    grid *x = make_grid(DAGR_SHAPE(20, 20), 0);
    update_box(x, test.queue, BOX2(0, 0, 10, 10));
    assert_words_moved(test.queue, 100, 0);
    update_box(x, test.queue, BOX2(5, 5, 10, 10));
    assert_words_moved(test.queue, 175, 0);
    assert_int_equal(stats_now().bytes_within_devices, 25 * sizeof(uint32_t));

    assert_box(x, BOX2(0, 7, 20, 1));
    assert_words_moved(test.queue, 175, 15);
    assert_written_back(x);
    assert_words_moved(test.queue, 175, 175);
}

static void halves_on_two_devices_exchange_only_their_edges(void)
{
    enum { WIDTH = 50, HALF = 20, STEPS = 5 };
    dagr_queue *queues[] = {test.queue, make_queue_elsewhere()};
    grid *x = make_grid(DAGR_SHAPE(WIDTH, 2 * HALF), 0);
    for (int step = 0; step < STEPS; step++) {
        for (size_t side = 0; side < 2; side++)
            update_box(x, queues[side], BOX2(0, side * HALF, WIDTH, HALF));
        for (size_t side = 0; side < 2; side++) {
            const dagr_box *with_halo = BOX2(0, side * (HALF - 1), WIDTH, HALF + 1);
            assert_ok(
                dagr_prefetch(queues[side], dagr_boxed(dagr_read(x->buffer), with_halo), NULL));
        }
    }
    assert_ok(dagr_queue_wait(queues[1]));
    assert_words_moved(test.queue, 2 * WIDTH * (HALF + STEPS), 2 * WIDTH * STEPS);
    assert_written_back(x);
}

static int write_one_then_two(const dagr_chunk *chunk)
{
    uint32_t *first = chunk->arg[0], *second = chunk->arg[1];
    first[0] = 1;
    first[1] = 1;
    second[0] += 1;
    return 0;
}

static void arguments_that_overlap_are_the_same_memory_except_on_opencl(void)
{
    dagr_kernel *kernel = KERNEL(.name = "alias", .cpu = write_one_then_two,
                                 DEVICE_CODE("KERNEL alias(GLOBAL u32 *first, GLOBAL u32 *second)\n"
                                             "{ first[0] = 1; first[1] = 1; second[0] += 1; }"));
    dagr_buffer *x = make_words("x");
    const dagr_arg first = dagr_boxed(dagr_update(x), BOX1(10, 2));
    POST(test.queue, .kernel = kernel, DAGR_ARGS(first, dagr_boxed(dagr_update(x), BOX1(10, 5))));
    assert_words(make_view(x, BOX1(10, 3)), 2, -1);

    const dagr_status status = TRY(test.queue, .kernel = kernel,
                                   DAGR_ARGS(first, dagr_boxed(dagr_update(x), BOX1(11, 5))));
    if (test.device.backend == DAGR_BACKEND_OPENCL) {
        assert_error(status, DAGR_ERROR_UNSUPPORTED, "alias");
    } else {
        assert_ok(status);
        assert_words(make_view(x, BOX1(10, 2)), 1, 1);
    }
}

static void a_task_may_write_one_box_and_read_another_that_overlaps_it(void)
{
    dagr_buffer *x = BUFFER(.element_size = sizeof(uint32_t), .shape = DAGR_SHAPE(30));
    POST(test.cpu, SCRAMBLE(dagr_overwrite(x), DAGR_SHAPE(30), 0, 0));
    /* Adds elements 0 to 9 to elements 10 to 19. */
    POST(
        test.queue, .kernel = kernels.accumulate, .range = DAGR_SHAPE(10),
        DAGR_ARGS(dagr_boxed(dagr_read(x), BOX1(0, 15)), dagr_boxed(dagr_update(x), BOX1(10, 10))));
    POST(test.queue, .kernel = kernels.add, .range = DAGR_SHAPE(15),
         DAGR_ARGS(WORD(0), dagr_boxed(dagr_update(x), BOX1(0, 15))));
    assert_words(make_view(x, BOX1(10, 10)), 10, 2);
}

static dagr_status try_copy(dagr_buffer *from, const dagr_box *from_box, dagr_buffer *to,
                            const dagr_box *to_box)
{
    return dagr_copy(
        test.queue,
        &(dagr_copy_desc){.from = from, .from_box = from_box, .to = to, .to_box = to_box}, NULL);
}

static void a_copy_needs_like_shapes_or_a_plain_buffer_and_no_overlap(void)
{
    grid *x = make_grid(DAGR_SHAPE(10, 10), 3);
    dagr_buffer *matrix = x->buffer, *bytes = BUFFER(.name = "bytes", .shape = DAGR_SHAPE(24));
    assert_invalid(try_copy(matrix, BOX2(0, 0, 2, 3), matrix, BOX2(5, 5, 3, 2)), "grid");
    assert_invalid(try_copy(matrix, BOX2(0, 0, 3, 3), matrix, BOX2(2, 2, 3, 3)), "grid");
    assert_invalid(try_copy(matrix, BOX2(0, 0, 2, 2), bytes, NULL), "bytes");
    assert_invalid(try_copy(make_words("row"), BOX1(0, 6), bytes, BOX1(1, 6)), "bytes");
    assert_ok(try_copy(matrix, BOX2(1, 1, 3, 3), make_view(matrix, BOX2(1, 1, 3, 3)), NULL));

    const dagr_box *tall = BOX2(1, 2, 2, 3), *wide = BOX2(6, 7, 3, 2);
    assert_ok(try_copy(matrix, tall, bytes, NULL));
    assert_ok(try_copy(bytes, NULL, matrix, wide));
    for (size_t n = 0; n < 6; n++)
        x->expected[offset_in(&x->layout, wide, n)] = x->expected[offset_in(&x->layout, tall, n)];
    assert_written_back(x);
}

static void a_fill_of_a_box_takes_elements_of_any_size(void)
{
    static const size_t sizes[] = {1, 2, 3, 8, 12, 200};
    const layout cube = make_layout(DAGR_SHAPE(5, 4, 3), 0);
    const dagr_box *box = BOX3(1, 1, 1, 3, 2, 2);
    unsigned char element[200];
    for (size_t i = 0; i < sizeof element; i++)
        element[i] = (unsigned char)(1 + i);
    for (size_t s = 0; s < LENGTH(sizes); s++) {
        const size_t size = sizes[s], bytes = size * span_of(&cube);
        char *actual = allocate(bytes), *expected = allocate(bytes);
        dagr_buffer *x = BUFFER(.host = actual, .element_size = size, .shape = cube.shape);
        assert_ok(
            dagr_prefetch(test.queue, dagr_read(x), NULL)); /* a region with more than the box */
        FILL(test.queue, .to = x, .box = box, .value = dagr_value(element, size));
        for (size_t n = 0; n < volume_of(box->shape); n++)
            memcpy(expected + size * offset_in(&cube, box, n), element, size);
        assert_ok(dagr_buffer_destroy(x));
        assert_memory_equal(actual, expected, bytes);
    }
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, overwriting_a_box_leaves_the_rest_and_moves_only_the_box),
        TEST(ALL, filling_one_element_changes_only_that_one),
        TEST(DEVICES, whole_and_tile_tasks_that_alternate_between_devices_give_the_serial_result),
        TEST(ALL, only_tasks_that_share_an_element_wait_for_one_another),
        TEST(ALL, a_mapping_of_a_box_holds_back_only_that_box),
        TEST(ALL, a_failure_spoils_only_its_box_until_every_element_is_overwritten),
        TEST(DEVICES, a_device_fetches_only_what_none_of_its_regions_holds),
        TEST(DEVICES, halves_on_two_devices_exchange_only_their_edges),
        TEST(ALL, arguments_that_overlap_are_the_same_memory_except_on_opencl),
        TEST(ALL, a_task_may_write_one_box_and_read_another_that_overlaps_it),
        TEST(ALL, a_copy_needs_like_shapes_or_a_plain_buffer_and_no_overlap),
        TEST(ALL, a_fill_of_a_box_takes_elements_of_any_size),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
