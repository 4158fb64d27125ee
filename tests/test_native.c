/* Native tasks, their streams, and faults on a device. */
#include "support/stream.h"
#include "support/support.h"

enum { STREAMS = 8 };

/* How far a busy machine may set a device's clock from the host's. */
#define CLOCK_SLACK_NS MILLISECONDS(25)

/* Three launches: fills its buffer with 1, stalls, then fills it with 2. */
static int fill_around_a_stall(const dagr_chunk *chunk)
{
    stream_fill(chunk->stream, chunk->arg[0], 1, WORDS);
    stream_stall(chunk->stream, chunk->user_data);
    stream_fill(chunk->stream, chunk->arg[0], 2, WORDS);
    return 0;
}

static dagr_event *submit_stall(struct stall *stall, dagr_buffer *token)
{
    return SUBMIT(test.queue, .kernel = make_staller("staller", stall),
                  DAGR_ARGS(dagr_update(token)));
}

/* A driver may drain the device to load code or find memory, and would then wait for a stall. */
static dagr_buffer *make_resident_words(const char *name)
{
    dagr_buffer *buffer = make_words(name);
    assert_ok(dagr_event_wait(SUBMIT(test.queue, ADD(buffer, 0))));
    return buffer;
}

static void a_native_task_lasts_from_its_first_launch_to_the_end_of_its_last(void)
{
    dagr_buffer *x = make_resident_words("x"), *seen = make_words("seen");
    struct stall *stall = make_stall();
    dagr_event *native =
        SUBMIT(test.queue, .kernel = make_caller("slow", fill_around_a_stall, stall),
               DAGR_ARGS(dagr_overwrite(x)), .profiling = true);
    dagr_event *on_device = SUBMIT(test.queue, ADD(x, 10), .profiling = true);
    dagr_event *on_host = SUBMIT(test.cpu, ACCUMULATE(x, seen));

    await_stall(stall);
    const uint64_t stalled = now_ns();
    assert_error(dagr_event_wait_for(native, 4 * CLOCK_SLACK_NS), DAGR_ERROR_TIMEOUT, NULL);
    assert_int_equal(state_of(native), DAGR_EVENT_RUNNING);
    assert_error(dagr_event_cancel(native), DAGR_ERROR_TOO_LATE, NULL);
    assert_held(on_host);
    const uint64_t resumed = now_ns();
    end_stall(stall);

    assert_words(seen, 12, 0);
    assert_at_most(time_of(native, DAGR_TIME_START), stalled + CLOCK_SLACK_NS);
    assert_at_most(resumed, time_of(native, DAGR_TIME_END) + CLOCK_SLACK_NS);
    assert_ends_before(native, on_device);
}

static void independent_tasks_run_at_once_on_different_streams(void)
{
    struct stall *stalls[4];
    void *streams[LENGTH(stalls)];
    for (size_t i = 0; i < LENGTH(stalls); i++) {
        stalls[i] = make_stall();
        submit_stall(stalls[i], make_token());
    }
    for (size_t i = 0; i < LENGTH(stalls); i++) {
        streams[i] = stream_of(stalls[i]);
        for (size_t j = 0; j < i; j++)
            assert_ptr_not_equal(streams[i], streams[j]);
    }
    for (size_t i = 0; i < LENGTH(stalls); i++)
        end_stall(stalls[i]);
    assert_ok(dagr_queue_wait(test.queue));
}

static void a_dependant_is_issued_without_waiting_for_the_host(void)
{
    struct stall *first = make_stall(), *second = make_stall();
    dagr_buffer *token = make_token();
    submit_stall(first, token);
    dagr_event *dependant = submit_stall(second, token);
    assert_ptr_equal(stream_of(second), stream_of(first));
    end_stall(second);
    assert_error(dagr_event_wait_for(dependant, GRACE_NS), DAGR_ERROR_TIMEOUT, NULL);
    end_stall(first);
    assert_ok(dagr_event_wait(dependant));
}

