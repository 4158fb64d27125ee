/* Queues over several devices, and where they put each task. */
#include "support/support.h"

/* More tasks than Dagr takes to try each device. */
enum { LESSONS = 100 };

static void a_queue_over_all_devices_gives_the_serial_result(void)
{
    const dagr_shape shape = DAGR_SHAPE(40, 30);
    grid *x = make_grid(shape, 1);
    dagr_queue *const queues[] = {QUEUE(.device = "all"),
                                  QUEUE(.device = " ALL ", .in_order = true)};
    dice random = seeded_dice(1);
    for (size_t i = 0; i < 300; i++) {
        const dagr_box box = random_box(&random, random_shape(&random, DAGR_SHAPE(9, 9)), shape);
        update_box(x, queues[i % 2], &box);
        if (i % 20 == 0)
            assert_ok(dagr_queue_wait(queues[0]));
    }
    assert_written_back(x);
}

static void an_in_order_queue_keeps_its_order_from_device_to_device(void)
{
    atomic_size_t calls = 0;
    dagr_queue *queue = QUEUE(.device = "cpu+opencl", .in_order = true, .profiling = true);
    dagr_kernel *const only_on[] = {KERNEL(.cpu = count_call, .user_data = &calls),
                                    KERNEL(.opencl_native = count_call, .user_data = &calls)};
    struct gate *gate = shut_gate(queue, NULL);
    dagr_event *events[12];
    for (size_t i = 0; i < LENGTH(events); i++)
        events[i] = i % 5 == 4 ? submit_barrier(queue) : SUBMIT(queue, .kernel = only_on[i % 2]);
    assert_held(events[1]);
    open_gate(gate);
    for (size_t i = 1; i < LENGTH(events); i++)
        assert_ends_before(events[i - 1], events[i]);
    assert_int_equal(calls, 10);
}

static void a_device_that_lacks_the_kernel_is_passed_over(void)
{
    atomic_size_t calls = 0;
    dagr_kernel *const kinds[] = {
        KERNEL(.cpu = count_call, .user_data = &calls),
        KERNEL(.cuda_native = count_call, .opencl_native = count_call, .user_data = &calls)};
    dagr_queue *const queues[] = {make_queue_over("cpu", test.device_id),
                                  make_queue_over(test.device_id, "cpu")};
    for (size_t q = 0; q < LENGTH(queues); q++) {
        assert_ok(dagr_kernel_build(kinds[q], queues[q]));
        assert_ok(dagr_kernel_build(kinds[1 - q], queues[q]));
        for (size_t i = 0; i < LESSONS; i++)
            assert_ok(dagr_event_wait(SUBMIT(queues[q], .kernel = kinds[i % 2])));
    }
    assert_int_equal(calls, 2 * LESSONS);
    assert_error(TRY(make_queue_over(test.device_id, device_elsewhere()),
                     .kernel = KERNEL(.name = "homebody", .cpu = count_call)),
                 DAGR_ERROR_UNSUPPORTED, "homebody");
}

static void a_device_that_lacks_the_memory_is_passed_over(void)
{
    set_budget(WORDS_BYTES - 1);
    dagr_buffer *x = wrap_words("x", counting_words(0));
    dagr_queue *with_cpu = make_queue_over(test.device_id, "cpu");
    dagr_queue *with_other = make_queue_over(test.device_id, device_elsewhere());
    for (size_t i = 0; i < LESSONS; i++)
        assert_ok(dagr_event_wait(SUBMIT(with_cpu, ADD(x, 1))));
    assert_words_moved(with_cpu, 0, 0);
    for (size_t i = 0; i < LESSONS; i++)
        assert_ok(dagr_event_wait(SUBMIT(with_other, ADD(x, 1))));
    assert_words_moved(with_other, WORDS, 0);

    assert_ok(dagr_device_set_budget(test.runtime, device_elsewhere(), WORDS_BYTES - 1));
    assert_error(TRY(with_other, ADD(x, 1)), DAGR_ERROR_LIMIT, "1024");
    assert_words(x, 2 * LESSONS, 1);
}

static void a_quick_task_goes_to_its_data(void)
{
    enum { BUFFERS = 8 };
    const size_t bytes = MIB(32);
    if (test.device.is_gpu)
        skip_because("this needs two devices that are alike");
    dagr_queue *const homes[] = {test.queue, make_queue_elsewhere()};
    dagr_queue *pair = make_queue_over(test.device_id, device_elsewhere());
    for (size_t i = 0; i < LESSONS; i++)
        assert_ok(dagr_event_wait(SUBMIT(pair, ADD(make_words("practice"), 1))));

    for (size_t i = 0; i < BUFFERS; i++) {
        dagr_buffer *x = BUFFER(.shape = DAGR_SHAPE(bytes));
        assert_ok(dagr_event_wait(FILL(homes[i % 2], .to = x)));
        assert_ok(dagr_event_wait(SUBMIT(pair, ADD(x, 1))));
        assert_ok(dagr_buffer_destroy(x));
    }
    /* Keeping to either device would move half of them. */
    assert_at_most(stats_now().bytes_uploaded, BUFFERS / 4 * bytes);
}

#define SPIN                                                                                       \
    "KERNEL spin(u32 cpu_ms, u32 rounds)\n"                                                        \
    "{\n"                                                                                          \
    "    volatile u32 state = 1;\n"                                                                \
    "    for (u32 round = 0; round < rounds; round++)\n"                                           \
    "        state = state * 2654435761u + 1;\n"                                                   \
    "}\n"

