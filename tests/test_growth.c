/* Very many tasks take linear time, bounded memory and no more stack than one. */
#include "support/support.h"

/* A launch costs a device tens of microseconds, so it gets only a few windows' worth. */
static size_t scaled_for_device(size_t tasks)
{
    return test.device.backend == DAGR_BACKEND_CPU ? SCALED(tasks) : 10000;
}

#define INCREMENT(counter) .kernel = kernels.add, DAGR_ARGS(WORD(1), dagr_update(counter))

/* Calls body on a new thread, where it and every thread made with the defaults have 256 KiB. */
static void run_with_small_stacks(thread_body *body)
{
    pthread_attr_t usual, small;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&small);
    assert_int_equal(pthread_attr_setstacksize(&small, KIB(256) + STACK_TAKEN_BY_SANITIZER), 0);
    /* The drivers' compilers need more than that. */
    assert_ok(dagr_event_wait(SUBMIT(test.queue, INCREMENT(make_words("warm")))));
    assert_int_equal(pthread_setattr_default_np(&small), 0);
    if (test.device.backend == DAGR_BACKEND_CPU)
        fixture_reopen(TEST_THREADS, NULL);
    run_threads(1, body, NULL);
    pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&small);
    pthread_attr_destroy(&usual);
}

static void update_behind_a_gate(size_t index, void *data)
{
    (void)index, (void)data;
    const size_t tasks = scaled_for_device(1000000);
    dagr_buffer *counter = make_words("counter");
    struct gate *gate = shut_gate(test.queue, counter);
    for (size_t i = 0; i < tasks; i++)
        POST(test.queue, INCREMENT(counter));
    open_gate(gate);
    assert_int_equal(first_word(counter), tasks);
}

static void a_long_chain_behind_a_gate_runs_on_small_stacks(void)
{
    run_with_small_stacks(update_behind_a_gate);
}

static void skip_behind_a_gate(size_t index, void *data)
{
    (void)index, (void)data;
    dagr_queue *queue = QUEUE(.in_order = true);
    dagr_buffer *counter = make_words("counter");
    struct gate *gate = shut_gate(queue, counter);
    POST(queue, FAULTY, DAGR_ARGS(dagr_update(counter)));
    for (size_t i = 0; i < 15000; i++)
        POST(queue, INCREMENT(counter));
    for (size_t i = 0; i < 15000; i++)
        assert_ok(dagr_barrier(queue, NULL));
    open_gate(gate);
    assert_error(dagr_queue_wait(queue), DAGR_ERROR_FAILED, "15000");
}

static void long_chains_of_skipped_tasks_and_barriers_end_on_small_stacks(void)
{
    run_with_small_stacks(skip_behind_a_gate);
}

static void a_million_readers_submit_at_a_steady_pace_and_precede_the_next_writer(void)
{
    enum { PARTS = 10 };
    const size_t part_tasks = scaled_for_device(1000000) / PARTS;
    dagr_buffer *one = wrap_words("one", counting_words(1)), *sum = make_words("sum");
    assert_ok(dagr_kernel_build(kernels.accumulate, test.queue));
    struct gate *gate = shut_gate(test.queue, one);

    uint64_t cost_ns[PARTS];
    for (size_t part = 0; part < PARTS; part++) {
        const uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        for (size_t i = 0; i < part_tasks; i++)
            POST(test.queue, .kernel = kernels.accumulate,
                 DAGR_ARGS(dagr_read(one), dagr_update(sum)));
        cost_ns[part] = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
    }
    POST(test.queue, IOTA(one, 1000));
    open_gate(gate);

    assert_int_equal(first_word(sum), PARTS * part_tasks);
    assert_words(one, 1000, 1);
    /* Were the cost quadratic, the last part would take 19 times as long as the first. */
    assert_at_most(cost_ns[PARTS - 1], 5 * cost_ns[0] + MILLISECONDS(20));
}

enum { COUNTERS = 50 };

static void accumulate_in_turn(dagr_buffer *one, dagr_buffer **sums, size_t tasks)
{
    for (size_t i = 0; i < tasks; i++) {
        dagr_event *event = NULL;
        const dagr_task task = {.kernel = kernels.accumulate,
                                DAGR_ARGS(dagr_read(one), dagr_update(sums[i % COUNTERS]))};
        assert_ok(dagr_submit(test.queue, &task, i % 16 == 0 ? &event : NULL));
        dagr_event_release(event);
    }
}

/* In a process of its own, where no memory that earlier tests freed can hide growth. */
static void submit_ten_million_tasks(void)
{
    const size_t early = 10000, tasks = SCALED(10000000);
    const size_t at_start = memory_in_use();
    fixture_open(2);
    dagr_buffer *one = wrap_words("one", counting_words(1)), *sums[COUNTERS];
    for (size_t i = 0; i < COUNTERS; i++)
        sums[i] = make_words("sum");

    accumulate_in_turn(one, sums, early);
    const size_t warm = memory_in_use();
    accumulate_in_turn(one, sums, tasks - early);
    const size_t at_end = memory_in_use();

    assert_at_most(at_end, warm + MIB(4)); /* the window may not have been full yet */
    assert_at_most(at_end, at_start + 16000000);
    for (size_t i = 0; i < COUNTERS; i++)
        assert_int_equal(first_word(sums[i]), tasks / COUNTERS);
    fixture_close();
}

static void memory_stays_flat_over_ten_million_tasks(void)
{
    assert_child_is_silent(submit_ten_million_tasks);
    setenv("DAGR_IN_PLACE", "0", 1);
    assert_child_is_silent(submit_ten_million_tasks);
}

static void use_short_lived_objects(size_t rounds)
{
    for (size_t i = 0; i < rounds; i++) {
        dagr_queue *queue = QUEUE(.profiling = true);
        dagr_buffer *counter = make_words("counter");
        POST(queue, INCREMENT(counter));
        POST(queue, FAULTY);
        assert_error(dagr_queue_wait(queue), DAGR_ERROR_FAILED, "faulty");
        assert_ok(dagr_buffer_destroy(counter));
        assert_ok(dagr_queue_destroy(queue));
    }
}

static void create_and_destroy_many_objects(void)
{
    fixture_open(2);
    use_short_lived_objects(100);
    const size_t warm = memory_in_use();
    use_short_lived_objects(SCALED(20000));
    assert_at_most(memory_in_use(), warm + MIB(1));
    fixture_close();
}

static void memory_stays_flat_as_objects_and_failures_come_and_go(void)
{
    assert_child_is_silent(create_and_destroy_many_objects);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, a_long_chain_behind_a_gate_runs_on_small_stacks),
        TEST(ALL, long_chains_of_skipped_tasks_and_barriers_end_on_small_stacks),
        TEST(ALL, a_million_readers_submit_at_a_steady_pace_and_precede_the_next_writer),
        CHILD(submit_ten_million_tasks),
        TEST(CPU, memory_stays_flat_over_ten_million_tasks),
        CHILD(create_and_destroy_many_objects),
        TEST(CPU, memory_stays_flat_as_objects_and_failures_come_and_go),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
