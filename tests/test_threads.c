/* How many threads run kernels, and many threads calling Dagr at once. */
#include "support/support.h"

#include <sched.h>

enum { CALLERS = 8 };

static const size_t thread_counts[] = {1, 2, 5};

typedef struct census {
    atomic_size_t running;
    atomic_bool worker_busy[8];
} census;

static int take_census(const dagr_chunk *chunk)
{
    census *self = chunk->user_data;
    const size_t threads = dagr_runtime_threads(test.runtime);
    if (chunk->worker < 0 || (size_t)chunk->worker >= threads)
        return dagr_fail(chunk, "worker %d of %zu", chunk->worker, threads);
    if (atomic_exchange(&self->worker_busy[chunk->worker], true))
        return dagr_fail(chunk, "worker %d is running twice", chunk->worker);
    const size_t running = ++self->running;
    if (*(const bool *)chunk->arg[0])
        sched_yield(); /* lets others overlap even where there are few cores */
    self->running--;
    self->worker_busy[chunk->worker] = false;
    return running > threads ? dagr_fail(chunk, "%zu kernels at once", running) : 0;
}

static void submit_and_wait_for_census(size_t index, void *kernel)
{
    dagr_queue *queue = QUEUE(.device = "cpu");
    for (int i = 0; i < 600; i++) {
        const bool yields = i > 500;
        const dagr_shape range = yields && index % 2 ? DAGR_SHAPE(64) : (dagr_shape){0};
        POST(queue, .kernel = kernel, .range = range, DAGR_ARGS(DAGR_VALUE(yields)));
        if (i % 50 == 0)
            assert_ok(dagr_queue_wait(queue));
    }
    assert_ok(dagr_queue_wait(queue));
}

static void the_thread_count_bounds_kernels_and_worker_indices_with_callers_joining_in(void)
{
    for (size_t i = 0; i < LENGTH(thread_counts); i++) {
        fixture_reopen(thread_counts[i], NULL);
        assert_int_equal(dagr_runtime_threads(test.runtime), thread_counts[i]);
        run_threads(
            CALLERS, submit_and_wait_for_census,
            KERNEL(.name = "census", .cpu = take_census, .user_data = allocate(sizeof(census))));
    }
}

/* Returns only once every thread is inside it. */
static int meet(const dagr_chunk *chunk)
{
    count_call(chunk);
    while (*(atomic_size_t *)chunk->user_data < dagr_runtime_threads(test.runtime))
        sched_yield();
    return 0;
}

static void assert_all_threads_meet(size_t tasks, dagr_shape range)
{
    atomic_size_t *arrived = allocate(sizeof *arrived);
    dagr_kernel *kernel = KERNEL(.name = "meet", .cpu = meet, .user_data = arrived);
    sleep_ns(GRACE_NS); /* so that the workers have to be woken */
    for (size_t i = 0; i < tasks; i++)
        POST(test.cpu, .kernel = kernel, .range = range);
    while (*arrived < dagr_runtime_threads(test.runtime))
        sched_yield();
    assert_ok(dagr_queue_wait(test.cpu));
}

static void every_thread_is_used_with_nobody_waiting(void)
{
    for (size_t i = 0; i < LENGTH(thread_counts); i++) {
        fixture_reopen(thread_counts[i], NULL);
        assert_all_threads_meet(thread_counts[i], (dagr_shape){0});
        assert_all_threads_meet(1, DAGR_SHAPE(100000));
    }
}

enum { RING = 4, LAPS = 200 };

static int increment_each(const dagr_chunk *chunk)
{
    for (size_t i = 0; i < chunk->arg_count; i++)
        ++*(uint32_t *)chunk->arg[i];
    return 0;
}

typedef struct ring {
    dagr_kernel *increment_both;
    dagr_queue *queues[3];
    dagr_buffer *buffers[RING];
} ring;

/* Even and odd threads name each pair in opposite orders, which invites a cycle. */
static void update_pairs(size_t index, void *data)
{
    const ring *self = data;
    for (size_t i = 0; i < LAPS * RING; i++) {
        dagr_buffer *pair[] = {self->buffers[i % RING], self->buffers[(i + 1) % RING]};
        dagr_queue *queue = self->queues[(index + i / 16) % LENGTH(self->queues)];
        POST(queue, .kernel = self->increment_both,
             DAGR_ARGS(dagr_update(pair[index % 2]), dagr_update(pair[1 - index % 2])));
        if (i % 97 == index)
            assert_ok(dagr_barrier(queue, NULL));
        if (i % 199 == index)
            assert_ok(dagr_queue_wait(queue));
    }
}

