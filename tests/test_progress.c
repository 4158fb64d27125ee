/* Work starts unasked, submit waits only for room, and blocked work costs nothing. */
#include "support/support.h"

#include <sched.h>

enum { WINDOW = 4096, MOST_BLOCKED = 1024 };

static void work_starts_and_finishes_with_nobody_waiting(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *last = make_gate();
    POST(test.cpu, IOTA(x, 0));
    POST(test.queue, ADD(x, 1));
    POST(test.queue, .kernel = last->kernel, DAGR_ARGS(dagr_read(x)));
    latch_await(&last->entered, 1);
    open_gate(last);

    const dagr_event *alone = SUBMIT(test.queue, NOTHING);
    while (state_of(alone) != DAGR_EVENT_DONE)
        sched_yield();
    assert_words(x, 1, 1);
}

static void assert_under_2_percent_of_a_core(void)
{
    const uint64_t interval = MILLISECONDS(2000);
    const uint64_t before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    sleep_ns(interval);
    assert_at_most(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before, interval / 50);
}

static int wait_on_queue(const dagr_chunk *chunk)
{
    return dagr_queue_wait(chunk->user_data);
}

static void blocked_and_idle_runtimes_use_no_cpu(void)
{
    dagr_buffer *x = make_words("x");
    const size_t devices = dagr_device_count();
    dagr_queue **queues = allocate(devices * sizeof *queues);
    for (size_t i = 0; i < devices; i++) {
        dagr_device_info device;
        assert_ok(dagr_device_get(i, &device));
        queues[i] = QUEUE(.device = device.id, .profiling = true);
        assert_ok(dagr_event_wait(SUBMIT(queues[i], ADD(x, 1))));
    }

    struct gate *gate = shut_gate(test.cpu, x);
    latch_await(&gate->entered, 1);
    for (size_t i = 0; i < devices; i++) {
        POST(queues[i], ADD(x, 1));
        POST(test.cpu,
             .kernel = KERNEL(.name = "waiter", .host = wait_on_queue, .user_data = queues[i]));
    }
    assert_under_2_percent_of_a_core();

    open_gate(gate);
    assert_ok(dagr_queue_wait(test.cpu));
    assert_words(x, 2 * devices, 0);
    assert_under_2_percent_of_a_core();
}

static _Thread_local bool inside_submit;

static int fail_inside_submit(const dagr_chunk *chunk)
{
    return inside_submit ? dagr_fail(chunk, "ran inside submit") : 0;
}

static void submit_past_the_window(dagr_queue *queue, dagr_kernel *kernel)
{
    inside_submit = true;
    for (int i = 0; i < 2 * WINDOW; i++)
        POST(queue, .kernel = kernel);
    inside_submit = false;
}

static void a_host_task_never_runs_inside_submit(void)
{
    submit_past_the_window(QUEUE(.in_order = true),
                           KERNEL(.name = "tiny", .host = fail_inside_submit));
    assert_ok(destroy_runtime());
}

static int submit_many(const dagr_chunk *chunk)
{
    submit_past_the_window(test.queue, chunk->user_data);
    return 0;
}

static void submit_from_a_task_runs_nothing(void)
{
    fixture_reopen(1, "1");
    dagr_kernel *tiny = KERNEL(.name = "tiny", .cpu = fail_inside_submit);
    warm_up(test.queue, (dagr_task){.kernel = tiny});
    POST(test.queue, .kernel = KERNEL(.name = "kernel", .cpu = submit_many, .user_data = tiny));
    POST(test.queue, .kernel = KERNEL(.name = "host", .host = submit_many, .user_data = tiny));
    assert_ok(dagr_queue_wait(test.queue));
}

/* A kernel is running all the while, so the window would never double. */
static void submit_from_a_task_does_not_wait_for_room(void)
{
    dagr_queue *held = QUEUE(.in_order = true);
    struct gate *gate = shut_gate(held, NULL);
    test.queue = held;
    assert_ok(
        dagr_event_wait(SUBMIT(test.cpu, .kernel = KERNEL(.name = "parent", .cpu = submit_many,
                                                          .user_data = kernels.nothing))));
    open_gate(gate);
}

static int compute_and_count(const dagr_chunk *chunk)
{
    compute_for_ns(10000);
    return count_call(chunk);
}

static void assert_stays_within_a_window(dagr_queue *queue)
{
    /* A stall of the whole machine for 100 ms may rightly double the window. */
    enum { TASKS = 5 * WINDOW, MOST_AHEAD = 2 * WINDOW };
    atomic_size_t finished = 0;
    dagr_kernel *slow = KERNEL(.name = "slow", .cpu = compute_and_count, .user_data = &finished);
    size_t furthest_ahead = 0;
    for (size_t submitted = 1; submitted <= TASKS; submitted++) {
        POST(queue, .kernel = slow);
        const size_t ahead = submitted - finished;
        furthest_ahead = ahead > furthest_ahead ? ahead : furthest_ahead;
    }
    assert_ok(dagr_queue_wait(queue));
    assert_at_most(furthest_ahead, MOST_AHEAD);
}

