/* Submit, start and end times. */
#include "support/support.h"

#define NUDGE_LIMIT_NS MILLISECONDS(1)

static uint64_t duration_of(dagr_event *event)
{
    return time_of(event, DAGR_TIME_END) - time_of(event, DAGR_TIME_START);
}

/* Waits for an event that was submitted after began_ns. */
static void assert_times_are_in_order(dagr_event *event, uint64_t began_ns)
{
    assert_at_most(began_ns, time_of(event, DAGR_TIME_SUBMIT));
    assert_at_most(time_of(event, DAGR_TIME_SUBMIT), time_of(event, DAGR_TIME_START));
    const uint64_t end = time_of(event, DAGR_TIME_END);
    assert_at_most(time_of(event, DAGR_TIME_START), end);
    assert_at_most(end, now_ns());
}

static void every_kind_of_task_has_times_on_the_monotonic_clock(void)
{
    dagr_queue *queue = QUEUE(.profiling = true);
    dagr_buffer *x = make_words("x"), *y = make_words("y");
    atomic_size_t calls = 0;
    dagr_event **prefetch = kept_event(), **update_host = kept_event();

    const uint64_t began = now_ns();
    assert_ok(dagr_prefetch(queue, dagr_read(x), prefetch));
    dagr_event *chain[8] = {*prefetch};
    chain[1] = FILL(queue, .to = x);
    chain[2] = SUBMIT(queue, ADD(x, 1));
    chain[3] = COPY(queue, .from = x, .to = y);
    chain[4] = SUBMIT(queue, .kernel = KERNEL(.host = count_call, .user_data = &calls),
                      DAGR_ARGS(dagr_update(y)));
    chain[5] = SUBMIT(queue, NOTHING, .range = DAGR_SHAPE(0), DAGR_AFTER(chain[4]));
    chain[6] = SUBMIT(queue, ADD(y, 1), DAGR_AFTER(chain[5]));
    assert_ok(dagr_update_host(queue, dagr_read(y), update_host));
    chain[7] = *update_host;

    for (size_t i = 0; i < LENGTH(chain); i++) {
        assert_times_are_in_order(chain[i], began);
        if (i > 0)
            assert_ends_before(chain[i - 1], chain[i]);
    }
}

static void the_submit_time_is_known_at_once_and_the_others_are_waited_for(void)
{
    struct gate *gate = shut_gate(test.cpu, NULL);
    const uint64_t before = now_ns();
    dagr_event *task = SUBMIT(test.queue, NOTHING, .profiling = true, DAGR_AFTER(gate->event));
    const uint64_t submitted = now_ns();
    assert_in_range(time_of(task, DAGR_TIME_SUBMIT), before, submitted);
    open_gate_soon(gate);
    assert_at_most(submitted + GRACE_NS, time_of(task, DAGR_TIME_START));
}

static void without_profiling_a_time_is_an_error(void)
{
    dagr_buffer *x = make_words("x");
    dagr_event *untimed[] = {SUBMIT(test.queue, NOTHING), FILL(test.queue, .to = x),
                             submit_barrier(test.queue)};
    for (size_t i = 0; i < LENGTH(untimed); i++)
        for (dagr_time which = DAGR_TIME_SUBMIT; which <= DAGR_TIME_END; which++) {
            uint64_t ns;
            assert_error(dagr_event_time(untimed[i], which, &ns), DAGR_ERROR_NOT_TIMED,
                         "profiling");
        }
}

static void single_tasks_can_be_timed_among_untimed_ones(void)
{
    dagr_buffer *x = make_words("x"), *y = make_words("y");
    const uint64_t began = now_ns();
    dagr_event *fill = FILL(test.queue, .to = x, .profiling = true);
    POST(test.queue, ADD(x, 1));
    dagr_event *kernel = SUBMIT(test.queue, ADD(x, 1), .profiling = true);
    POST(test.cpu, ADD(x, 1));
    dagr_event *copy = COPY(test.queue, .from = x, .to = y, .profiling = true);
    assert_times_are_in_order(fill, began);
    assert_times_are_in_order(copy, began);
    assert_ends_before(fill, kernel);
    assert_ends_before(kernel, copy);
}

static void tasks_that_did_not_succeed_have_times_too(void)
{
    dagr_queue *queue = QUEUE(.profiling = true);
    const uint64_t began = now_ns();
    struct gate *gate = shut_gate(queue, NULL);
    dagr_event *failed = SUBMIT(queue, FAULTY, DAGR_AFTER(gate->event));
    dagr_event *skipped = SUBMIT(queue, NOTHING, DAGR_AFTER(failed));
    dagr_event *cancelled = SUBMIT(queue, NOTHING, DAGR_AFTER(gate->event));
    assert_ok(dagr_event_cancel(cancelled));
    open_gate(gate);
    assert_times_are_in_order(failed, began);
    assert_times_are_in_order(skipped, began);
    assert_times_are_in_order(cancelled, began);
    assert_ends_before(failed, skipped);
    assert_ends_before(gate->event, cancelled);
    assert_int_not_equal(dagr_queue_wait(queue), DAGR_OK);
}

