/* What barriers hold back, what they cost and what their times are. */
#include "support/support.h"

static dagr_queue *make_timed_queue(bool in_order)
{
    return QUEUE(.in_order = in_order, .profiling = true);
}

/* Runs a check on an out-of-order queue and on an in-order one. */
static void on_both_queues(void (*check)(dagr_queue *queue))
{
    check(make_timed_queue(false));
    check(make_timed_queue(true));
}

static void assert_instant(dagr_event *barrier, uint64_t expected_ns)
{
    assert_int_equal(time_of(barrier, DAGR_TIME_START), expected_ns);
    assert_int_equal(time_of(barrier, DAGR_TIME_END), expected_ns);
}

static void check_barrier_behind_mapping(dagr_queue *queue)
{
    dagr_buffer *x = make_words("x");
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    dagr_event *kernel = SUBMIT(queue, ADD(x, 1));
    const uint64_t before = now_ns();
    dagr_event *barrier = submit_barrier(queue);
    assert_in_range(time_of(barrier, DAGR_TIME_SUBMIT), before, now_ns());
    assert_int_equal(state_of(barrier), DAGR_EVENT_PENDING);
    assert_int_not_equal(dagr_event_id(barrier), dagr_event_id(kernel));
    assert_ok(dagr_unmap(&mapping));
    assert_instant(barrier, time_of(kernel, DAGR_TIME_END));
}

static void a_barrier_happens_when_the_kernel_before_it_ends(void)
{
    on_both_queues(check_barrier_behind_mapping);
}

static void check_barrier_is_immediate(dagr_queue *queue)
{
    const uint64_t before = now_ns();
    dagr_event *barrier = submit_barrier(queue);
    const uint64_t after = now_ns();
    assert_int_equal(state_of(barrier), DAGR_EVENT_DONE);
    assert_in_range(time_of(barrier, DAGR_TIME_SUBMIT), before, after);
    assert_instant(barrier, time_of(barrier, DAGR_TIME_SUBMIT));
}

static void a_barrier_on_an_unused_queue_happens_within_the_call(void)
{
    on_both_queues(check_barrier_is_immediate);
}

static void check_barrier_after_finished_work(dagr_queue *queue)
{
    SUBMIT(queue, NOTHING);
    assert_ok(dagr_queue_wait(queue));
    check_barrier_is_immediate(queue);
    check_barrier_is_immediate(queue);
}

static void a_barrier_after_finished_work_happens_when_it_is_submitted(void)
{
    on_both_queues(check_barrier_after_finished_work);
}

static int write_slowly(const dagr_chunk *chunk)
{
    compute_for_ns(GRACE_NS);
    *(int *)chunk->user_data = 42;
    return 0;
}

static int expect_the_write(const dagr_chunk *chunk)
{
    return *(const int *)chunk->user_data == 42 ? 0 : dagr_fail(chunk, "ran too early");
}

static void check_barriers_link_queues(dagr_queue *first)
{
    for (int in_order = 0; in_order < 2; in_order++) {
        int *raw = allocate(sizeof *raw);
        dagr_queue *second = QUEUE(.device = in_order ? NULL : "cpu", .in_order = in_order);
        POST(first, .kernel = make_caller("writer", write_slowly, raw));
        submit_barrier_after(second, submit_barrier(first));
        POST(second, .kernel = make_caller("reader", expect_the_write, raw));
        assert_ok(dagr_queue_wait(second));
    }
}

static void barriers_carry_a_raw_write_from_one_queue_to_another(void)
{
    on_both_queues(check_barriers_link_queues);
}

/* Nothing but the barrier brings the words back before they are read. */
static void check_barrier_covers_eventless_tasks(dagr_queue *queue)
{
    uint32_t *words = counting_words(0);
    dagr_buffer *x = wrap_words("x", words);
    POST(queue, CHURN(x, SLOW_ROUNDS));
    assert_ok(dagr_update_host(queue, dagr_read(x), NULL));
    POST(queue, NOTHING);
    assert_ok(dagr_event_wait(submit_barrier(queue)));
    assert_int_equal(words[0], churned(SLOW_ROUNDS));
}

static void a_barrier_completes_only_after_tasks_that_have_no_event(void)
{
    on_both_queues(check_barrier_covers_eventless_tasks);
}

static void a_barrier_holds_all_later_tasks_behind_all_earlier_ones(void)
{
    struct gate *first = shut_gate(test.queue, NULL), *second = shut_gate(test.queue, NULL);
    assert_ok(dagr_barrier(test.queue, NULL));
    dagr_event *later[] = {SUBMIT(test.queue, NOTHING), FILL(test.queue, .to = make_words("x"))};
    assert_ok(dagr_event_wait(SUBMIT(test.cpu, NOTHING)));
    open_gate(second);
    assert_held(later[0]);
    assert_held(later[1]);
    open_gate(first);
    assert_ok(dagr_queue_wait(test.queue));
}

