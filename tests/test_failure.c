/* What a failure or a cancellation stops, what goes on, and who hears of it. */
#include "support/support.h"

#define assert_failed(call) assert_error(call, DAGR_ERROR_FAILED, "faulty")
#define assert_skipped(event) assert_error(dagr_event_wait(event), DAGR_ERROR_SKIPPED, "faulty")

static dagr_event *spoil(dagr_buffer *buffer)
{
    return SUBMIT(test.queue, FAULTY, DAGR_ARGS(dagr_update(buffer)));
}

static void a_failure_is_returned_by_its_event_its_queue_and_its_buffer(void)
{
    dagr_buffer *x = make_words("x");
    dagr_event *event = spoil(x);
    for (int again = 0; again < 2; again++) {
        assert_failed(dagr_event_wait(event));
        assert_contains(dagr_last_error(), "out of cheese");
        assert_failed(status_of_reading(x));
        assert_contains(dagr_last_error(), "out of cheese");
    }
    assert_int_equal(state_of(event), DAGR_EVENT_FAILED);
    assert_ok(dagr_queue_wait(test.cpu));
    assert_failed(dagr_queue_wait(test.queue));
    assert_ok(dagr_queue_wait(test.queue));
    assert_failed(dagr_buffer_destroy(x));
}

static void a_failure_reaches_its_event_after_its_queue_is_destroyed(void)
{
    dagr_queue *queue = QUEUE(.name = "doomed");
    struct gate *gate = shut_gate(queue, NULL);
    dagr_event *event = SUBMIT(queue, FAULTY, DAGR_AFTER(gate->event));
    assert_ok(dagr_queue_destroy(queue));
    assert_ok(dagr_kernel_destroy(kernels.faulty));
    open_gate(gate);
    assert_failed(dagr_event_wait(event));
}

static void a_failure_that_no_call_has_returned_comes_from_destroying_the_runtime(void)
{
    POST(test.queue, FAULTY);
    assert_ok(dagr_queue_destroy(test.queue));
    assert_failed(destroy_runtime());
}

static void hearing_of_one_failure_does_not_hide_another(void)
{
    POST(test.cpu, FAULTY);
    POST(test.queue, FAULTY);
    assert_failed(dagr_queue_wait(test.queue));
    assert_failed(destroy_runtime());
}

/* faulty(x) -> reader(x, y) -> second reader(y, z), and faulty -> named */
static void assert_dependants_are_skipped(dagr_event *failing, dagr_buffer *x, struct gate *to_open)
{
    dagr_buffer *y = make_words("y"), *z = make_words("z");
    atomic_size_t calls = 0;
    dagr_kernel *counter = make_caller("counter", count_call, &calls);
    dagr_event *reader =
        SUBMIT(test.queue, .kernel = counter, DAGR_ARGS(dagr_read(x), dagr_overwrite(y)));
    dagr_event *second =
        SUBMIT(test.cpu, .kernel = counter, DAGR_ARGS(dagr_read(y), dagr_update(z)));
    dagr_event *named = SUBMIT(test.queue, .kernel = counter, DAGR_AFTER(failing));
    open_gate(to_open);

    assert_skipped(reader);
    assert_skipped(second);
    assert_skipped(named);
    assert_int_equal(state_of(second), DAGR_EVENT_FAILED);
    assert_int_equal(calls, 0);
    assert_failed(status_of_reading(z));
    assert_error(dagr_queue_wait(test.cpu), DAGR_ERROR_SKIPPED, "faulty");
}

static void dependants_are_skipped_whether_submitted_before_or_after_the_failure(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(test.queue, x);
    dagr_event *failing = spoil(x);
    assert_dependants_are_skipped(failing, x, gate);
    assert_failed(dagr_queue_wait(test.queue));
    warm_up(test.cpu, (dagr_task){NOTHING});
    assert_dependants_are_skipped(failing, x, gate);
}

