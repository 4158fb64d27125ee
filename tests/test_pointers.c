/* Raw pointers, and buffers that wrap a device's memory. */
#include "support/support.h"

#define ADD_AT(pointer, amount)                                                                    \
    .kernel = kernels.add, .range = DAGR_SHAPE(WORDS),                                             \
    DAGR_ARGS(WORD(amount), dagr_pointer(pointer))

static void device_memory_is_reached_by_kernels_and_memcpy_in_the_order_of_events(void)
{
    uint32_t *first = allocate_raw(DAGR_MEMORY_DEVICE, WORDS_BYTES);
    uint32_t *second = allocate_raw(DAGR_MEMORY_DEVICE, 2 * WORDS_BYTES);
    uint32_t *inside = second + 3, *result = allocate(WORDS_BYTES);
    struct gate *gate = shut_gate(test.cpu, NULL);
    dagr_event *step = MEMCPY(test.queue, .from = counting_words(0), .to = first,
                              .size = WORDS_BYTES, .profiling = true, DAGR_AFTER(gate->event));
    dagr_event *upload = step;
    assert_held(upload);
    step = SUBMIT(test.queue, ADD_AT(first, 10), DAGR_AFTER(step));
    step = MEMCPY(test.queue, .from = first, .to = inside, .size = WORDS_BYTES, DAGR_AFTER(step));
    step = SUBMIT(test.queue, ADD_AT(inside, 100), DAGR_AFTER(step));
    step = MEMCPY(test.queue, .from = inside, .to = result, .size = WORDS_BYTES, .profiling = true,
                  DAGR_AFTER(step));
    open_gate(gate);
    assert_ok(dagr_event_wait(step));
    assert_sequence(result, WORDS, 110, 1);
    assert_ends_before(upload, step);
    assert_ok(dagr_free(test.runtime, first)); /* the runtime frees the second */
}

static void use_from_both_sides(dagr_memory_kind kind)
{
    uint32_t *words = allocate_raw(kind, WORDS_BYTES);
    memcpy(words, counting_words(0), WORDS_BYTES);
    dagr_queue *queue = QUEUE(.in_order = true);
    dagr_event *on_device = SUBMIT(queue, ADD_AT(words, 1));
    POST(queue, ADD_AT(words, 10),
         DAGR_AFTER(SUBMIT(test.cpu, ADD_AT(words, 100), DAGR_AFTER(on_device))));
    assert_ok(dagr_queue_wait(queue));
    assert_sequence(words, WORDS, 111, 1);

    dagr_buffer *wrapped = wrap_words("wrapped", words);
    POST(queue, ADD(wrapped, 1000));
    assert_ok(dagr_buffer_destroy(wrapped));
    assert_sequence(words, WORDS, 1111, 1);
    assert_ok(dagr_free(test.runtime, words));
}

static void host_and_shared_memory_are_used_in_place_from_both_sides(void)
{
    use_from_both_sides(DAGR_MEMORY_HOST);
    use_from_both_sides(DAGR_MEMORY_SHARED);
}

static int expect_own_user_data(const dagr_chunk *chunk)
{
    EXPECT(chunk->arg[0] == chunk->user_data && chunk->arg[1] == NULL);
    return 0;
}

static void a_pointer_is_passed_as_it_is_and_orders_nothing(void)
{
    char *pointer = allocate_raw(DAGR_MEMORY_DEVICE, 3);
    struct gate *gate = shut_gate_on(test.queue, dagr_pointer(pointer));
    assert_ok(dagr_event_wait(SUBMIT(test.queue,
                                     .kernel = make_caller("raw", expect_own_user_data, pointer),
                                     DAGR_ARGS(dagr_pointer(pointer), dagr_pointer(NULL)))));
    open_gate(gate);
}

