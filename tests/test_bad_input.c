/* Bad input gets a status and a message that names the object, and changes nothing. */
#include "support/support.h"

#define assert_limit(call, message_part) assert_error(call, DAGR_ERROR_LIMIT, message_part)

#define TRY_BUFFER(...)                                                                            \
    dagr_buffer_create(test.runtime, &(dagr_buffer_desc){.name = "odd one", __VA_ARGS__},          \
                       &(dagr_buffer *){NULL})
#define TRY_KERNEL(...)                                                                            \
    dagr_kernel_create(test.runtime, &(dagr_kernel_desc){.name = "odd one", __VA_ARGS__},          \
                       &(dagr_kernel *){NULL})
#define TRY_COPY(...) dagr_copy(test.queue, &(dagr_copy_desc){__VA_ARGS__}, NULL)
#define TRY_FILL(...) dagr_fill(test.queue, &(dagr_fill_desc){__VA_ARGS__}, NULL)

static void null_is_ignored_where_the_header_says_so(void)
{
    assert_ok(dagr_runtime_destroy(NULL));
    assert_ok(dagr_queue_destroy(NULL));
    assert_ok(dagr_buffer_destroy(NULL));
    assert_ok(dagr_kernel_destroy(NULL));
    assert_int_equal(dagr_runtime_threads(NULL), 0);
    assert_int_equal(dagr_event_id(NULL), 0);
    assert_null(dagr_event_retain(NULL));
    dagr_event_release(NULL);
}

static void a_null_handle_is_refused(void)
{
    dagr_buffer *x = make_words("x");
    dagr_device_info info;
    dagr_event_state state;
    dagr_mapping mapping;
    const uint64_t *ids;
    size_t count;
    uint64_t ns;
    assert_invalid(dagr_runtime_stats(NULL, &(dagr_stats){0}), "runtime");
    assert_invalid(dagr_queue_wait(NULL), "queue");
    assert_invalid(dagr_queue_create(NULL, NULL, &(dagr_queue *){NULL}), "runtime");
    assert_invalid(dagr_queue_wait_for(NULL, 0), "queue");
    assert_invalid(dagr_buffer_create(NULL, NULL, &(dagr_buffer *){NULL}), "runtime");
    assert_invalid(dagr_queue_device(NULL, &info), "queue");
    assert_invalid(
        dagr_kernel_create(NULL, &(dagr_kernel_desc){.cpu = count_call}, &(dagr_kernel *){NULL}),
        "runtime");
    assert_invalid(dagr_kernel_build(NULL, test.queue), "kernel");
    assert_invalid(dagr_kernel_build(kernels.add, NULL), "queue");
    assert_invalid(TRY(NULL, NOTHING), "queue");
    assert_invalid(dagr_copy(NULL, &(dagr_copy_desc){.from = x, .to = x}, NULL), "queue");
    assert_invalid(dagr_fill(NULL, &(dagr_fill_desc){.to = x}, NULL), "queue");
    assert_invalid(dagr_prefetch(NULL, dagr_read(x), NULL), "queue");
    assert_invalid(dagr_update_host(NULL, dagr_read(x), NULL), "queue");
    assert_invalid(dagr_barrier(NULL, NULL), "queue");
    assert_invalid(dagr_barrier_after(NULL, NULL, 0, NULL), "queue");
    assert_invalid(dagr_map(dagr_read(NULL), &mapping), "buffer");
    assert_invalid(dagr_unmap(NULL), "mapping");
    assert_invalid(dagr_event_wait(NULL), "event");
    assert_invalid(dagr_mapping_detach(NULL), "mapping");
    assert_invalid(dagr_event_wait_for(NULL, 0), "event");
    assert_invalid(dagr_event_status(NULL, &state), "event");
    assert_invalid(dagr_event_time(NULL, DAGR_TIME_END, &ns), "event");
    assert_invalid(dagr_event_dependencies(NULL, &ids, &count), "event");
    assert_invalid(dagr_event_cancel(NULL), "event");
}

