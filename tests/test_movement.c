/* Data follows the tasks, and only what is missing moves. */
#include "support/support.h"

/* Counts in buffers of WORDS words. */
#define assert_moved(queue, uploads, downloads)                                                    \
    assert_words_moved(queue, (uploads)*WORDS, (downloads)*WORDS)

static dagr_buffer *make_input(void)
{
    return wrap_words("input", counting_words(1));
}

/* Reads the buffer on the queue's device, and moves nothing else. */
static dagr_buffer *read_on(dagr_queue *queue, dagr_buffer *buffer)
{
    dagr_buffer *sum = make_words("sum");
    FILL(queue, .to = sum);
    POST(queue, ACCUMULATE(buffer, sum));
    return sum;
}

static void the_cpu_moves_nothing(void)
{
    assert_words(read_on(test.cpu, make_input()), 1, 1);
    assert_moved(test.cpu, 0, 0);
    assert_int_equal(stats_now().device_commands, 0);
    assert_int_equal(stats_now().device_allocations, 0);
}

static void overwriting_moves_nothing(void)
{
    dagr_buffer *x = make_input(), *y = make_input();
    POST(test.queue, IOTA(x, 0));
    COPY(test.queue, .from = x, .to = y);
    assert_moved(test.queue, 0, 0);

    POST(test.cpu, IOTA(x, 0));
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_overwrite(y), &mapping));
    assert_ok(dagr_unmap(&mapping));
    assert_moved(test.cpu, 0, 0);
}

static void later_readers_share_one_upload_even_while_it_is_pending(void)
{
    dagr_buffer *x = make_input();
    struct gate *gate = shut_gate(test.cpu, x);
    read_on(test.queue, x);
    read_on(test.queue, x);
    open_gate(gate);
    assert_moved(test.queue, 1, 0);

    dagr_queue *second = QUEUE(.in_order = true);
    dagr_buffer *sum = read_on(second, x);
    assert_moved(second, 1, 0);
    assert_words(sum, 1, 1);
}

static void two_devices_that_read_in_turn_copy_once_each(void)
{
    dagr_buffer *x = make_input();
    dagr_queue *other = make_queue_elsewhere();
    for (int turn = 0; turn < 3; turn++) {
        read_on(test.queue, x);
        read_on(other, x);
        read_on(test.cpu, x);
    }
    assert_ok(dagr_queue_wait(other));
    assert_ok(dagr_buffer_destroy(x));
    assert_moved(test.queue, 2, 0);
}

static void a_write_leaves_only_the_writers_copy_valid(void)
{
    dagr_buffer *x = make_input();
    dagr_queue *other = make_queue_elsewhere();
    read_on(other, x);
    POST(test.queue, ADD(x, 10));
    assert_moved(test.queue, 2, 0);

    dagr_buffer *sum = read_on(other, x);
    assert_moved(other, 3, 1);
    assert_words(x, 11, 1);
    assert_moved(other, 3, 1);
    assert_words(sum, 11, 1);
}

static void a_chain_on_one_device_moves_its_data_once_each_way(void)
{
    dagr_buffer *x = make_input();
    for (int i = 0; i < 20; i++)
        POST(test.queue, ADD(x, 1));
    assert_moved(test.queue, 1, 0);
    assert_words(x, 21, 1);
    read_on(test.queue, x);
    assert_ok(dagr_buffer_destroy(x));
    assert_moved(test.queue, 1, 1);
}

static void owned_memory_is_not_written_back(void)
{
    dagr_buffer *x = make_words("x");
    POST(test.queue, IOTA(x, 0));
    assert_ok(dagr_buffer_destroy(x));
    assert_moved(test.queue, 0, 0);
}

static void an_empty_range_moves_nothing(void)
{
    POST(test.queue, .kernel = kernels.add, .range = DAGR_SHAPE(0),
         DAGR_ARGS(WORD(1), dagr_update(make_input())));
    assert_moved(test.queue, 0, 0);
}

static void prefetch_and_update_host_move_data_ahead_of_its_use(void)
{
    uint32_t *words = counting_words(0);
    dagr_buffer *x = wrap_words("x", words);
    assert_ok(dagr_prefetch(test.queue, dagr_read(x), NULL));
    assert_moved(test.queue, 1, 0);
    POST(test.queue, ADD(x, 1));
    assert_ok(dagr_update_host(test.queue, dagr_read(x), NULL));
    assert_moved(test.queue, 1, 1);
    assert_sequence(words, WORDS, 1, 1);
    assert_words(x, 1, 1);
    assert_moved(test.queue, 1, 1);
}

