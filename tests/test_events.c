/* The states, waits, dependencies and lifetime of events. */
#include "support/support.h"

static int compare_ids(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void check_dependencies(place at, const dagr_event *event, uint64_t *expected, size_t count)
{
    const uint64_t *ids;
    size_t actual_count;
    assert_ok(dagr_event_dependencies(event, &ids, &actual_count));
    if (actual_count != count)
        fail_at(at, "%zu dependencies, not %zu", actual_count, count);
    qsort(expected, count, sizeof *expected, compare_ids);
    for (size_t i = 0; i < count; i++)
        if (ids[i] != expected[i])
            fail_at(at, "dependency %zu is not the one expected", i);
}

#define ID(event) dagr_event_id(event)
#define assert_follows(event, ...)                                                                 \
    check_dependencies(HERE, event, (uint64_t[]){__VA_ARGS__}, DAGR_COUNT(uint64_t, __VA_ARGS__))
#define assert_follows_nothing(event) check_dependencies(HERE, event, &(uint64_t){0}, 0)

static void an_event_is_pending_then_running_then_done(void)
{
    dagr_buffer *token = make_token();
    struct gate *first = shut_gate(test.queue, token), *second = shut_gate(test.queue, token);
    assert_int_equal(state_of(second->event), DAGR_EVENT_PENDING);
    open_gate(first);
    latch_await(&second->entered, 1);
    assert_int_equal(state_of(first->event), DAGR_EVENT_DONE);
    assert_int_equal(state_of(second->event), DAGR_EVENT_RUNNING);
    open_gate(second);
    assert_ok(dagr_event_wait(second->event));
    assert_int_equal(state_of(second->event), DAGR_EVENT_DONE);
}

static void a_timed_wait_gives_up_no_sooner_than_asked(void)
{
    struct gate *gate = shut_gate(test.queue, NULL);
    dagr_event *task = SUBMIT(test.queue, NOTHING, DAGR_AFTER(gate->event));
    const uint64_t limits[] = {0, GRACE_NS};
    for (size_t i = 0; i < LENGTH(limits); i++) {
        const uint64_t began = now_ns();
        assert_error(dagr_event_wait_for(task, limits[i]), DAGR_ERROR_TIMEOUT, NULL);
        assert_at_most(began + limits[i], now_ns());
        assert_error(dagr_queue_wait_for(test.queue, limits[i]), DAGR_ERROR_TIMEOUT, "main");
        assert_at_most(began + 2 * limits[i], now_ns());
    }

    open_gate_soon(gate);
    assert_ok(dagr_event_wait_for(task, UINT64_MAX - 1));
    assert_ok(dagr_queue_wait_for(test.queue, UINT64_MAX));
    assert_ok(dagr_event_wait_for(task, 0));
    assert_ok(dagr_queue_wait_for(test.queue, 0));
}

static int compute_until_told(const dagr_chunk *chunk)
{
    while (!*(atomic_bool *)chunk->user_data)
        compute_for_ns(1000);
    return 0;
}

static void a_timed_wait_is_not_trapped_in_a_long_kernel(void)
{
    atomic_bool told = false;
    dagr_kernel *endless = KERNEL(.name = "endless", .cpu = compute_until_told, .user_data = &told);
    for (int i = 0; i < 2 * TEST_THREADS; i++)
        POST(test.cpu, .kernel = endless);
    const dagr_status status = dagr_queue_wait_for(test.cpu, GRACE_NS);
    told = true;
    assert_int_equal(status, DAGR_ERROR_TIMEOUT);
    assert_ok(dagr_queue_wait(test.cpu));
}

static void ids_are_unique_across_queues_and_are_not_reused(void)
{
    enum { EVENTS = 1000 };
    uint64_t ids[EVENTS];
    for (size_t i = 0; i < EVENTS; i++) {
        dagr_event *event;
        assert_ok(i % 3 ? dagr_submit(test.cpu, &(dagr_task){NOTHING}, &event)
                        : dagr_barrier(test.queue, &event));
        ids[i] = dagr_event_id(event);
        assert_ok(dagr_event_wait(event));
        dagr_event_release(event);
    }
    qsort(ids, EVENTS, sizeof *ids, compare_ids);
    for (size_t i = 0; i < EVENTS; i++)
        assert_int_not_equal(ids[i], i > 0 ? ids[i - 1] : 0);
}

/*        +-> left  -+
 *  top --+          +--> bottom,  whether or not each has finished when the next is submitted
 *        +-> right -+ */
static void dependencies_are_the_conflicts_finished_or_not(void)
{
    for (int finished = 0; finished < 2; finished++) {
        dagr_buffer *x = make_words("x"), *l = make_words("l"), *r = make_words("r");
        struct gate *top = shut_gate(test.cpu, x);
        if (finished) {
            open_gate(top);
            assert_ok(dagr_queue_wait(test.cpu));
        }
        dagr_event *left = SUBMIT(test.queue, ACCUMULATE(x, l));
        dagr_event *right = SUBMIT(test.queue, ACCUMULATE(x, r));
        if (finished)
            assert_ok(dagr_queue_wait(test.queue));
        dagr_event *bottom = SUBMIT(test.cpu, ACCUMULATE(l, r), DAGR_AFTER(left, left));
        assert_follows_nothing(top->event);
        assert_follows(left, ID(top->event));
        assert_follows(right, ID(top->event));
        assert_follows(bottom, ID(left), ID(right));
        open_gate(top);
    }
}

static void assert_writer_follows_readers(size_t readers, dagr_event *holding_them_back)
{
    dagr_buffer *token = make_token();
    uint64_t *ids = allocate(readers * sizeof *ids);
    for (size_t i = 0; i < readers; i++) {
        dagr_event *reader =
            SUBMIT(test.queue, NOTHING, DAGR_ARGS(dagr_read(token)), .after = &holding_them_back,
                   .after_count = holding_them_back != NULL);
        if (!holding_them_back)
            assert_ok(dagr_event_wait(reader));
        ids[i] = ID(reader);
    }
    check_dependencies(HERE, SUBMIT(test.queue, NOTHING, DAGR_ARGS(dagr_update(token))), ids,
                       readers);
}

static void a_writer_lists_8_finished_readers_and_any_number_of_pending_ones(void)
{
    assert_writer_follows_readers(8, NULL);
    struct gate *gate = shut_gate(test.cpu, NULL);
    assert_writer_follows_readers(300, gate->event);
    open_gate(gate);
}

static void a_box_of_a_buffer_with_many_finished_readers_follows_the_newest(void)
{
    enum { READERS = 20 };
    dagr_buffer *x = make_words("x");
    dagr_kernel *idle = make_caller("idle", count_call, allocate(sizeof(atomic_size_t)));
    struct gate *gate = shut_gate(test.cpu, x);
    POST(test.cpu, .kernel = idle, DAGR_ARGS(dagr_commute(x)));
    uint64_t readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        readers[i] = ID(SUBMIT(test.cpu, .kernel = idle, DAGR_ARGS(dagr_read(x))));
    open_gate(gate);
    assert_ok(dagr_queue_wait(test.cpu));
    dagr_event *last =
        SUBMIT(test.cpu, .kernel = idle, DAGR_ARGS(dagr_boxed(dagr_commute(x), BOX1(10, 10))));
    check_dependencies(HERE, last, &readers[READERS - 8], 8);
}

static void dependencies_include_queue_order_barriers_and_mappings(void)
{
    dagr_queue *in_order = QUEUE(.in_order = true);
    dagr_event *first = SUBMIT(in_order, NOTHING);
    dagr_event *fence = submit_barrier(in_order);
    assert_follows(fence, ID(first));
    assert_follows(SUBMIT(in_order, NOTHING), ID(fence));

    struct gate *left = shut_gate(test.queue, NULL), *right = shut_gate(test.queue, NULL);
    dagr_event *barrier = submit_barrier(test.queue);
    assert_follows(barrier, ID(left->event), ID(right->event));
    dagr_buffer *x = make_words("x");
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    assert_follows(SUBMIT(test.queue, ADD(x, 1)), ID(barrier), mapping.id);
    assert_ok(dagr_unmap(&mapping));
    open_gate(left);
    open_gate(right);
}

static void an_event_outlives_its_runtime(void)
{
    dagr_event *done = SUBMIT(test.queue, NOTHING, .profiling = true);
    dagr_event *failed = SUBMIT(test.queue, FAULTY, DAGR_AFTER(done));
    assert_error(destroy_runtime(), DAGR_ERROR_FAILED, "faulty");

    assert_ok(dagr_event_wait(done));
    assert_int_equal(state_of(done), DAGR_EVENT_DONE);
    assert_at_most(time_of(done, DAGR_TIME_START), time_of(done, DAGR_TIME_END));
    assert_error(dagr_event_cancel(done), DAGR_ERROR_TOO_LATE, NULL);
    assert_error(dagr_event_wait(failed), DAGR_ERROR_FAILED, "out of cheese");
    assert_follows(failed, ID(done));
}

static void an_event_lasts_until_its_last_release_and_its_task_beyond_that(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(test.cpu, x);
    dagr_event *event;
    assert_ok(dagr_submit(test.queue, &(dagr_task){ADD(x, 1)}, &event));
    assert_ptr_equal(dagr_event_retain(event), event);
    dagr_event_release(event);
    assert_held(event);
    dagr_event_release(event);
    open_gate(gate);
    assert_words(x, 1, 0);
}

static void an_old_event_is_not_confused_with_the_tasks_that_came_after_it(void)
{
    dagr_event *old = SUBMIT(test.cpu, NOTHING);
    warm_up(test.cpu, (dagr_task){NOTHING});
    dagr_queue *held = QUEUE(.in_order = true);
    struct gate *gate = shut_gate(held, NULL);
    for (int i = 0; i < 3000; i++)
        POST(held, NOTHING);
    assert_int_equal(state_of(old), DAGR_EVENT_DONE);
    assert_error(dagr_event_cancel(old), DAGR_ERROR_TOO_LATE, NULL);
    assert_ok(dagr_event_wait(SUBMIT(test.cpu, NOTHING, DAGR_AFTER(old))));
    open_gate(gate);
    assert_ok(dagr_queue_wait(held));
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, an_event_is_pending_then_running_then_done),
        TEST(ALL, a_timed_wait_gives_up_no_sooner_than_asked),
        TEST(CPU, a_timed_wait_is_not_trapped_in_a_long_kernel),
        TEST(ALL, ids_are_unique_across_queues_and_are_not_reused),
        TEST(ALL, dependencies_are_the_conflicts_finished_or_not),
        TEST(ALL, a_writer_lists_8_finished_readers_and_any_number_of_pending_ones),
        TEST(CPU, a_box_of_a_buffer_with_many_finished_readers_follows_the_newest),
        TEST(ALL, dependencies_include_queue_order_barriers_and_mappings),
        TEST(ALL, an_event_outlives_its_runtime),
        TEST(ALL, an_event_lasts_until_its_last_release_and_its_task_beyond_that),
        TEST(CPU, an_old_event_is_not_confused_with_the_tasks_that_came_after_it),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