static void a_task_waits_for_dependencies_on_every_stream(void)
{
    for (size_t slow = 0; slow < 2; slow++) {
        struct stall *stalls[] = {make_stall(), make_stall()};
        dagr_buffer *x = make_resident_words("x");
        dagr_event *left = submit_stall(stalls[0], make_token());
        dagr_event *right = submit_stall(stalls[1], make_token());
        dagr_event *join = SUBMIT(test.queue, ADD(x, 1), DAGR_AFTER(left, right));
        end_stall(stalls[1 - slow]);
        assert_error(dagr_event_wait_for(join, GRACE_NS), DAGR_ERROR_TIMEOUT, NULL);
        end_stall(stalls[slow]);
        assert_words(x, 1, 0);
    }
}

static void copies_go_on_while_a_kernel_runs(void)
{
    dagr_buffer *there = make_resident_words("there"), *here = make_resident_words("here");
    POST(test.cpu, ADD(here, 1));
    assert_ok(dagr_queue_wait(test.cpu));
    struct stall *stall = make_stall();
    submit_stall(stall, make_token());
    await_stall(stall);

    dagr_queue *copies = QUEUE(.name = "copies");
    assert_ok(dagr_prefetch(copies, dagr_read(here), NULL));
    assert_ok(dagr_update_host(copies, dagr_read(there), NULL));
    const dagr_status status = dagr_queue_wait_for(copies, MILLISECONDS(10000));
    end_stall(stall);
    assert_ok(status);
    assert_int_equal(stats_now().bytes_uploaded, WORDS_BYTES);
    assert_int_equal(stats_now().bytes_downloaded, 2 * WORDS_BYTES);
}

static int fill_half(const dagr_chunk *chunk)
{
    stream_fill(chunk->stream, chunk->arg[1], *(const uint32_t *)chunk->arg[0], WORDS / 2);
    return 0;
}

static void a_native_task_gets_its_values_and_its_buffers_on_the_device(void)
{
    uint32_t *words = counting_words(0);
    dagr_buffer *x = wrap_words("x", words);
    POST(test.queue, .kernel = make_caller("fill_half", fill_half, NULL),
         DAGR_ARGS(WORD(77), dagr_update(x)));
    assert_ok(dagr_buffer_destroy(x));
    assert_sequence(words, WORDS / 2, 77, 0);
    assert_sequence(words + WORDS / 2, WORDS / 2, WORDS / 2, 1);
}

static atomic_size_t states_created, states_destroyed;

static void *create_state(void *stream)
{
    void **state = allocate(sizeof *state);
    *state = stream;
    states_created++;
    return state;
}

static void destroy_state(void *state)
{
    assert_non_null(*(void **)state);
    states_destroyed++;
}

static void *refuse_to_create(void *stream)
{
    (void)stream;
    return NULL;
}

static const dagr_state_type handle_type = {create_state, destroy_state};
static const dagr_state_type twin_type = {create_state, destroy_state};
static const dagr_state_type failing_type = {refuse_to_create, NULL};

static int use_stream_state(const dagr_chunk *chunk)
{
    void **handle = dagr_stream_state(chunk, &handle_type);
    if (!handle || *handle != chunk->stream)
        return dagr_fail(chunk, "not this stream's state");
    EXPECT(dagr_stream_state(chunk, &handle_type) == handle);
    EXPECT(dagr_stream_state(chunk, &twin_type) != handle);
    EXPECT(dagr_stream_state(chunk, &failing_type) == NULL);
    return 0;
}

static void state_is_made_once_for_each_stream_and_type_and_destroyed_with_the_runtime(void)
{
    states_created = states_destroyed = 0;
    dagr_kernel *kernel = make_caller("stateful", use_stream_state, NULL);
    for (int i = 0; i < 100; i++)
        POST(test.queue, .kernel = kernel);
    assert_ok(dagr_queue_wait(test.queue));
    assert_in_range(states_created, 2, 2 * STREAMS);
    assert_int_equal(states_destroyed, 0);
    assert_ok(destroy_runtime());
    assert_int_equal(states_destroyed, states_created);
}

static int expect_no_stream_state(const dagr_chunk *chunk)
{
    return dagr_stream_state(chunk, &handle_type) != NULL;
}

static void only_native_tasks_have_stream_state(void)
{
    POST(test.cpu, .kernel = KERNEL(.cpu = expect_no_stream_state));
    POST(QUEUE(.device = "opencl"), .kernel = KERNEL(.host = expect_no_stream_state));
    assert_ok(destroy_runtime());
}

