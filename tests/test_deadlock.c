/* A wait that could never end is an error; one that can end is not. */
#include "support/support.h"

#define assert_deadlock(call, message_part) assert_error(call, DAGR_ERROR_DEADLOCK, message_part)

static void waiting_behind_ones_own_mapping_names_the_buffer(void)
{
    dagr_buffer *x = make_words("ledger");
    dagr_mapping mapping, second;
    assert_ok(dagr_map(dagr_read(x), &mapping));
    dagr_event *writer = SUBMIT(test.queue, ADD(x, 1), .profiling = true);

    uint64_t ns;
    assert_deadlock(dagr_queue_wait(test.queue), "ledger");
    assert_deadlock(dagr_event_wait(writer), "ledger");
    assert_deadlock(dagr_event_time(writer, DAGR_TIME_END, &ns), "ledger");
    assert_deadlock(dagr_map(dagr_read(x), &second), "ledger");
    assert_deadlock(dagr_buffer_destroy(x), "ledger");
    assert_deadlock(dagr_runtime_destroy(test.runtime), "ledger");

    assert_ok(dagr_unmap(&mapping));
    assert_ok(dagr_queue_wait(test.queue));
    assert_words(x, 1, 0);
}

/* mapping(ledger) -> accumulate(sum) -> barrier -> add(far) */
static void a_mapping_is_found_through_other_tasks_and_queues(void)
{
    dagr_buffer *x = make_words("ledger"), *sum = make_words("sum"), *far = make_words("far");
    dagr_mapping mapping, second;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    submit_barrier_after(test.cpu, SUBMIT(test.queue, ACCUMULATE(x, sum)));
    POST(test.cpu, ADD(far, 1));

    assert_deadlock(dagr_queue_wait(test.cpu), "ledger");
    assert_deadlock(dagr_map(dagr_update(far), &second), "ledger");
    assert_deadlock(dagr_buffer_destroy(far), "ledger");

    assert_ok(dagr_unmap(&mapping));
    POST(test.queue, ADD(far, 1));
    assert_words(far, 2, 0);
}

static void a_second_mapping_that_conflicts_with_ones_own_changes_nothing(void)
{
    dagr_buffer *x = make_words("ledger");
    POST(test.queue, IOTA(x, 3));
    dagr_mapping mapping, second;
    assert_ok(dagr_map(dagr_read(x), &mapping));
    assert_deadlock(dagr_map(dagr_overwrite(x), &second), "ledger");
    assert_words(x, 3, 1);
    assert_ok(dagr_unmap(&mapping));
    POST(test.queue, ADD(x, 1));
    assert_words(x, 4, 1);
}

static void holding_a_mapping_does_not_forbid_unrelated_waits(void)
{
    dagr_buffer *x = make_words("x"), *y = make_words("y");
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    POST(test.cpu, ADD(x, 1));

    struct gate *gate = shut_gate(test.queue, y);
    POST(test.queue, ADD(y, 1));
    open_gate_soon(gate);
    assert_ok(dagr_queue_wait(test.queue));
    assert_ok(dagr_buffer_destroy(y));
    assert_ok(dagr_unmap(&mapping));
}

typedef struct targets {
    dagr_event *event;
    dagr_buffer *buffer;
    dagr_queue *queue;
    latch ready;
} targets;

static int expect_every_wait_to_be_refused(const dagr_chunk *chunk)
{
    targets *self = chunk->user_data;
    latch_await(&self->ready, 1);
    dagr_mapping mapping;
    uint64_t ns;
    EXPECT(dagr_event_wait(self->event) == DAGR_ERROR_DEADLOCK);
    EXPECT(dagr_event_wait_for(self->event, GRACE_NS) == DAGR_ERROR_DEADLOCK);
    EXPECT(dagr_event_time(self->event, DAGR_TIME_START, &ns) == DAGR_ERROR_DEADLOCK);
    EXPECT(dagr_queue_wait(self->queue) == DAGR_ERROR_DEADLOCK);
    EXPECT(dagr_queue_wait_for(self->queue, GRACE_NS) == DAGR_ERROR_DEADLOCK);
    EXPECT(dagr_map(dagr_read(self->buffer), &mapping) == DAGR_ERROR_DEADLOCK);
    EXPECT(dagr_buffer_destroy(self->buffer) == DAGR_ERROR_DEADLOCK);
    EXPECT(dagr_runtime_destroy(test.runtime) == DAGR_ERROR_DEADLOCK);
    return dagr_event_time(self->event, DAGR_TIME_SUBMIT, &ns);
}

