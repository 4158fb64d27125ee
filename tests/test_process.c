/* Exit and fork. Each part that ends a process runs in one of its own. */
#include "support/support.h"

#include <sys/wait.h>
#include <unistd.h>

static int compute_forever(const dagr_chunk *chunk)
{
    count_call(chunk);
    compute_for_ns(MILLISECONDS(1000000));
    return 0;
}

static void exit_while_kernels_run(void)
{
    static atomic_size_t started;
    fixture_open(TEST_THREADS);
    dagr_kernel *endless = KERNEL(.name = "endless", .cpu = compute_forever, .user_data = &started);
    for (int i = 0; i < 100; i++)
        POST(test.cpu, .kernel = endless, .range = DAGR_SHAPE(i + 1));
    while (started == 0)
        sleep_ns(MILLISECONDS(1));
}

static void exit_does_not_wait_for_running_kernels(void)
{
    assert_child_is_silent(exit_while_kernels_run);
}

static void exit_with_a_gate_shut(void)
{
    fixture_open(TEST_THREADS);
    dagr_buffer *x = wrap_words("x", counting_words(0));
    struct gate *gate = shut_gate(test.queue, x);
    POST(test.queue, ADD(x, 1));
    latch_await(&gate->entered, 1);
}

static void exit_does_not_wait_for_a_blocked_host_task(void)
{
    assert_child_is_silent(exit_with_a_gate_shut);
}

static void exit_in_the_midst_of_work(void)
{
    fixture_open(TEST_THREADS);
    dagr_buffer *x = wrap_words("x", counting_words(0)), *y = make_words("y");
    dagr_event *early = NULL;
    for (int i = 0; i < 1000; i++) {
        POST(test.queue, CHURN(x, 20000));
        POST(test.queue, ACCUMULATE(x, y));
        dagr_event *event = SUBMIT(test.cpu, ADD(y, 1));
        early = i == 5 ? event : early;
    }
    assert_ok(dagr_event_wait(early));
}

static void exit_is_clean_while_kernels_and_copies_are_being_issued(void)
{
    assert_child_is_silent(exit_in_the_midst_of_work);
}

static int exit_from_task(const dagr_chunk *chunk)
{
    (void)chunk;
    exit(EXIT_SUCCESS);
}

static void exit_inside_a_host_task(void)
{
    fixture_open(TEST_THREADS);
    POST(test.queue, .kernel = KERNEL(.host = exit_from_task),
         DAGR_AFTER(SUBMIT(test.queue, NOTHING)));
    fail_at(HERE, "the wait gave %s", dagr_status_name(dagr_queue_wait(test.queue)));
}

static void a_host_task_may_call_exit(void)
{
    assert_child_is_silent(exit_inside_a_host_task);
}

static struct {
    uint32_t *words;
    dagr_buffer *on_device, *on_host;
} leftovers;

static void leave_buffers_behind(void)
{
    fixture_open(TEST_THREADS);
    leftovers.words = counting_words(0);
    leftovers.on_device = wrap_words("on device", leftovers.words);
    leftovers.on_host = make_words("on host");
    POST(test.queue, ADD(leftovers.on_device, 1));
    assert_ok(dagr_queue_wait(test.queue));
}

static void write_back_leftovers(void)
{
    assert_ok(dagr_buffer_destroy(leftovers.on_device));
    assert_sequence(leftovers.words, WORDS, 1, 1);
}

static void use_the_cpu_and_close(void)
{
    POST(test.cpu, IOTA(leftovers.on_host, 3));
    assert_words(leftovers.on_host, 3, 1);
    assert_ok(dagr_buffer_destroy(leftovers.on_host));
    fixture_close();
}

static void find_the_device_gone(void)
{
    assert_error(TRY(test.queue, NOTHING), DAGR_ERROR_DEVICE_LOST, "exiting");
    assert_error(dagr_buffer_destroy(leftovers.on_device), DAGR_ERROR_DEVICE_LOST, "on device");
    assert_sequence(leftovers.words, WORDS, 0, 1);
}

static void clean_up_in_early_handlers(void)
{
    atexit(use_the_cpu_and_close);
    atexit(strcmp(test.device_id, "cpu") == 0 ? write_back_leftovers : find_the_device_gone);
    leave_buffers_behind();
}

static void a_handler_registered_before_the_runtime_destroys_buffers_safely(void)
{
    assert_child_is_silent(clean_up_in_early_handlers);
}

static void clean_up_in_late_handlers(void)
{
    leave_buffers_behind();
    atexit(use_the_cpu_and_close);
    atexit(write_back_leftovers);
}

static void a_handler_registered_after_the_device_was_used_gets_its_data_back(void)
{
    assert_child_is_silent(clean_up_in_late_handlers);
}

static void fail_unheard(void)
{
    fixture_open(TEST_THREADS);
    dagr_buffer *token = make_token();
    POST(test.queue, FAULTY, DAGR_ARGS(dagr_update(token)));
    assert_ok(status_of_reading(token));
}

static void a_failure_that_no_call_is_left_to_return_is_printed_at_exit(void)
{
    const char *output = RUN_CHILD(fail_unheard);
    assert_contains(output, "faulty");
    assert_contains(output, "out of cheese");
}

static void exit_with_a_failure_heard(void)
{
    fail_unheard();
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_FAILED, "faulty");
}

static void hear_the_failure(void)
{
    assert_error(destroy_runtime(), DAGR_ERROR_FAILED, "faulty");
}