static void memcpy_takes_ordinary_memory_and_an_empty_one_still_orders(void)
{
    uint32_t *to = counting_words(0);
    struct gate *gate = shut_gate(test.cpu, NULL);
    dagr_event *empty = MEMCPY(test.queue, DAGR_AFTER(gate->event));
    assert_held(MEMCPY(test.queue, .from = counting_words(500), .to = to, .size = WORDS_BYTES / 2,
                       DAGR_AFTER(empty)));
    open_gate(gate);
    assert_ok(dagr_queue_wait(test.queue));
    assert_sequence(to, WORDS / 2, 500, 1);
    assert_sequence(to + WORDS / 2, WORDS / 2, WORDS / 2, 1);

    assert_invalid(dagr_memcpy(test.queue, &(dagr_memcpy_desc){.to = to, .size = 1}, NULL), "from");
    assert_invalid(dagr_memcpy(test.queue, &(dagr_memcpy_desc){.from = to, .size = 1}, NULL), "to");
    assert_invalid(dagr_memcpy(test.queue, NULL, NULL), "desc");
    assert_invalid(dagr_memcpy(NULL, &(dagr_memcpy_desc){0}, NULL), "queue");
}

static void only_what_was_allocated_can_be_freed_and_only_once(void)
{
    char *block = allocate_raw(DAGR_MEMORY_DEVICE, 100);
    dagr_runtime *other;
    assert_ok(dagr_runtime_create(&(dagr_runtime_desc){.threads = 1}, &other));
    assert_invalid(dagr_free(other, block), "dagr_alloc");
    assert_ok(dagr_runtime_destroy(other));
    assert_invalid(dagr_free(NULL, block), "runtime");
    assert_invalid(dagr_free(test.runtime, block + 1), "dagr_alloc");
    assert_invalid(dagr_free(test.runtime, allocate(100)), "dagr_alloc");
    assert_ok(dagr_free(test.runtime, NULL));
    assert_ok(dagr_free(test.runtime, block));
    assert_invalid(dagr_free(test.runtime, block), "dagr_alloc");

    void *pointer = &other;
    assert_ok(dagr_alloc(test.queue, DAGR_MEMORY_DEVICE, 0, &pointer));
    assert_null(pointer);
    assert_invalid(dagr_alloc(NULL, DAGR_MEMORY_DEVICE, 1, &pointer), "queue");
    assert_invalid(dagr_alloc(test.queue, DAGR_MEMORY_DEVICE, 1, NULL), "pointer");
    assert_invalid(dagr_alloc(test.queue, (dagr_memory_kind)3, 1, &pointer), "kind");
    const size_t vast[] = {(size_t)1 << 50, SIZE_MAX};
    for (size_t i = 0; i < LENGTH(vast); i++) {
        const dagr_status status = dagr_alloc(test.queue, DAGR_MEMORY_DEVICE, vast[i], &pointer);
        assert_true(status == DAGR_ERROR_NO_MEMORY || status == DAGR_ERROR_LIMIT);
    }
}

static void copy_and_wait(void *to, const void *from, size_t size)
{
    assert_ok(dagr_event_wait(MEMCPY(test.queue, .from = from, .to = to, .size = size)));
}