static void updates_that_alternate_between_devices_give_the_serial_result(void)
{
    enum { LAPS = 30 };
    dagr_queue *queues[] = {test.queue, make_queue_elsewhere(), test.cpu};
    dagr_buffer *x = make_input(), *sum = make_words("sum");
    const uint32_t steps = LAPS * LENGTH(queues);
    for (size_t i = 0; i < steps; i++) {
        POST(queues[i % LENGTH(queues)], ADD(x, 1));
        POST(queues[i % 2], ACCUMULATE(x, sum));
    }
    assert_words(x, 1 + steps, 1);
    assert_words(sum, steps + steps * (steps + 1) / 2, steps);
}

static void use_a_temporary(void)
{
    dagr_buffer *temporary = BUFFER(.shape = DAGR_SHAPE(MIB(4)));
    FILL(test.queue, .to = temporary);
    assert_ok(dagr_buffer_destroy(temporary));
}

static void device_memory_is_pooled(void)
{
    use_a_temporary();
    const uint64_t allocations = stats_now().device_allocations;
    assert_int_not_equal(allocations, 0);
    for (int i = 0; i < 20; i++)
        use_a_temporary();
    assert_int_equal(stats_now().device_allocations, allocations);
}

static void pooled_memory_is_not_reused_while_a_task_still_needs_it(void)
{
    enum { ROUNDS = 100 };
    dagr_buffer *sum = make_words("sum");
    POST(test.queue, CHURN(sum, SLOW_ROUNDS));
    FILL(test.queue, .to = sum);
    for (uint32_t i = 0; i < ROUNDS; i++) {
        dagr_buffer *temporary = make_words("temporary");
        POST(test.queue, IOTA(temporary, i));
        POST(test.queue, ACCUMULATE(temporary, sum));
        assert_ok(dagr_buffer_release(temporary, NULL, NULL));
    }
    assert_words(sum, ROUNDS * (ROUNDS - 1) / 2, ROUNDS);
}

static dagr_buffer *wrap_part(uint32_t *words, size_t count, bool constant)
{
    return BUFFER(.host = constant ? NULL : words, .constant = constant ? words : NULL,
                  .element_size = sizeof *words, .shape = DAGR_SHAPE(count));
}

/* Large enough to be staged at first and pinned later, and end to end so that they share pages. */
static void neighbours_in_memory_move_again_and_again(void)
{
    enum { COUNT = (3 << 20) + 5, ROUNDS = 3 };
    uint32_t *words = allocate(3 * sizeof *words * COUNT), *sums = words + COUNT;
    for (size_t i = 0; i < COUNT; i++)
        words[i] = (uint32_t)i;
    dagr_buffer *addend = wrap_part(words, COUNT, true), *sum = wrap_part(sums, COUNT, false);
    dagr_buffer *copy = wrap_part(sums + COUNT, COUNT, false);
    set_budget(2 * sizeof *words * COUNT);
    for (int round = 0; round < ROUNDS; round++) {
        POST(test.queue, .kernel = kernels.accumulate, .range = DAGR_SHAPE(COUNT),
             DAGR_ARGS(dagr_read(addend), dagr_update(sum)));
        COPY(test.queue, .from = sum, .to = copy);
        COPY(test.cpu, .from = copy, .to = sum);
    }
    assert_ok(dagr_buffer_destroy(addend));
    assert_ok(dagr_buffer_destroy(copy));
    POST(test.queue, .kernel = kernels.add, .range = DAGR_SHAPE(COUNT),
         DAGR_ARGS(WORD(1), dagr_update(sum)));
    assert_ok(dagr_buffer_destroy(sum));
    assert_sequence(sums, COUNT, 1, ROUNDS);
    assert_sequence(sums + COUNT, COUNT, 0, ROUNDS);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, the_cpu_moves_nothing),
        TEST(DEVICES, overwriting_moves_nothing),
        TEST(DEVICES, later_readers_share_one_upload_even_while_it_is_pending),
        TEST(DEVICES, two_devices_that_read_in_turn_copy_once_each),
        TEST(DEVICES, a_write_leaves_only_the_writers_copy_valid),
        TEST(DEVICES, a_chain_on_one_device_moves_its_data_once_each_way),
        TEST(DEVICES, owned_memory_is_not_written_back),
        TEST(DEVICES, an_empty_range_moves_nothing),
        TEST(DEVICES, prefetch_and_update_host_move_data_ahead_of_its_use),
        TEST(DEVICES, updates_that_alternate_between_devices_give_the_serial_result),
        TEST(DEVICES, device_memory_is_pooled),
        TEST(DEVICES, pooled_memory_is_not_reused_while_a_task_still_needs_it),
        TEST(DEVICES, neighbours_in_memory_move_again_and_again),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