static void overwriting_makes_a_buffer_valid_again(void)
{
    dagr_buffer *x = make_words("x");
    assert_failed(dagr_event_wait(spoil(x)));
    assert_skipped(SUBMIT(test.queue, ADD(x, 1)));
    assert_ok(dagr_event_wait(SUBMIT(test.queue, IOTA(x, 5))));
    POST(test.cpu, ADD(x, 1));
    assert_words(x, 6, 1);

    spoil(x);
    FILL(test.queue, .to = x, .value = WORD(7));
    assert_words(x, 7, 0);

    spoil(x);
    COPY(test.queue, .from = wrap_words("source", counting_words(8)), .to = x);
    assert_words(x, 8, 1);

    spoil(x);
    dagr_mapping mapping;
    assert_failed(dagr_map(dagr_update(x), &mapping));
    assert_ok(dagr_map(dagr_overwrite(x), &mapping));
    memcpy(mapping.data, counting_words(9), WORDS_BYTES);
    assert_ok(dagr_unmap(&mapping));
    POST(test.queue, ADD(x, 1));
    assert_words(x, 10, 1);
    assert_failed(dagr_queue_wait(test.queue));
    assert_ok(dagr_buffer_destroy(x));
}

static void an_empty_range_neither_repairs_nor_spoils_a_buffer(void)
{
    dagr_buffer *bad = make_words("bad"), *good = wrap_words("good", counting_words(0));
    dagr_event *failing = spoil(bad);
    assert_ok(dagr_event_wait(SUBMIT(test.queue, .kernel = kernels.iota, .range = DAGR_SHAPE(0),
                                     DAGR_ARGS(WORD(0), dagr_overwrite(bad)))));
    assert_failed(status_of_reading(bad));
    assert_skipped(SUBMIT(test.queue, .kernel = kernels.iota, .range = DAGR_SHAPE(0),
                          DAGR_ARGS(WORD(0), dagr_overwrite(good)), DAGR_AFTER(failing)));
    assert_words(good, 0, 1);
}

static void every_other_edge_from_a_failed_task_only_orders(void)
{
    dagr_queue *in_order = QUEUE(.in_order = true);
    dagr_buffer *input = wrap_words("input", counting_words(0)), *token = make_token();
    struct gate *gate = shut_gate(in_order, NULL);
    POST(in_order, FAULTY, DAGR_ARGS(dagr_read(input), dagr_update(token)));
    dagr_event *followers[4];
    followers[0] = SUBMIT(in_order, NOTHING);
    followers[1] = SUBMIT(test.queue, ADD(input, 1));
    followers[2] = SUBMIT(test.queue, NOTHING, DAGR_ARGS(dagr_update(token)));
    POST(test.queue, FAULTY);
    followers[3] = submit_barrier(test.queue);
    assert_held(followers[1]);
    assert_held(followers[2]);
    open_gate(gate);

    for (size_t i = 0; i < LENGTH(followers); i++)
        assert_ok(dagr_event_wait(followers[i]));
    assert_words(input, 1, 1);
    assert_ok(dagr_buffer_destroy(token));
    assert_failed(dagr_queue_wait(in_order));
    assert_failed(dagr_queue_wait(test.queue));
}

static void a_barrier_after_a_failed_event_fails_but_lets_later_tasks_run(void)
{
    dagr_event *barrier = submit_barrier_after(test.queue, SUBMIT(test.cpu, FAULTY));
    assert_ok(dagr_event_wait(SUBMIT(test.queue, NOTHING)));
    assert_skipped(barrier);
    assert_skipped(SUBMIT(test.queue, NOTHING, DAGR_AFTER(barrier)));
}

/* The skipped task's input was on its way to the device, where a later reader expects it. */
static void a_skipped_task_leaves_its_inputs_usable(void)
{
    dagr_buffer *input = wrap_words("input", counting_words(4));
    dagr_buffer *bad = make_words("bad"), *sum = make_words("sum");
    struct gate *gate = shut_gate(test.cpu, bad);
    spoil(bad);
    dagr_event *skipped = SUBMIT(test.queue, ACCUMULATE(input, bad));
    POST(test.queue, ACCUMULATE(input, sum));
    assert_words(sum, 4, 1);
    open_gate(gate);
    assert_skipped(skipped);
}

static int return_seven(const dagr_chunk *chunk)
{
    (void)chunk;
    return 7;
}