static void a_null_descriptor_or_place_for_a_result_is_refused(void)
{
    dagr_event *event = SUBMIT(test.queue, NOTHING, .profiling = true);
    const dagr_status statuses[] = {
        dagr_runtime_create(NULL, NULL),
        dagr_runtime_stats(test.runtime, NULL),
        dagr_device_get(0, NULL),
        dagr_device_find("cpu", NULL),
        dagr_queue_create(test.runtime, NULL, NULL),
        dagr_queue_device(test.queue, NULL),
        dagr_buffer_create(test.runtime, NULL, NULL),
        dagr_kernel_create(test.runtime, NULL, &(dagr_kernel *){NULL}),
        dagr_kernel_create(test.runtime, &(dagr_kernel_desc){.cpu = count_call}, NULL),
        dagr_submit(test.queue, NULL, NULL),
        dagr_copy(test.queue, NULL, NULL),
        dagr_fill(test.queue, NULL, NULL),
        dagr_map(dagr_read(make_words("x")), NULL),
        dagr_event_status(event, NULL),
        dagr_event_time(event, DAGR_TIME_END, NULL),
        dagr_event_time(event, (dagr_time)3, &(uint64_t){0}),
        dagr_event_dependencies(event, NULL, NULL),
    };
    for (size_t i = 0; i < LENGTH(statuses); i++)
        if (statuses[i] != DAGR_ERROR_INVALID)
            fail_at(HERE, "call %zu gave %s", i, dagr_status_name(statuses[i]));
}

static void too_many_threads_are_refused(void)
{
    dagr_runtime *runtime;
    assert_limit(
        dagr_runtime_create(&(dagr_runtime_desc){.threads = DAGR_MAX_THREADS + 1}, &runtime),
        "4096");
}

static void a_buffer_that_makes_no_sense_is_refused(void)
{
    char bytes[8];
    const size_t half = (size_t)1 << 32;
    assert_invalid(TRY_BUFFER(.host = bytes, .constant = bytes, .shape = DAGR_SHAPE(8)), "odd one");
    assert_invalid(TRY_BUFFER(.host = bytes), "odd one");
    assert_limit(TRY_BUFFER(.shape = {4, {1, 1, 1, 1}}), "odd one");
    assert_limit(TRY_BUFFER(.shape = DAGR_SHAPE(half, half)), "odd one");
    assert_limit(TRY_BUFFER(.element_size = half, .shape = DAGR_SHAPE(half)), "odd one");
    assert_ok(TRY_BUFFER(.host = bytes, .shape = DAGR_SHAPE(8)));
}

static void a_buffer_too_large_for_the_machine_gives_an_error_and_the_runtime_goes_on(void)
{
    dagr_buffer *vast = NULL;
    const dagr_buffer_desc desc = {.name = "vast", .shape = DAGR_SHAPE((size_t)1 << 50)};
    dagr_status status = dagr_buffer_create(test.runtime, &desc, &vast);
    if (status == DAGR_OK)
        status = TRY_FILL(.to = vast);
    if (status == DAGR_OK)
        status = dagr_queue_wait(test.queue);
    assert_true(status == DAGR_ERROR_NO_MEMORY || status == DAGR_ERROR_LIMIT);
    assert_contains(dagr_last_error(), "vast");

    dagr_buffer *x = make_words("x");
    POST(test.queue, IOTA(x, 0));
    assert_words(x, 0, 1);
}

static void a_kernel_needs_exactly_one_kind_of_code_for_a_back_end(void)
{
    assert_invalid(TRY_KERNEL(.min_chunk = 1), "odd one");
    assert_invalid(TRY_KERNEL(.host = count_call, .cpu = count_call), "odd one");
    assert_invalid(TRY_KERNEL(.host = count_call, .opencl_source = "source"), "odd one");
    assert_invalid(TRY_KERNEL(.cuda_source = "source", .cuda_ptx = "ptx"), "odd one");
    assert_invalid(TRY_KERNEL(.cuda_ptx = "ptx", .cuda_native = count_call), "odd one");
    assert_invalid(TRY_KERNEL(.opencl_source = "source", .opencl_native = count_call), "odd one");
    assert_invalid(TRY_KERNEL(.cuda_cubin = "no size"), "odd one");
    assert_invalid(TRY_KERNEL(.opencl_spirv = "no size"), "odd one");
}

static void a_kernel_with_no_code_for_the_device_is_refused(void)
{
    dagr_kernel *kernel = test.device.backend == DAGR_BACKEND_CPU
                              ? KERNEL(.name = "foreign", .opencl_native = count_call)
                              : KERNEL(.name = "foreign", .cpu = count_call);
    assert_error(dagr_kernel_build(kernel, test.queue), DAGR_ERROR_UNSUPPORTED, "foreign");
    assert_error(TRY(test.queue, .kernel = kernel), DAGR_ERROR_UNSUPPORTED, "foreign");
    assert_contains(dagr_last_error(), test.device.id);
}