static void check_barrier_after_gate(dagr_queue *queue)
{
    struct gate *gate = shut_gate(test.cpu, NULL);
    assert_ok(dagr_barrier_after(queue, &gate->event, 1, NULL));
    assert_ok(dagr_barrier_after(queue, NULL, 0, NULL)); /* must not lift the one before */
    dagr_event *later = SUBMIT(queue, NOTHING);
    assert_held(later);
    open_gate(gate);
    assert_ok(dagr_event_wait(later));
}

static void a_barrier_after_a_gate_holds_later_work_back(void)
{
    on_both_queues(check_barrier_after_gate);
}

static void a_barrier_after_events_waits_for_those_alone(void)
{
    struct gate *unrelated = shut_gate(test.queue, NULL);
    assert_ok(dagr_barrier_after(test.queue, NULL, 0, NULL));
    assert_ok(dagr_event_wait(SUBMIT(test.queue, NOTHING)));
    submit_barrier_after(test.queue, SUBMIT(test.cpu, NOTHING));
    assert_ok(dagr_event_wait(SUBMIT(test.queue, NOTHING)));

    dagr_event *full = submit_barrier(test.queue);
    assert_held(full);
    open_gate(unrelated);
    assert_ok(dagr_event_wait(full));
}

static void submit_barriers(size_t index, void *data)
{
    (void)data;
    dagr_queue *queue = make_timed_queue(index % 2);
    uint64_t previous_ns = 0;
    for (int i = 0; i < 1024; i++) {
        if (i % 64 == 0)
            POST(queue, NOTHING);
        dagr_event *barrier;
        assert_ok(dagr_barrier(queue, &barrier));
        if (i % 16 == 15) {
            assert_at_most(previous_ns, time_of(barrier, DAGR_TIME_START));
            previous_ns = time_of(barrier, DAGR_TIME_END);
        }
        dagr_event_release(barrier);
    }
}

static void threads_submit_barriers_to_their_own_queues_at_once(void)
{
    run_threads(4, submit_barriers, NULL);
}

static uint64_t commands_for_kernel_and(int barriers, dagr_queue *queue)
{
    const uint64_t before = stats_now().device_commands;
    struct gate *gate = shut_gate(queue, NULL);
    SUBMIT(queue, NOTHING);
    for (int i = 0; i < barriers; i++)
        submit_barrier(queue);
    open_gate(gate);
    assert_ok(dagr_queue_wait(queue));
    return stats_now().device_commands - before;
}

/* Now and then a timed task also sends markers to compare the clocks. */
static uint64_t fewest_commands_for_kernel_and(int barriers, dagr_queue *queue)
{
    uint64_t fewest = UINT64_MAX;
    for (int i = 0; i < 4; i++)
        fewest = least(fewest, commands_for_kernel_and(barriers, queue));
    return fewest;
}

static void check_barriers_send_nothing(dagr_queue *queue)
{
    const uint64_t before = stats_now().device_commands;
    assert_ok(dagr_event_wait(submit_barrier(queue)));
    assert_int_equal(stats_now().device_commands, before);

    const uint64_t kernel_alone = fewest_commands_for_kernel_and(0, queue);
    assert_int_not_equal(kernel_alone, 0);
    assert_int_equal(fewest_commands_for_kernel_and(100, queue), kernel_alone);
}

static void a_barrier_sends_nothing_to_the_device_with_or_without_profiling(void)
{
    on_both_queues(check_barriers_send_nothing);
    check_barriers_send_nothing(QUEUE(.in_order = true));
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, a_barrier_happens_when_the_kernel_before_it_ends),
        TEST(ALL, a_barrier_on_an_unused_queue_happens_within_the_call),
        TEST(ALL, a_barrier_after_finished_work_happens_when_it_is_submitted),
        TEST(ALL, barriers_carry_a_raw_write_from_one_queue_to_another),
        TEST(ALL, a_barrier_completes_only_after_tasks_that_have_no_event),
        TEST(ALL, a_barrier_holds_all_later_tasks_behind_all_earlier_ones),
        TEST(ALL, a_barrier_after_a_gate_holds_later_work_back),
        TEST(ALL, a_barrier_after_events_waits_for_those_alone),
        TEST(ALL, threads_submit_barriers_to_their_own_queues_at_once),
        TEST(DEVICES, a_barrier_sends_nothing_to_the_device_with_or_without_profiling),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