static void a_kernel_may_not_wait_even_for_finished_work(void)
{
    targets self = {.buffer = make_words("x"), .queue = test.cpu, .ready = LATCH_INIT};
    self.event = SUBMIT(test.cpu, ADD(self.buffer, 1), .profiling = true);
    assert_ok(dagr_queue_wait(test.cpu));
    latch_raise(&self.ready);
    POST(test.queue, .kernel = make_caller("impatient", expect_every_wait_to_be_refused, &self));
    assert_ok(dagr_queue_wait(test.queue));
    assert_words(self.buffer, 1, 0);
}

static dagr_event *submit_impatient_host_task(targets *self)
{
    return SUBMIT(test.queue, .profiling = true, DAGR_ARGS(dagr_update(self->buffer)),
                  .kernel = KERNEL(.name = "impatient", .host = expect_every_wait_to_be_refused,
                                   .user_data = self));
}

static void a_host_task_may_not_wait_for_itself_or_its_queue(void)
{
    targets self = {.buffer = make_words("x"), .queue = test.queue, .ready = LATCH_INIT};
    self.event = submit_impatient_host_task(&self);
    latch_raise(&self.ready);
    assert_ok(dagr_queue_wait(test.queue));
}

static void a_host_task_may_not_wait_for_what_follows_it(void)
{
    targets self = {.buffer = make_words("x"), .queue = test.cpu, .ready = LATCH_INIT};
    submit_impatient_host_task(&self);
    self.event = SUBMIT(test.cpu, ADD(self.buffer, 1), .profiling = true);
    latch_raise(&self.ready);
    assert_words(self.buffer, 1, 0);
}

static int run_a_job_and_wait(const dagr_chunk *chunk)
{
    dagr_buffer *x = make_words("x");
    assert_ok(dagr_event_wait(SUBMIT(test.cpu, IOTA(x, 0))));
    POST(test.queue, ADD(x, 2));
    assert_ok(dagr_queue_wait(test.queue));
    assert_words(x, 2, 1);
    assert_ok(dagr_buffer_destroy(x));
    return count_call(chunk);
}

static void a_host_task_may_wait_for_other_work(void)
{
    fixture_reopen(1, NULL);
    atomic_size_t jobs = 0;
    dagr_kernel *job = KERNEL(.name = "job", .host = run_a_job_and_wait, .user_data = &jobs);
    for (int i = 0; i < 4; i++)
        POST(test.cpu, .kernel = job);
    assert_ok(dagr_queue_wait(test.cpu));
    assert_int_equal(jobs, 4);
}

static int read_or_fail(const dagr_chunk *chunk)
{
    dagr_mapping mapping;
    if (dagr_map(dagr_read(chunk->user_data), &mapping))
        return dagr_fail(chunk, "%s", dagr_last_error());
    return dagr_unmap(&mapping);
}

/* This thread waits for the host task, which waits for this thread's mapping. Whichever wait comes
 * second is refused. */
static void a_cycle_through_a_waiting_host_task_is_broken(void)
{
    dagr_buffer *x = make_words("x");
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    POST(test.cpu, .kernel = KERNEL(.name = "reader", .host = read_or_fail, .user_data = x));
    const dagr_status status = dagr_queue_wait(test.cpu);
    if (status == DAGR_ERROR_DEADLOCK)
        assert_contains(dagr_last_error(), "buffer 'x'");
    else
        assert_error(status, DAGR_ERROR_FAILED, "'reader' cannot wait");
    assert_ok(dagr_unmap(&mapping));
    assert_ok(dagr_queue_wait(test.cpu));
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, waiting_behind_ones_own_mapping_names_the_buffer),
        TEST(ALL, a_mapping_is_found_through_other_tasks_and_queues),
        TEST(ALL, a_second_mapping_that_conflicts_with_ones_own_changes_nothing),
        TEST(ALL, holding_a_mapping_does_not_forbid_unrelated_waits),
        TEST(ALL, a_kernel_may_not_wait_even_for_finished_work),
        TEST(ALL, a_host_task_may_not_wait_for_itself_or_its_queue),
        TEST(ALL, a_host_task_may_not_wait_for_what_follows_it),
        TEST(ALL, a_host_task_may_wait_for_other_work),
        TEST(CPU, a_cycle_through_a_waiting_host_task_is_broken),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