static int spin_and_count(const dagr_chunk *chunk)
{
    compute_for_ns(MILLISECONDS(word_arg(chunk, 0)));
    return count_call(chunk);
}

/* Of LESSONS tasks, after as many again to learn from. */
static size_t tasks_sent_to_the_cpu(dagr_queue *queue, uint32_t cpu_ms, uint32_t device_rounds)
{
    atomic_size_t calls = 0;
    dagr_kernel *kernel =
        KERNEL(.name = "spin", .cpu = spin_and_count, DEVICE_CODE(SPIN), .user_data = &calls);
    for (size_t i = 0; i < (size_t)2 * LESSONS; i++) {
        if (i == LESSONS)
            calls = 0;
        POST(queue, .kernel = kernel, DAGR_ARGS(WORD(cpu_ms), WORD(device_rounds)));
        assert_ok(dagr_queue_wait(queue));
    }
    return calls;
}

static void each_kernel_goes_where_it_has_been_much_quicker(void)
{
    dagr_queue *const queues[] = {make_queue_over("cpu", device_elsewhere()),
                                  make_queue_over(device_elsewhere(), "cpu")};
    for (size_t q = 0; q < LENGTH(queues); q++) {
        assert_at_most(tasks_sent_to_the_cpu(queues[q], 50, 0), LESSONS / 10);
        assert_at_most(LESSONS - LESSONS / 10,
                       tasks_sent_to_the_cpu(queues[q], 0, 25 * SLOW_ROUNDS));
    }
}

static const char *first_device_of(const char *device_string)
{
    dagr_device_info found, of_queue;
    assert_ok(dagr_device_find(device_string, &found));
    assert_ok(dagr_queue_device(QUEUE(.device = device_string), &of_queue));
    assert_string_equal(of_queue.id, found.id);
    return found.id;
}

static void other_calls_take_the_first_device_of_the_first_entry_that_exists_in_full(void)
{
    assert_string_equal(first_device_of("opencl:1+cpu"), "opencl:1");
    assert_string_equal(first_device_of(" CPU + OpenCL "), "cpu");
    assert_string_equal(first_device_of("cpu+opencl:99,opencl:1+opencl:0"), "opencl:1");
    assert_string_equal(first_device_of("cuda:99,all"), "cpu");
}

static int count_if_native(const dagr_chunk *chunk)
{
    return chunk->stream ? count_call(chunk) : 0;
}

/* Gives how many of the tasks ran on a device other than the CPU. */
static size_t run_on_group(dagr_queue *queue, dagr_arg arg, size_t tasks)
{
    atomic_size_t *on_device = allocate(sizeof *on_device);
    dagr_kernel *kernel = KERNEL(.cpu = count_if_native, .cuda_native = count_if_native,
                                 .opencl_native = count_if_native, .user_data = on_device);
    for (size_t i = 0; i < tasks; i++) {
        POST(queue, .kernel = kernel, DAGR_ARGS(arg));
        assert_ok(dagr_queue_wait(queue));
    }
    return *on_device;
}

static void a_task_with_a_raw_pointer_goes_where_that_can_be_reached(void)
{
    enum { TASKS = 200 };
    dagr_queue *queue = make_queue_over("cpu", test.device_id);
    char *on_device = allocate_raw(DAGR_MEMORY_DEVICE, WORDS_BYTES);
    assert_int_equal(run_on_group(queue, dagr_pointer(on_device + 8), TASKS), TASKS);
    assert_int_equal(run_on_group(queue, dagr_pointer(allocate(8)), TASKS), 0);
}

static void a_kernel_never_measured_goes_to_a_gpu(void)
{
    dagr_queue *queue = make_queue_over("cpu", test.device_id);
    assert_int_equal(run_on_group(queue, dagr_update(make_words("x")), 10), 10);
}

static void a_chain_of_boxed_tasks_stays_with_its_data(void)
{
    enum { TASKS = 200, MOST_MOVES = 8 };
    dagr_queue *queue = make_queue_over(test.device_id, device_elsewhere());
    dagr_buffer *x = BUFFER(.element_size = sizeof(uint32_t), .shape = DAGR_SHAPE(2 * MIB(1)));
    struct gate *gate = shut_gate(test.cpu, x);
    for (int i = 0; i < TASKS; i++)
        POST(queue, .kernel = kernels.add, .range = DAGR_SHAPE(MIB(1)),
             DAGR_ARGS(WORD(1), dagr_boxed(dagr_update(x), BOX1(0, MIB(1)))));
    open_gate(gate);
    assert_ok(dagr_queue_wait(queue));
    assert_at_most(stats_now().bytes_uploaded, MOST_MOVES * sizeof(uint32_t) * MIB(1));
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, a_queue_over_all_devices_gives_the_serial_result),
        TEST(CPU, an_in_order_queue_keeps_its_order_from_device_to_device),
        TEST(DEVICES, a_device_that_lacks_the_kernel_is_passed_over),
        TEST(DEVICES, a_device_that_lacks_the_memory_is_passed_over),
        TEST(OPENCL, a_quick_task_goes_to_its_data),
        TEST(CPU, each_kernel_goes_where_it_has_been_much_quicker),
        TEST(CPU, other_calls_take_the_first_device_of_the_first_entry_that_exists_in_full),
        TEST(DEVICES, a_task_with_a_raw_pointer_goes_where_that_can_be_reached),
        TEST(CUDA, a_kernel_never_measured_goes_to_a_gpu),
        TEST(DEVICES, a_chain_of_boxed_tasks_stays_with_its_data),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