static void a_queue_wait_returns_the_first_failure_and_counts_the_rest(void)
{
    dagr_queue *queue = QUEUE(.in_order = true);
    POST(queue, .kernel = KERNEL(.name = "silent", .host = return_seven));
    for (int i = 0; i < 23; i++)
        POST(queue, FAULTY);
    assert_error(dagr_queue_wait(queue), DAGR_ERROR_FAILED, "silent");
    assert_contains(dagr_last_error(), "7");
    assert_contains(dagr_last_error(), "23");
}

static int fail_at_point(const dagr_chunk *chunk)
{
    const size_t point = *(const size_t *)chunk->arg[0];
    const bool mine = chunk->begin[0] <= point && point < chunk->end[0];
    return mine ? dagr_fail(chunk, "bad point %zu", point) : 0;
}

static void any_chunk_can_fail_a_range(void)
{
    const dagr_shape range = DAGR_SHAPE(100000);
    dagr_kernel *kernel = KERNEL(.name = "picky", .cpu = fail_at_point);
    POST(test.cpu, .kernel = kernel, .range = range, DAGR_ARGS(DAGR_VALUE((size_t)77777)));
    assert_error(dagr_queue_wait(test.cpu), DAGR_ERROR_FAILED, "bad point 77777");
    POST(test.cpu, FAULTY, .range = range);
    assert_failed(dagr_queue_wait(test.cpu));
}

static void a_kernel_that_runs_in_place_fails_its_task_and_not_the_submit(void)
{
    fixture_reopen(TEST_THREADS, "1");
    dagr_kernel *kernel = KERNEL(.name = "picky", .cpu = fail_at_point);
    dagr_buffer *x = make_words("x");
    warm_up(test.cpu,
            (dagr_task){.kernel = kernel, DAGR_ARGS(DAGR_VALUE((size_t)1), dagr_update(x))});
    POST(test.cpu, .kernel = kernel, DAGR_ARGS(DAGR_VALUE((size_t)0), dagr_update(x)));
    POST(test.cpu, .kernel = kernel, DAGR_ARGS(DAGR_VALUE((size_t)1), dagr_update(x)));
    assert_error(status_of_reading(x), DAGR_ERROR_FAILED, "bad point 0");
    assert_error(dagr_queue_wait(test.cpu), DAGR_ERROR_FAILED, "picky");
}

static void a_cancelled_task_holds_its_place_and_spoils_its_output(void)
{
    dagr_buffer *x = make_words("x"), *y = make_words("y");
    struct gate *gate = shut_gate(test.cpu, x);
    dagr_event *cancelled = SUBMIT(test.queue, ADD(x, 1));
    dagr_event *reader = SUBMIT(test.queue, ACCUMULATE(x, y));
    dagr_event *overwriter = SUBMIT(test.queue, IOTA(x, 3));
    assert_ok(dagr_event_cancel(cancelled));
    assert_held(overwriter);
    open_gate(gate);

    assert_error(dagr_event_wait(cancelled), DAGR_ERROR_CANCELLED, "add");
    assert_int_equal(state_of(cancelled), DAGR_EVENT_FAILED);
    assert_error(dagr_event_wait(reader), DAGR_ERROR_SKIPPED, "add");
    assert_error(status_of_reading(y), DAGR_ERROR_CANCELLED, "add");
    assert_words(x, 3, 1);
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_CANCELLED, "add");
}

static void a_cancellation_runs_no_code_and_is_no_news_to_the_runtime(void)
{
    atomic_size_t calls = 0;
    struct gate *gate = shut_gate(test.cpu, NULL);
    assert_ok(dagr_event_cancel(SUBMIT(test.queue, DAGR_AFTER(gate->event),
                                       .kernel = make_caller("counter", count_call, &calls))));
    open_gate(gate);
    assert_ok(destroy_runtime());
    assert_int_equal(calls, 0);
}

static void a_task_that_has_started_cannot_be_cancelled(void)
{
    struct gate *gate = shut_gate(test.queue, NULL);
    latch_await(&gate->entered, 1);
    assert_error(dagr_event_cancel(gate->event), DAGR_ERROR_TOO_LATE, NULL);
    open_gate(gate);
    assert_ok(dagr_event_wait(gate->event));
    assert_error(dagr_event_cancel(gate->event), DAGR_ERROR_TOO_LATE, NULL);
}