static void assert_a_chain_across_devices_is_in_order(void)
{
    enum { TASKS = 120 };
    dagr_queue *queues[] = {test.queue, make_queue_elsewhere(), test.queue, test.queue, test.cpu};
    dagr_event *chain[TASKS];
    const uint64_t began = now_ns();
    for (size_t i = 0; i < TASKS; i++)
        chain[i] = SUBMIT(queues[i % LENGTH(queues)], NOTHING, .profiling = true,
                          .after = &chain[i > 0 ? i - 1 : 0], .after_count = i > 0);
    for (size_t i = 1; i < TASKS; i++) {
        assert_times_are_in_order(chain[i], began);
        assert_ends_before(chain[i - 1], chain[i]);
    }
}

/* A nudge grows with the time that Dagr's thread is kept off its core, so take the best of many. */
static void times_keep_their_order_across_devices_with_only_small_nudges(void)
{
    uint64_t nudge_ns = UINT64_MAX;
    for (int attempt = 0; attempt < 10 && nudge_ns > NUDGE_LIMIT_NS; attempt++) {
        fixture_reopen(TEST_THREADS, NULL);
        assert_a_chain_across_devices_is_in_order();
        nudge_ns = stats_now().largest_nudge_ns;
    }
    assert_at_most(nudge_ns, NUDGE_LIMIT_NS);
}

/* The least of several runs, since a busy machine only ever adds. */
static uint64_t time_churning(dagr_buffer *out, uint32_t rounds)
{
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < 20; i++) {
        const uint64_t began = now_ns();
        dagr_event *event = SUBMIT(test.queue, CHURN(out, rounds), .profiling = true);
        assert_times_are_in_order(event, began);
        shortest = least(shortest, duration_of(event));
    }
    return shortest;
}

static void a_short_kernel_takes_as_long_after_an_idle_gap(void)
{
    enum { ROUNDS = 5000, SLACK_NS = 100000 };
    dagr_buffer *out = make_words("out");
    const uint64_t before = time_churning(out, ROUNDS);
    sleep_ns(MILLISECONDS(300));
    const uint64_t after = time_churning(out, ROUNDS);
    assert_at_most(ROUNDS / 10, before);
    assert_at_most(ROUNDS / 10, after);
    assert_at_most(after, 4 * before + SLACK_NS);
    assert_at_most(before, 4 * after + SLACK_NS);
}

typedef struct span {
    uint64_t entered_ns[64], left_ns[64];
} span;

static int note_times(const dagr_chunk *chunk)
{
    span *self = chunk->user_data;
    for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++) {
        self->entered_ns[i] = now_ns();
        compute_for_ns(100000);
        self->left_ns[i] = now_ns();
    }
    return 0;
}

static void one_interval_covers_every_chunk_of_a_range(void)
{
    span self;
    dagr_event *event = SUBMIT(test.cpu, .kernel = KERNEL(.cpu = note_times, .user_data = &self),
                               .range = DAGR_SHAPE(LENGTH(self.left_ns)), .profiling = true);
    assert_ok(dagr_event_wait(event));
    for (size_t i = 0; i < LENGTH(self.left_ns); i++) {
        assert_at_most(time_of(event, DAGR_TIME_START), self.entered_ns[i]);
        assert_at_most(self.left_ns[i], time_of(event, DAGR_TIME_END));
    }
}

/* No driver fills with 7-byte elements, so this takes many launches, the last few the longest. */
static void one_interval_covers_every_launch_of_a_fill(void)
{
    enum { ELEMENT = 7, COUNT = 4 << 20, FASTEST_BYTES_PER_NS = 10000 };
    dagr_buffer *x = BUFFER(.element_size = ELEMENT, .shape = DAGR_SHAPE(COUNT));
    const uint64_t began = now_ns();
    dagr_event *fill =
        FILL(test.queue, .to = x, .value = dagr_value("pattern", ELEMENT), .profiling = true);
    dagr_event *next = SUBMIT(test.queue, NOTHING, .profiling = true, DAGR_AFTER(fill));
    assert_times_are_in_order(fill, began);
    assert_ends_before(fill, next);
    const uint64_t bytes_per_ns = test.device.is_gpu ? FASTEST_BYTES_PER_NS : 1000;
    assert_at_most((uint64_t)ELEMENT * COUNT / bytes_per_ns, duration_of(fill));
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, every_kind_of_task_has_times_on_the_monotonic_clock),
        TEST(ALL, the_submit_time_is_known_at_once_and_the_others_are_waited_for),
        TEST(ALL, without_profiling_a_time_is_an_error),
        TEST(ALL, single_tasks_can_be_timed_among_untimed_ones),
        TEST(ALL, tasks_that_did_not_succeed_have_times_too),
        TEST(DEVICES, times_keep_their_order_across_devices_with_only_small_nudges),
        TEST(ALL, a_short_kernel_takes_as_long_after_an_idle_gap),
        TEST(CPU, one_interval_covers_every_chunk_of_a_range),
        TEST(ALL, one_interval_covers_every_launch_of_a_fill),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