static void use_wrapped_device_memory(dagr_shape shape, size_t gap)
{
    grid *x = plan_grid(shape, gap);
    const size_t bytes = span_of(&x->layout) * sizeof *x->words;
    dagr_buffer_desc desc = describe_words("on device", &x->layout);
    desc.device_memory = allocate_raw(DAGR_MEMORY_DEVICE, bytes);
    desc.device = test.device_id;
    copy_and_wait(desc.device_memory, x->words, bytes);
    x->buffer = make_buffer(desc);

    dice random = seeded_dice(shape.rank);
    const dagr_stats before = stats_now();
    set_budget(1);
    for (size_t i = 0; i < 10; i++) {
        dagr_box box = random_box(&random, random_shape(&random, shape), shape);
        if (test.device.backend == DAGR_BACKEND_OPENCL)
            box = (dagr_box){.shape = box.shape}; /* any other would be a copy */
        update_box(x, test.queue, &box);
    }
    assert_ok(dagr_queue_wait(test.queue));
    assert_int_equal(stats_now().bytes_uploaded, before.bytes_uploaded);
    assert_int_equal(stats_now().bytes_within_devices, before.bytes_within_devices);
    assert_int_equal(stats_now().evictions, before.evictions);

    set_budget(bytes);
    dagr_queue *queues[] = {test.queue, test.cpu, test.queue, make_queue_elsewhere()};
    for (size_t i = 0; i < 30; i++) {
        const dagr_box box = random_box(&random, random_shape(&random, shape), shape);
        update_box(x, queues[i % LENGTH(queues)], &box);
    }
    assert_box(x, NULL);
    update_box(x, test.cpu, NULL);
    assert_ok(dagr_wont_need(test.queue, dagr_read(x->buffer)));
    assert_ok(dagr_buffer_destroy(x->buffer));
    copy_and_wait(x->words, desc.device_memory, bytes);
    assert_grid_memory(x);
}

static void wrapped_device_memory_is_used_in_place_outside_the_budget_and_ends_up_current(void)
{
    use_wrapped_device_memory(DAGR_SHAPE(100), 0);
    use_wrapped_device_memory(DAGR_SHAPE(12, 9), 5);
    use_wrapped_device_memory(DAGR_SHAPE(6, 5, 4), 1);
}

static void wrapped_device_memory_can_be_filled_and_copied_in_part(void)
{
    uint32_t *memory = allocate_raw(DAGR_MEMORY_DEVICE, WORDS_BYTES), *words = counting_words(0);
    copy_and_wait(memory, words, WORDS_BYTES);
    dagr_buffer *x = wrap_device_words("x", memory);
    FILL(test.queue, .to = x, .box = BOX1(3, 7), .value = WORD(9));
    COPY(test.queue, .from = wrap_words("source", counting_words(500)), .from_box = BOX1(1, 11),
         .to = x, .to_box = BOX1(10, 11));
    assert_ok(dagr_buffer_destroy(x));
    copy_and_wait(words, memory, WORDS_BYTES);
    assert_sequence(words, 3, 0, 1);
    assert_sequence(words + 3, 7, 9, 0);
    assert_sequence(words + 10, 11, 501, 1);
    assert_sequence(words + 21, WORDS - 21, 21, 1);
}

static void device_memory_is_wrapped_once_and_with_nothing_else(void)
{
    uint32_t *memory = allocate_raw(DAGR_MEMORY_DEVICE, WORDS_BYTES);
    dagr_buffer *buffer;
    dagr_buffer_desc desc = {.name = "second",
                             .shape = DAGR_SHAPE(1),
                             .host = allocate(1),
                             .device_memory = memory,
                             .device = test.device_id};
    assert_invalid(dagr_buffer_create(test.runtime, &desc, &buffer), "second");
    desc.host = NULL;
    desc.device = "opencl:99";
    assert_error(dagr_buffer_create(test.runtime, &desc, &buffer), DAGR_ERROR_NO_DEVICE,
                 "opencl:99");
    desc.device = test.device_id;
    wrap_device_words("first", memory);
    assert_invalid(dagr_buffer_create(test.runtime, &desc, &buffer), "first");
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, device_memory_is_reached_by_kernels_and_memcpy_in_the_order_of_events),
        TEST(ALL, host_and_shared_memory_are_used_in_place_from_both_sides),
        TEST(ALL, a_pointer_is_passed_as_it_is_and_orders_nothing),
        TEST(ALL, memcpy_takes_ordinary_memory_and_an_empty_one_still_orders),
        TEST(ALL, only_what_was_allocated_can_be_freed_and_only_once),
        TEST(DEVICES,
             wrapped_device_memory_is_used_in_place_outside_the_budget_and_ends_up_current),
        TEST(DEVICES, wrapped_device_memory_can_be_filled_and_copied_in_part),
        TEST(DEVICES, device_memory_is_wrapped_once_and_with_nothing_else),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