static void a_cancel_that_races_with_the_start_tells_the_truth(void)
{
    atomic_size_t calls = 0;
    dagr_kernel *counter = make_caller("counter", count_call, &calls);
    size_t too_late = 0;
    for (uint64_t i = 0; i < 300; i++) {
        dagr_event *event = SUBMIT(test.queue, .kernel = counter);
        compute_for_ns(i * 100);
        const bool cancelled = dagr_event_cancel(event) == DAGR_OK;
        assert_error(dagr_event_wait(event), cancelled ? DAGR_ERROR_CANCELLED : DAGR_OK, NULL);
        too_late += !cancelled;
    }
    assert_int_equal(calls, too_late);
}

static void a_wait_names_a_failure_that_comes_after_one_already_known(void)
{
    struct gate *gate = shut_gate(test.cpu, NULL);
    assert_ok(dagr_event_cancel(SUBMIT(test.cpu, NOTHING, DAGR_AFTER(gate->event))));
    open_gate(gate);
    dagr_event *barrier = submit_barrier(test.cpu);
    assert_ok(dagr_event_wait(barrier));
    POST(test.cpu, FAULTY);
    assert_error(dagr_queue_wait(test.cpu), DAGR_ERROR_CANCELLED, "out of cheese");
}

static void the_one_unheard_failure_among_many_reaches_the_runtimes_end(void)
{
    enum { FAILURES = 100 };
    dagr_queue *queue = QUEUE(.in_order = true);
    dagr_event *events[FAILURES];
    for (size_t i = 0; i < FAILURES; i++)
        events[i] = SUBMIT(queue, FAULTY);
    assert_ok(dagr_event_wait(submit_barrier(queue)));
    assert_ok(dagr_queue_destroy(queue));
    for (size_t i = 0; i + 1 < FAILURES; i++)
        assert_error(dagr_event_wait(events[i]), DAGR_ERROR_FAILED, "out of cheese");
    assert_error(destroy_runtime(), DAGR_ERROR_FAILED, "out of cheese");
}

static void destroyed_queues_keep_only_their_failures(void)
{
    const size_t before = memory_in_use();
    for (int i = 0; i < 2000; i++) {
        dagr_queue *queue = QUEUE(.in_order = true);
        POST(queue, FAULTY);
        assert_ok(dagr_event_wait(submit_barrier(queue)));
        assert_ok(dagr_queue_destroy(queue));
    }
    assert_at_most(memory_in_use(), before + MIB(16));
    assert_error(destroy_runtime(), DAGR_ERROR_FAILED, "out of cheese");
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, a_failure_is_returned_by_its_event_its_queue_and_its_buffer),
        TEST(ALL, a_failure_reaches_its_event_after_its_queue_is_destroyed),
        TEST(ALL, a_failure_that_no_call_has_returned_comes_from_destroying_the_runtime),
        TEST(ALL, hearing_of_one_failure_does_not_hide_another),
        TEST(ALL, dependants_are_skipped_whether_submitted_before_or_after_the_failure),
        TEST(ALL, overwriting_makes_a_buffer_valid_again),
        TEST(ALL, an_empty_range_neither_repairs_nor_spoils_a_buffer),
        TEST(ALL, every_other_edge_from_a_failed_task_only_orders),
        TEST(ALL, a_barrier_after_a_failed_event_fails_but_lets_later_tasks_run),
        TEST(ALL, a_skipped_task_leaves_its_inputs_usable),
        TEST(ALL, a_queue_wait_returns_the_first_failure_and_counts_the_rest),
        TEST(CPU, any_chunk_can_fail_a_range),
        TEST(CPU, a_kernel_that_runs_in_place_fails_its_task_and_not_the_submit),
        TEST(ALL, a_cancelled_task_holds_its_place_and_spoils_its_output),
        TEST(ALL, a_cancellation_runs_no_code_and_is_no_news_to_the_runtime),
        TEST(ALL, a_task_that_has_started_cannot_be_cancelled),
        TEST(ALL, a_cancel_that_races_with_the_start_tells_the_truth),
        TEST(CPU, a_wait_names_a_failure_that_comes_after_one_already_known),
        TEST(CPU, the_one_unheard_failure_among_many_reaches_the_runtimes_end),
        TEST(CPU, destroyed_queues_keep_only_their_failures),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