static void threads_that_share_queues_and_buffers_lose_no_update(void)
{
    ring self = {
        .increment_both = KERNEL(.name = "increment_both", .cpu = increment_each,
                                 DEVICE_CODE("KERNEL increment_both(GLOBAL u32 *a, GLOBAL u32 *b)"
                                             "{ ++*a; ++*b; }")),
        .queues = {test.queue, QUEUE(.in_order = true, .profiling = true), test.cpu},
    };
    for (size_t i = 0; i < RING; i++)
        self.buffers[i] = make_words("ring");
    run_threads(CALLERS, update_pairs, &self);
    for (size_t i = 0; i < RING; i++)
        assert_int_equal(first_word(self.buffers[i]), 2 * LAPS * CALLERS);
}

enum { QUICK_TASKS = SANITIZED ? 2000 : 50000 };

static void update_after_a_device(size_t index, void *increment)
{
    (void)index;
    dagr_queue *queue = QUEUE(.device = "cpu");
    dagr_buffer *words = make_words("words");
    assert_ok(dagr_prefetch(test.queue, dagr_read(words), NULL));
    assert_ok(dagr_queue_wait(test.queue));
    for (int i = 0; i < QUICK_TASKS; i++)
        POST(queue, .kernel = increment, DAGR_ARGS(dagr_update(words)));
    assert_int_equal(first_word(words), QUICK_TASKS);
}

/* Each submit needs both the lock on memory and the one seat, which another queue used last. */
static void threads_run_kernels_in_place_on_data_that_has_been_on_a_device(void)
{
    fixture_reopen(1, "1");
    run_threads(3, update_after_a_device, KERNEL(.name = "increment", .cpu = increment_each));
}

static void create_use_and_destroy(size_t index, void *source)
{
    for (int round = 0; round < 25; round++) {
        uint32_t words[WORDS] = {0};
        dagr_queue *queue = QUEUE(.in_order = index % 2);
        dagr_buffer *sum = wrap_words("sum", words);
        POST(queue, ACCUMULATE(source, sum));
        assert_ok(dagr_queue_destroy(queue));
        assert_ok(dagr_buffer_destroy(sum));
        assert_sequence(words, WORDS, 9, 1);
    }
}

static void threads_create_and_destroy_objects_at_once(void)
{
    run_threads(CALLERS, create_use_and_destroy, wrap_words("source", counting_words(9)));
}

static void wait_or_open(size_t index, void *data)
{
    struct gate *gate = data;
    if (index == 0) {
        sleep_ns(GRACE_NS);
        open_gate(gate);
        return;
    }
    assert_ok(index % 2 ? dagr_event_wait(gate->event) : dagr_queue_wait(test.queue));
    assert_int_equal(state_of(gate->event), DAGR_EVENT_DONE);
}

static void every_thread_that_waits_for_one_task_is_woken(void)
{
    run_threads(CALLERS, wait_or_open, shut_gate(test.queue, NULL));
}

static void run_own_runtime(size_t index, void *data)
{
    (void)data;
    atomic_size_t calls = 0;
    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_kernel *kernel;
    const dagr_kernel_desc counter = {.cpu = count_call,
                                      .cuda_native = count_call,
                                      .opencl_native = count_call,
                                      .user_data = &calls};
    assert_ok(dagr_runtime_create(&(dagr_runtime_desc){.threads = 1 + index}, &runtime));
    assert_ok(dagr_queue_create(runtime, &(dagr_queue_desc){.device = test.device_id}, &queue));
    assert_ok(dagr_kernel_create(runtime, &counter, &kernel));
    for (int i = 0; i < 100; i++)
        POST(queue, .kernel = kernel);
    assert_ok(dagr_runtime_destroy(runtime));
    assert_int_equal(calls, 100);
}

static void runtimes_live_side_by_side(void)
{
    run_threads(3, run_own_runtime, NULL);
    assert_ok(dagr_event_wait(SUBMIT(test.queue, NOTHING)));
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, the_thread_count_bounds_kernels_and_worker_indices_with_callers_joining_in),
        TEST(CPU, every_thread_is_used_with_nobody_waiting),
        TEST(ALL, threads_that_share_queues_and_buffers_lose_no_update),
        TEST(DEVICES, threads_run_kernels_in_place_on_data_that_has_been_on_a_device),
        TEST(ALL, threads_create_and_destroy_objects_at_once),
        TEST(ALL, every_thread_that_waits_for_one_task_is_woken),
        TEST(ALL, runtimes_live_side_by_side),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