static void submit_stays_within_a_window_of_execution(void)
{
    assert_stays_within_a_window(QUEUE(.in_order = true));
}

static void the_window_doubles_when_a_mapping_stops_all_work(void)
{
    enum { TASKS = WINDOW + 100 };
    dagr_buffer *x = make_words("x");
    assert_ok(dagr_kernel_build(kernels.add, test.queue));
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    const uint64_t began = now_ns();
    for (int i = 0; i < TASKS; i++)
        POST(test.queue, ADD(x, 1));
    assert_at_most(MILLISECONDS(100), now_ns() - began);
    assert_ok(dagr_unmap(&mapping));
    assert_words(x, TASKS, 0);
}

static void blocked_host_tasks_hold_up_neither_kernels_nor_one_another(void)
{
    fixture_reopen(1, NULL);
    struct gate *gate = make_gate();
    for (int i = 0; i < MOST_BLOCKED; i++)
        POST(test.cpu, .kernel = gate->kernel);
    latch_await(&gate->entered, MOST_BLOCKED);

    dagr_buffer *x = make_words("x");
    POST(test.cpu, IOTA(x, 0));
    assert_words(x, 0, 1);

    /* Any beyond the limit need only run in the end. */
    for (int i = 0; i < 10; i++)
        POST(test.cpu, .kernel = gate->kernel);
    open_gate(gate);
    assert_ok(dagr_queue_wait(test.cpu));
    assert_int_equal(latch_count(&gate->entered), MOST_BLOCKED + 10);
}

typedef struct grower {
    uint64_t duration_ns;
    atomic_size_t calls_inside_submit;
} grower;

static int grow(const dagr_chunk *chunk)
{
    grower *self = chunk->user_data;
    if (self->duration_ns > 0) {
        compute_for_ns(self->duration_ns);
        self->calls_inside_submit += inside_submit;
    }
    return 0;
}

static size_t long_calls_inside_submit(size_t tasks)
{
    grower self = {0};
    const dagr_task task = {.kernel = KERNEL(.name = "grower", .cpu = grow, .user_data = &self)};
    warm_up(test.queue, task);
    self.duration_ns = 200000;
    inside_submit = true;
    for (size_t i = 0; i < tasks; i++)
        assert_ok(dagr_submit(test.queue, &task, NULL));
    inside_submit = false;
    assert_ok(dagr_queue_wait(test.queue));
    return self.calls_inside_submit;
}

static void a_tiny_kernel_that_grows_long_goes_back_to_the_workers(void)
{
    fixture_reopen(TEST_THREADS, "1");
    assert_at_most(long_calls_inside_submit(400), 100);
}

static void no_kernel_runs_in_place_when_that_is_turned_off(void)
{
    fixture_reopen(TEST_THREADS, "0");
    assert_int_equal(long_calls_inside_submit(100), 0);
}

static void the_window_narrows_again_after_a_backlog(void)
{
    dagr_queue *queue = QUEUE(.in_order = true);
    struct gate *gate = shut_gate(queue, NULL);
    for (int i = 0; i < 5 * WINDOW; i++)
        POST(queue, NOTHING);
    open_gate(gate);
    assert_ok(dagr_queue_wait(queue));
    assert_stays_within_a_window(queue);
}

static void work_starts_while_its_submitter_keeps_dozing(void)
{
    enum { BURST = 1000, MOST_TASKS = WINDOW - 1 }; /* short of the window, which would run them */
    fixture_reopen(1, NULL);
    atomic_size_t finished = 0;
    dagr_kernel *slow = KERNEL(.name = "slow", .cpu = compute_and_count, .user_data = &finished);
    for (int i = 0; i < BURST; i++)
        POST(test.cpu, .kernel = slow);
    for (int i = BURST; i < MOST_TASKS && finished < BURST; i++) {
        POST(test.cpu, .kernel = slow);
        sleep_ns(MILLISECONDS(1) / 5);
    }
    const size_t finished_unprompted = finished;
    assert_ok(dagr_queue_wait(test.cpu));
    assert_at_most(BURST, finished_unprompted);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, work_starts_and_finishes_with_nobody_waiting),
        TEST(CPU, blocked_and_idle_runtimes_use_no_cpu),
        TEST(CPU, a_host_task_never_runs_inside_submit),
        TEST(CPU, submit_from_a_task_runs_nothing),
        TEST(CPU, submit_from_a_task_does_not_wait_for_room),
        TEST(CPU, submit_stays_within_a_window_of_execution),
        TEST(ALL, the_window_doubles_when_a_mapping_stops_all_work),
        TEST(CPU, blocked_host_tasks_hold_up_neither_kernels_nor_one_another),
        TEST(CPU, a_tiny_kernel_that_grows_long_goes_back_to_the_workers),
        TEST(CPU, no_kernel_runs_in_place_when_that_is_turned_off),
        TEST(CPU, the_window_narrows_again_after_a_backlog),
        TEST(CPU, work_starts_while_its_submitter_keeps_dozing),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