static void hear_a_failure_in_an_early_handler(void)
{
    atexit(hear_the_failure);
    fail_unheard();
}

static void a_failure_that_a_call_returns_is_not_printed(void)
{
    assert_child_is_silent(exit_with_a_failure_heard);
    assert_child_is_silent(hear_a_failure_in_an_early_handler);
}

#define assert_forked(call) assert_error(call, DAGR_ERROR_FORKED, NULL)

static void expect_inherited_handles_to_fail(dagr_buffer *x, dagr_event *event,
                                             dagr_mapping *mapping)
{
    dagr_mapping second;
    dagr_event_state state;
    assert_forked(TRY(test.queue, NOTHING));
    assert_forked(dagr_fill(test.queue, &(dagr_fill_desc){.to = x}, NULL));
    assert_forked(dagr_barrier(test.queue, NULL));
    assert_forked(dagr_queue_wait(test.queue));
    assert_forked(dagr_event_wait(event));
    assert_forked(dagr_event_status(event, &state));
    assert_forked(dagr_event_cancel(event));
    assert_forked(dagr_map(dagr_read(x), &second));
    assert_forked(dagr_unmap(mapping));
    assert_forked(dagr_queue_create(test.runtime, NULL, &(dagr_queue *){NULL}));
    assert_forked(dagr_buffer_create(test.runtime, NULL, &(dagr_buffer *){NULL}));
    assert_forked(dagr_buffer_release(x, NULL, NULL));
    assert_forked(dagr_buffer_destroy(x));
    assert_forked(dagr_kernel_destroy(kernels.add));
    assert_forked(dagr_queue_destroy(test.queue));
    assert_forked(dagr_runtime_destroy(test.runtime));
    dagr_event_release(event);
}

static void use_a_new_cpu_runtime(uint32_t *inherited_words)
{
    test.device_id = "cpu";
    fixture_open(2);
    dagr_buffer *x = wrap_words("x", inherited_words);
    struct gate *gate = shut_gate(test.cpu, x);
    POST(test.cpu, IOTA(x, 8));
    open_gate(gate);
    assert_words(x, 8, 1);
    fixture_close();
}

static void fork_with_work_pending(void)
{
    fixture_open(TEST_THREADS);
    uint32_t *words = counting_words(0);
    dagr_buffer *x = wrap_words("x", words);
    assert_ok(dagr_event_wait(SUBMIT(test.queue, ADD(x, 1))));
    struct gate *gate = shut_gate(test.queue, x);
    dagr_event *pending = SUBMIT(test.queue, ADD(x, 1));
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(make_words("y")), &mapping));
    latch_await(&gate->entered, 1);

    /* LeakSanitizer's exit handler would look for the parent's threads, and so may a driver's. */
    const bool run_handlers = !SANITIZED && test.device.backend == DAGR_BACKEND_CPU;
    const pid_t child = fork();
    if (child == 0) {
        restart_watchdog();
        expect_inherited_handles_to_fail(x, pending, &mapping);
        if (!UNDER_TSAN) /* which cannot start threads after a fork */
            use_a_new_cpu_runtime(words);
        (run_handlers ? exit : _exit)(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);

    assert_ok(dagr_unmap(&mapping));
    open_gate(gate);
    assert_words(x, 2, 1);
    fixture_close();
}

static void a_forked_child_gets_errors_from_old_handles_and_can_start_afresh(void)
{
    assert_child_is_silent(fork_with_work_pending);
}

/* With no cache and a kernel for each shape, PoCL is compiling on its own threads at the exit. */
static void exit_during_first_launches(void)
{
    setenv("POCL_KERNEL_CACHE", "0", 1);
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "1", 1);
    fixture_open(TEST_THREADS);
    dagr_buffer *x = make_words("x");
    for (size_t items = 1; items <= 4; items++)
        POST(test.queue, .kernel = kernels.add, .range = DAGR_SHAPE(items),
             DAGR_ARGS(WORD(1), dagr_update(x)));
    sleep_ns(MILLISECONDS(5));
}

static void exit_is_clean_while_the_driver_compiles(void)
{
    assert_child_is_silent(exit_during_first_launches);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        CHILD(exit_while_kernels_run),
        TEST(CPU, exit_does_not_wait_for_running_kernels),
        CHILD(exit_with_a_gate_shut),
        TEST(ALL, exit_does_not_wait_for_a_blocked_host_task),
        CHILD(exit_in_the_midst_of_work),
        TEST(ALL, exit_is_clean_while_kernels_and_copies_are_being_issued),
        CHILD(exit_inside_a_host_task),
        TEST(ALL, a_host_task_may_call_exit),
        CHILD(clean_up_in_early_handlers),
        TEST(ALL, a_handler_registered_before_the_runtime_destroys_buffers_safely),
        CHILD(clean_up_in_late_handlers),
        TEST(ALL, a_handler_registered_after_the_device_was_used_gets_its_data_back),
        CHILD(fail_unheard),
        TEST(ALL, a_failure_that_no_call_is_left_to_return_is_printed_at_exit),
        CHILD(exit_with_a_failure_heard),
        CHILD(hear_a_failure_in_an_early_handler),
        TEST(CPU, a_failure_that_a_call_returns_is_not_printed),
        CHILD(fork_with_work_pending),
        TEST(ALL, a_forked_child_gets_errors_from_old_handles_and_can_start_afresh),
        CHILD(exit_during_first_launches),
        TEST(OPENCL, exit_is_clean_while_the_driver_compiles),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
