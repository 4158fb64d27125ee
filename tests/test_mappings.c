/* The host's own access to buffers. */
#include "support/support.h"

enum { MAPPERS = 8, INCREMENTS = 1000 };

static void map_and_increment(size_t index, void *counter)
{
    for (int i = 0; i < INCREMENTS; i++) {
        dagr_mapping mapping;
        assert_ok(dagr_map(dagr_update(counter), &mapping));
        ++*(uint32_t *)mapping.data;
        assert_ok(dagr_unmap(&mapping));
        if (i % 100 == (int)index) /* moves the buffer to the device */
            POST(test.queue, ADD(counter, 0));
    }
}

static void mappings_for_update_exclude_one_another(void)
{
    dagr_buffer *counter = make_words("counter");
    run_threads(MAPPERS, map_and_increment, counter);
    assert_int_equal(first_word(counter), MAPPERS * INCREMENTS);
}

static void a_mapping_of_wrapped_memory_is_that_memory(void)
{
    uint32_t *words = counting_words(0);
    dagr_buffer *x = wrap_words("x", words);
    POST(test.queue, ADD(x, 4));
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_read(x), &mapping));
    assert_ptr_equal(mapping.data, words);
    assert_sequence(words, WORDS, 4, 1);
    assert_ok(dagr_unmap(&mapping));
}

static void a_mapping_describes_its_buffer_until_it_is_unmapped(void)
{
    dagr_mapping mapping;
    assert_ok(
        dagr_map(dagr_read(BUFFER(.element_size = 8, .shape = DAGR_SHAPE(5, 3, 2))), &mapping));
    assert_int_equal(mapping.shape.rank, 3);
    assert_memory_equal(mapping.shape.extent, ((size_t[]){5, 3, 2}), 3 * sizeof(size_t));
    assert_memory_equal(mapping.pitch, ((size_t[]){1, 5, 15}), 3 * sizeof(size_t));
    assert_int_not_equal(mapping.id, 0);
    assert_ok(dagr_unmap(&mapping));
    assert_memory_equal(&mapping, &(dagr_mapping){0}, sizeof mapping);
}

static void a_read_mapping_holds_writers_but_not_readers(void)
{
    dagr_buffer *x = wrap_words("x", counting_words(0)), *sum = make_words("sum");
    dagr_mapping first, second;
    assert_ok(dagr_map(dagr_read(x), &first));
    assert_ok(dagr_map(dagr_read(x), &second));
    POST(test.queue, ACCUMULATE(x, sum));
    assert_words(sum, 0, 1);

    dagr_event *writer = SUBMIT(test.queue, ADD(x, 1));
    assert_ok(dagr_unmap(&first));
    assert_ok(dagr_mapping_detach(&second));
    assert_held(writer);
    assert_ok(dagr_unmap(&second));
    assert_words(x, 1, 1);
}

static void a_task_sees_what_was_written_just_before_unmapping(void)
{
    dagr_arg (*const modes[])(dagr_buffer *) = {dagr_update, dagr_overwrite};
    for (size_t i = 0; i < LENGTH(modes); i++) {
        dagr_buffer *x = make_words("x"), *sum = make_words("sum");
        POST(test.queue, IOTA(x, 0));
        dagr_mapping mapping;
        assert_ok(dagr_map(modes[i](x), &mapping));
        assert_ok(dagr_mapping_detach(&mapping));
        assert_held(SUBMIT(test.queue, ACCUMULATE(x, sum)));
        memcpy(mapping.data, counting_words(50), WORDS_BYTES);
        assert_ok(dagr_unmap(&mapping));
        assert_words(sum, 50, 1);
    }
}

static void a_mapping_for_writing_waits_for_earlier_readers(void)
{
    dagr_buffer *x = make_words("x"), *sum = make_words("sum");
    struct gate *gate = shut_gate(test.cpu, sum);
    const dagr_event *reader = SUBMIT(test.queue, ACCUMULATE(x, sum));
    open_gate_soon(gate);
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_overwrite(x), &mapping));
    assert_int_equal(state_of(reader), DAGR_EVENT_DONE);
    assert_ok(dagr_unmap(&mapping));
}

static void mapping_a_token_waits_for_its_writer(void)
{
    dagr_buffer *token = make_token();
    struct gate *gate = shut_gate(test.queue, token);
    open_gate_soon(gate);
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_read(token), &mapping));
    assert_int_equal(state_of(gate->event), DAGR_EVENT_DONE);
    assert_null(mapping.data);
    assert_ok(dagr_unmap(&mapping));
}

static int unmap_after_delay(const dagr_chunk *chunk)
{
    sleep_ns(GRACE_NS);
    return dagr_unmap(chunk->user_data);
}

static void a_thread_may_wait_behind_a_mapping_that_it_has_detached(void)
{
    dagr_buffer *x = make_words("x");
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    assert_ok(dagr_mapping_detach(&mapping));
    POST(test.queue, ADD(x, 1));
    POST(test.cpu,
         .kernel = KERNEL(.name = "unmapper", .host = unmap_after_delay, .user_data = &mapping));
    assert_ok(dagr_queue_wait(test.queue));
    assert_ok(dagr_queue_wait(test.cpu));
    assert_words(x, 1, 0);
}

static void wait_for_main_queue(size_t index, void *data)
{
    (void)index, (void)data;
    assert_error(dagr_queue_wait_for(test.queue, GRACE_NS), DAGR_ERROR_TIMEOUT, "main");
}

static void another_thread_may_wait_behind_a_mapping(void)
{
    dagr_buffer *x = make_words("x");
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_update(x), &mapping));
    POST(test.queue, ADD(x, 1));
    run_threads(1, wait_for_main_queue, NULL);
    assert_ok(dagr_unmap(&mapping));
    assert_words(x, 1, 0);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, mappings_for_update_exclude_one_another),
        TEST(ALL, a_mapping_of_wrapped_memory_is_that_memory),
        TEST(CPU, a_mapping_describes_its_buffer_until_it_is_unmapped),
        TEST(ALL, a_read_mapping_holds_writers_but_not_readers),
        TEST(ALL, a_task_sees_what_was_written_just_before_unmapping),
        TEST(ALL, a_mapping_for_writing_waits_for_earlier_readers),
        TEST(ALL, mapping_a_token_waits_for_its_writer),
        TEST(ALL, a_thread_may_wait_behind_a_mapping_that_it_has_detached),
        TEST(ALL, another_thread_may_wait_behind_a_mapping),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