/* Were any part of the task accepted, it would spoil x, hold it, or fail the queue. */
static void check_refused(place at, dagr_status status, dagr_arg last_arg, dagr_task task)
{
    dagr_buffer *x = wrap_words("x", counting_words(0));
    const dagr_arg args[] = {dagr_overwrite(x), last_arg};
    task.kernel = kernels.faulty;
    if (!task.arg_count) {
        task.args = args;
        task.arg_count = LENGTH(args);
    }
    dagr_event *event = NULL;
    check_status(at, dagr_submit(test.queue, &task, &event), status, "faulty");
    assert_null(event);
    check_status(at, dagr_queue_wait(test.queue), DAGR_OK, NULL);
    check_words(at, x, 0, 1);
    assert_ok(dagr_buffer_destroy(x));
}

#define assert_arg_refused(status, ...) check_refused(HERE, status, __VA_ARGS__, (dagr_task){0})
#define assert_task_refused(status, ...)                                                           \
    check_refused(HERE, status, WORD(0), (dagr_task){__VA_ARGS__})

static void a_task_with_a_bad_argument_is_refused(void)
{
    dagr_buffer *row = make_words("row");
    const char *bytes = allocate(DAGR_MAX_VALUE_SIZE + 1);
    assert_arg_refused(DAGR_ERROR_INVALID, (dagr_arg){0});
    assert_arg_refused(DAGR_ERROR_INVALID, dagr_make_arg((dagr_arg_kind)99, row, 0));
    assert_arg_refused(DAGR_ERROR_INVALID, dagr_read(NULL));
    assert_arg_refused(DAGR_ERROR_INVALID, dagr_value(NULL, 4));
    assert_arg_refused(DAGR_ERROR_INVALID, dagr_value(bytes, 0));
    assert_arg_refused(DAGR_ERROR_INVALID, dagr_pitch(NULL, 0));
    assert_arg_refused(DAGR_ERROR_INVALID, dagr_pitch(row, DAGR_MAX_RANK));
    assert_arg_refused(DAGR_ERROR_UNSUPPORTED,
                       (dagr_arg){.kind = DAGR_ARG_READ, .object = row, .reserved = bytes});
    assert_arg_refused(DAGR_ERROR_LIMIT, dagr_value(bytes, DAGR_MAX_VALUE_SIZE + 1));
}

static void a_task_with_a_bad_shape_or_list_is_refused(void)
{
    dagr_arg many[DAGR_MAX_ARGS + 1];
    for (size_t i = 0; i < LENGTH(many); i++)
        many[i] = dagr_value("", 1);
    const size_t half = (size_t)1 << 32;
    assert_invalid(TRY(test.queue, .range = DAGR_SHAPE(1)), "kernel");
    assert_task_refused(DAGR_ERROR_LIMIT, .args = many, .arg_count = LENGTH(many));
    assert_task_refused(DAGR_ERROR_LIMIT, .range = {4, {1, 1, 1, 1}});
    assert_task_refused(DAGR_ERROR_LIMIT, .range = DAGR_SHAPE(half, half, 2));
    assert_task_refused(DAGR_ERROR_LIMIT, .after = kept_event(), .after_count = DAGR_MAX_AFTER + 1);
    assert_task_refused(DAGR_ERROR_INVALID, .arg_count = 1);
    assert_task_refused(DAGR_ERROR_INVALID, .after_count = 1);
    assert_task_refused(DAGR_ERROR_INVALID, DAGR_AFTER(NULL));
    assert_task_refused(DAGR_ERROR_INVALID, .group = DAGR_SHAPE(4));
    assert_task_refused(DAGR_ERROR_INVALID, .range = DAGR_SHAPE(10), .group = DAGR_SHAPE(4));
    assert_task_refused(DAGR_ERROR_INVALID, .range = DAGR_SHAPE(10), .group = DAGR_SHAPE(0));
    assert_task_refused(DAGR_ERROR_INVALID, .range = DAGR_SHAPE(8), .group = DAGR_SHAPE(2, 2));
}

static void objects_of_another_runtime_are_refused(void)
{
    dagr_runtime *other;
    dagr_queue *queue;
    dagr_buffer *buffer;
    dagr_event **event = kept_event();
    assert_ok(dagr_runtime_create(&(dagr_runtime_desc){.threads = 1}, &other));
    assert_ok(dagr_queue_create(other, NULL, &queue));
    assert_ok(dagr_buffer_create(other, &(dagr_buffer_desc){.name = "stranger"}, &buffer));
    assert_ok(dagr_barrier(queue, event));

    assert_invalid(TRY(queue, NOTHING), "nothing");
    assert_invalid(dagr_kernel_build(kernels.add, queue), "add");
    assert_invalid(TRY(test.queue, NOTHING, DAGR_ARGS(dagr_read(buffer))), "stranger");
    assert_invalid(TRY_FILL(.to = buffer), "stranger");
    assert_invalid(TRY(test.queue, NOTHING, DAGR_AFTER(*event)), "runtime");
    assert_ok(dagr_runtime_destroy(other));
    assert_invalid(dagr_barrier_after(test.queue, event, 1, NULL), "runtime");
}

