/* More boxes on one buffer than Dagr can tell apart. */
#include "support/support.h"

enum { ORDER = 1024, LARGEST_SIDE = 6 };

static void scatter_boxes(grid *x, dice *random, dagr_queue *queue, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const dagr_shape shape = random_shape(random, DAGR_SHAPE(LARGEST_SIDE, LARGEST_SIDE));
        const dagr_box box = random_box(random, shape, x->layout.shape);
        dagr_queue *chosen = chance(random, 90) ? queue : test.cpu;
        if (chance(random, 70))
            update_box(x, chosen, &box);
        else
            overwrite_box(x, chosen, &box);
    }
    assert_ok(dagr_queue_wait(queue));
    assert_ok(dagr_queue_wait(test.cpu));
}

static void results_stay_right_and_memory_bounded_under_very_many_random_boxes(void)
{
    const size_t boxes = test.device.backend == DAGR_BACKEND_CPU ? SCALED(60000) : 2000;
    grid *x = make_grid(DAGR_SHAPE(ORDER, ORDER), 1);
    dice random = seeded_dice(1);
    scatter_boxes(x, &random, test.queue, boxes);
    const size_t before = memory_in_use();
    scatter_boxes(x, &random, test.queue, 2 * boxes);
    assert_at_most(memory_in_use(), before + MIB(32));
    assert_written_back(x);
}

static void contents_survive_when_a_device_holds_too_many_regions_to_search(void)
{
    grid *x = make_grid(DAGR_SHAPE(ORDER, ORDER), 1);
    dice random = seeded_dice(3);
    scatter_boxes(x, &random, test.queue, 2000);
    while (stats_now().coarsenings == 0) {
        assert_ok(dagr_update_host(test.cpu, dagr_read(x->buffer), NULL));
        scatter_boxes(x, &random, test.queue, 2);
    }
    scatter_boxes(x, &random, test.queue, 200);
    assert_written_back(x);
}

/* Criss-crosses the grid, from row and column `first` on, until tracking coarsens. Finished tasks
 * can be forgotten, so these wait behind a gate, which is returned. */
static struct gate *pass_the_limit(grid *x, size_t first)
{
    dice random = seeded_dice(2);
    const size_t rest = ORDER - first;
    const dagr_box *all = BOX2(first, first, rest, rest);
    struct gate *gate = shut_gate_on(test.cpu, dagr_boxed(dagr_update(x->buffer), all));
    for (const uint64_t before = stats_now().coarsenings; stats_now().coarsenings == before;) {
        update_box(x, test.cpu, BOX2(first, first + below(&random, rest), rest, 1));
        update_box(x, test.cpu, BOX2(first + below(&random, rest), first, 1, rest));
    }
    return gate;
}

static void order_and_contents_survive_coarsening_with_work_pending(void)
{
    grid *x = make_grid(DAGR_SHAPE(ORDER, ORDER), 0);
    dagr_queue *device = make_queue_elsewhere();
    update_box(x, device, BOX2(0, 0, 8, 8));
    struct gate *gate = shut_gate_on(test.cpu, dagr_boxed(dagr_read(x->buffer), BOX2(2, 2, 2, 2)));
    update_box(x, device, BOX2(3, 3, 2, 2));
    open_gate(pass_the_limit(x, 8));
    assert_held(
        SUBMIT(test.cpu, NOTHING, DAGR_ARGS(dagr_boxed(dagr_update(x->buffer), BOX2(2, 2, 1, 1)))));
    update_box(x, test.cpu, BOX2(4, 4, 8, 8));
    open_gate(gate);
    assert_written_back(x);
}

static void a_failure_neither_spreads_nor_vanishes_in_coarsening(void)
{
    grid *x = make_grid(DAGR_SHAPE(ORDER, ORDER), 0);
    const dagr_box *spoilt = BOX2(2, 2, 3, 3);
    POST(test.queue, FAULTY, DAGR_ARGS(dagr_boxed(dagr_update(x->buffer), spoilt)));
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_FAILED, "out of cheese");
    open_gate(pass_the_limit(x, 5));
    assert_error(status_of_reading(make_view(x->buffer, BOX2(4, 4, 1, 1))), DAGR_ERROR_FAILED,
                 "out of cheese");
    assert_box(x, BOX2(5, 0, ORDER - 5, ORDER));
    overwrite_box(x, test.queue, spoilt);
    assert_written_back(x);
}

static void thousands_of_strided_rows_stay_on_their_device(void)
{
    enum { ROWS = 3000, COLUMNS = 4, SWEEPS = 8 };
    dagr_buffer *x = BUFFER(.host = allocate(ROWS * COLUMNS), .shape = DAGR_SHAPE(ROWS, COLUMNS));
    for (size_t i = 0; i < SWEEPS * ROWS; i++)
        assert_ok(dagr_prefetch(test.queue, dagr_boxed(dagr_read(x), BOX2(i % ROWS, 0, 1, COLUMNS)),
                                NULL));
    assert_ok(dagr_queue_wait(test.queue));
    assert_int_equal(stats_now().bytes_uploaded, ROWS * COLUMNS);
    assert_int_equal(stats_now().coarsenings, 0);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, results_stay_right_and_memory_bounded_under_very_many_random_boxes),
        TEST(DEVICES, contents_survive_when_a_device_holds_too_many_regions_to_search),
        TEST(CPU, order_and_contents_survive_coarsening_with_work_pending),
        TEST(CPU, a_failure_neither_spreads_nor_vanishes_in_coarsening),
        TEST(DEVICES, thousands_of_strided_rows_stay_on_their_device),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