static int expect_to_be_alone(const dagr_chunk *chunk)
{
    atomic_bool *busy = chunk->user_data;
    const bool shared = atomic_exchange(busy, true);
    compute_for_ns(50000);
    *busy = false;
    return shared;
}

static void submit_natives(size_t index, void *kernel)
{
    dagr_queue *queue = QUEUE(.in_order = index % 2);
    for (int i = 0; i < 50; i++)
        POST(queue, .kernel = kernel);
    assert_ok(dagr_queue_wait(queue));
}

static void native_functions_are_called_one_at_a_time(void)
{
    atomic_bool busy = false;
    run_threads(4, submit_natives, make_caller("loner", expect_to_be_alone, &busy));
}

/* Submits a task named "culprit", and makes it kill the device's context. */
static dagr_event *cause_a_fault(dagr_buffer *token)
{
    if (test.device.backend == DAGR_BACKEND_CUDA)
        return SUBMIT(test.queue, DAGR_ARGS(dagr_update(token)),
                      .kernel = KERNEL(.name = "culprit", .cuda_source = CUDA_PRELUDE
                                                          "KERNEL culprit() { asm(\"trap;\"); }"));
    struct stall *stall = make_stall();
    dagr_event *event =
        SUBMIT(test.queue, .kernel = make_staller("culprit", stall), DAGR_ARGS(dagr_update(token)));
    await_stall(stall);
    sleep_ns(GRACE_NS); /* lets Dagr put its own marker behind the stall */
    fail_stall(stall);
    return event;
}

#define assert_lost(call, message_part) assert_error(call, DAGR_ERROR_DEVICE_LOST, message_part)

static void lose_the_device(void)
{
    fixture_open(TEST_THREADS);
    dagr_buffer *only_there = make_resident_words("only there");
    dagr_buffer *also_here = make_resident_words("also here"), *token = make_token();
    assert_words(also_here, 0, 0);
    dagr_queue *with_cpu = make_queue_over(test.device_id, "cpu");
    struct gate *gate = shut_gate(test.cpu, NULL);
    dagr_event *pending = SUBMIT(test.queue, NOTHING, DAGR_AFTER(gate->event));

    assert_lost(dagr_event_wait(cause_a_fault(token)), "culprit");
    open_gate(gate);
    assert_lost(dagr_event_wait(pending), "culprit");
    assert_lost(dagr_queue_wait(test.queue), "culprit");
    assert_lost(TRY(test.queue, NOTHING), test.device_id);
    assert_lost(status_of_reading(only_there), "culprit");

    dagr_queue *elsewhere = make_queue_elsewhere();
    POST(elsewhere, ADD(also_here, 1));
    POST(test.cpu, ADD(also_here, 1));
    assert_words(also_here, 2, 0);
    POST(elsewhere, IOTA(only_there, 4));
    assert_words(only_there, 4, 1);
    POST(with_cpu, ADD(only_there, 1));
    assert_words(only_there, 5, 1);
    fixture_close();
}

static void a_fault_fails_the_devices_work_and_data_while_other_devices_go_on(void)
{
    RUN_CHILD(lose_the_device); /* a driver may print about the fault */
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(DEVICES, a_native_task_lasts_from_its_first_launch_to_the_end_of_its_last),
        TEST(DEVICES, independent_tasks_run_at_once_on_different_streams),
        TEST(DEVICES, a_dependant_is_issued_without_waiting_for_the_host),
        TEST(DEVICES, a_task_waits_for_dependencies_on_every_stream),
        TEST(DEVICES, copies_go_on_while_a_kernel_runs),
        TEST(DEVICES, a_native_task_gets_its_values_and_its_buffers_on_the_device),
        TEST(DEVICES, state_is_made_once_for_each_stream_and_type_and_destroyed_with_the_runtime),
        TEST(CPU, only_native_tasks_have_stream_state),
        TEST(DEVICES, native_functions_are_called_one_at_a_time),
        CHILD(lose_the_device),
        TEST(DEVICES, a_fault_fails_the_devices_work_and_data_while_other_devices_go_on),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