static void a_bad_copy_fill_transfer_or_barrier_is_refused(void)
{
    dagr_buffer *x = wrap_words("target", counting_words(0));
    dagr_buffer *shorter = BUFFER(.name = "shorter", .shape = DAGR_SHAPE(WORDS_BYTES - 1));
    assert_invalid(TRY_COPY(.from = shorter, .to = x), "shorter");
    assert_contains(dagr_last_error(), "target");
    assert_invalid(TRY_FILL(.to = x, .value = DAGR_VALUE((uint64_t)1)), "target");
    assert_invalid(TRY_COPY(.to = x), "copy");
    assert_invalid(TRY_FILL(.value = WORD(1)), "fill");
    assert_invalid(TRY_COPY(.from = x), "copy");
    assert_invalid(TRY_FILL(.to = x, .value = dagr_read(shorter)), "fill");
    assert_invalid(dagr_prefetch(test.queue, dagr_update(x), NULL), "read");
    assert_invalid(dagr_barrier_after(test.queue, NULL, 1, NULL), "barrier");
    assert_invalid(dagr_update_host(test.queue, dagr_overwrite(x), NULL), "read");
    assert_invalid(dagr_barrier_after(test.queue, &(dagr_event *){NULL}, 1, NULL), "barrier");
    assert_ok(dagr_queue_wait(test.queue));
    assert_words(x, 0, 1);
}

static void only_a_buffer_can_be_mapped_and_only_a_mapping_unmapped(void)
{
    dagr_buffer *x = make_words("x");
    dagr_mapping mapping;
    assert_invalid(dagr_map(WORD(1), &mapping), "map");
    assert_invalid(dagr_map(dagr_pitch(x, 0), &mapping), "map");
    assert_ok(dagr_map(dagr_read(x), &mapping));
    assert_ok(dagr_unmap(&mapping));
    assert_invalid(dagr_unmap(&mapping), "map");
    assert_invalid(dagr_mapping_detach(&mapping), "map");
}

static void fail_on_another_thread(size_t index, void *data)
{
    (void)index, (void)data;
    assert_string_equal(dagr_last_error(), "");
    assert_invalid(dagr_event_wait(NULL), "event");
}

static void the_last_error_belongs_to_its_thread_and_outlasts_calls_that_succeed(void)
{
    assert_invalid(TRY_KERNEL(.min_chunk = 1), "odd one");
    run_threads(1, fail_on_another_thread, NULL);
    assert_ok(dagr_event_wait(SUBMIT(test.queue, NOTHING)));
    assert_contains(dagr_last_error(), "odd one");
}

static void every_status_has_a_name_of_its_own(void)
{
    assert_string_equal(dagr_status_name(DAGR_OK), "DAGR_OK");
    assert_string_equal(dagr_status_name(DAGR_ERROR_LIMIT), "DAGR_ERROR_LIMIT");
    assert_string_equal(dagr_status_name(DAGR_ERROR_FORKED), "DAGR_ERROR_FORKED");
    for (dagr_status status = DAGR_ERROR_INVALID; status <= DAGR_ERROR_FORKED; status++) {
        assert_contains(dagr_status_name(status), "DAGR_ERROR_");
        assert_string_not_equal(dagr_status_name(status), dagr_status_name(status - 1));
    }
    assert_non_null(dagr_status_name((dagr_status)1000));
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, null_is_ignored_where_the_header_says_so),
        TEST(CPU, a_null_handle_is_refused),
        TEST(CPU, a_null_descriptor_or_place_for_a_result_is_refused),
        TEST(CPU, too_many_threads_are_refused),
        TEST(CPU, a_buffer_that_makes_no_sense_is_refused),
        TEST(ALL, a_buffer_too_large_for_the_machine_gives_an_error_and_the_runtime_goes_on),
        TEST(CPU, a_kernel_needs_exactly_one_kind_of_code_for_a_back_end),
        TEST(ALL, a_kernel_with_no_code_for_the_device_is_refused),
        TEST(ALL, a_task_with_a_bad_argument_is_refused),
        TEST(ALL, a_task_with_a_bad_shape_or_list_is_refused),
        TEST(CPU, objects_of_another_runtime_are_refused),
        TEST(ALL, a_bad_copy_fill_transfer_or_barrier_is_refused),
        TEST(CPU, only_a_buffer_can_be_mapped_and_only_a_mapping_unmapped),
        TEST(CPU, the_last_error_belongs_to_its_thread_and_outlasts_calls_that_succeed),
        TEST(CPU, every_status_has_a_name_of_its_own),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
