/* Updates that may run in any order, one at a time. */
#include "support/support.h"

#define COMMUTING_ADD(words, amount)                                                               \
    .kernel = kernels.add, .range = DAGR_SHAPE(WORDS), DAGR_ARGS(WORD(amount), dagr_commute(words))

static void a_task_that_is_held_back_is_passed_by_its_like_and_by_nothing_else(void)
{
    dagr_buffer *x = wrap_words("x", counting_words(0)), *seen = make_words("seen");
    struct gate *writer = shut_gate(test.cpu, x), *gate = shut_gate(test.cpu, NULL);
    dagr_event *held = SUBMIT(test.queue, COMMUTING_ADD(x, 1), DAGR_AFTER(gate->event));
    dagr_event *passing = SUBMIT(test.queue, COMMUTING_ADD(x, 10));
    dagr_event *reader = SUBMIT(test.queue, ACCUMULATE(x, seen));
    dagr_event *beyond_the_reader = SUBMIT(test.queue, COMMUTING_ADD(x, 100));
    assert_held(passing);

    open_gate(writer);
    assert_ok(dagr_event_wait(passing));
    assert_held(held);
    assert_held(reader);
    assert_held(beyond_the_reader);
    open_gate(gate);
    assert_words(seen, 11, 1);
    assert_words(x, 111, 1);
}

static void only_tasks_that_share_an_element_exclude_one_another(void)
{
    dagr_buffer *x = BUFFER(.element_size = sizeof(uint32_t), .shape = DAGR_SHAPE(3 * WORDS));
    struct gate *left = shut_gate_on(test.cpu, dagr_boxed(dagr_commute(x), BOX1(0, WORDS)));
    struct gate *right =
        shut_gate_on(test.cpu, dagr_boxed(dagr_commute(x), BOX1(2 * WORDS, WORDS)));
    latch_await(&left->entered, 1);
    latch_await(&right->entered, 1);
    assert_ok(
        dagr_event_wait(SUBMIT(test.queue, COMMUTING_ADD(make_view(x, BOX1(WORDS, WORDS)), 1))));

    dagr_event *overlapping =
        SUBMIT(test.queue, COMMUTING_ADD(make_view(x, BOX1(WORDS - 1, WORDS)), 1));
    assert_held(overlapping);
    open_gate(left);
    assert_ok(dagr_event_wait(overlapping));
    open_gate(right);
    assert_words(make_view(x, BOX1(WORDS, WORDS - 1)), 2, 0);
}

/* Slow enough between reading and writing that two at once would lose an increment. */
static int increment_both(const dagr_chunk *chunk)
{
    volatile uint32_t *first = chunk->arg[0], *second = chunk->arg[1];
    const uint32_t old_first = *first, old_second = *second;
    compute_for_ns(5000);
    *first = old_first + 1;
    *second = old_second + 1;
    return 0;
}

#define INCREMENT_BOTH                                                                             \
    "KERNEL both(GLOBAL volatile u32 *first, GLOBAL volatile u32 *second)\n"                       \
    "{\n"                                                                                          \
    "    for (int i = 0; i < 1000; i++)\n"                                                         \
    "        *first += 1, *second += 1;\n"                                                         \
    "    *first -= 999, *second -= 999;\n"                                                         \
    "}\n"

enum { SEATS = 5, MEALS = 200 };

/* Each seat needs the forks on both sides of it. Some forks are boxes of one buffer. */
typedef struct table {
    dagr_buffer *forks[SEATS];
    dagr_kernel *kernel, *host_task;
} table;

static void dine(size_t seat, void *data)
{
    const table *self = data;
    dagr_queue *queue = QUEUE(.name = "seat");
    const dagr_arg left = dagr_commute(self->forks[seat]);
    const dagr_arg right = dagr_commute(self->forks[(seat + 1) % SEATS]);
    for (size_t meal = 0; meal < MEALS; meal++)
        POST(queue, .kernel = meal % 50 < 45 ? self->kernel : self->host_task,
             DAGR_ARGS(meal % 2 ? left : right, meal % 2 ? right : left));
    assert_ok(dagr_queue_wait(queue));
}

static void tasks_on_several_buffers_run_one_at_a_time_and_never_deadlock(void)
{
    table self = {.kernel =
                      KERNEL(.name = "both", .cpu = increment_both, DEVICE_CODE(INCREMENT_BOTH)),
                  .host_task = KERNEL(.name = "both", .host = increment_both)};
    dagr_buffer *drawer = make_words("drawer");
    for (size_t i = 0; i < SEATS; i++)
        self.forks[i] = i < 3 ? make_view(drawer, BOX1(i, 1)) : make_words("fork");
    run_threads(SEATS, dine, &self);
    for (size_t i = 0; i < SEATS; i++)
        assert_int_equal(first_word(self.forks[i]), 2 * MEALS);
}

static void tasks_on_different_devices_each_see_the_others_results(void)
{
    dagr_queue *queues[] = {test.queue, test.queue, make_queue_elsewhere(), test.cpu, test.cpu};
    dagr_buffer *x = wrap_words("x", counting_words(0));
    struct gate *gate = shut_gate(test.cpu, NULL);
    for (size_t i = 0; i < 50; i++)
        POST(queues[i % LENGTH(queues)], COMMUTING_ADD(x, 1), .after = &gate->event,
             .after_count = i % 3 == 0);
    open_gate_soon(gate);
    assert_words(x, 50, 1);
}

static void a_failure_skips_the_tasks_that_run_after_it_and_holds_none_up(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(test.cpu, NULL), *later = shut_gate(test.cpu, NULL);
    dagr_event *overtaken = SUBMIT(test.queue, COMMUTING_ADD(x, 1), DAGR_AFTER(later->event));
    dagr_event *failing =
        SUBMIT(test.queue, FAULTY, DAGR_ARGS(dagr_commute(x)), DAGR_AFTER(gate->event));
    assert_ok(dagr_event_wait(SUBMIT(test.queue, COMMUTING_ADD(x, 1))));
    open_gate(gate);
    assert_error(dagr_event_wait(failing), DAGR_ERROR_FAILED, "out of cheese");
    open_gate(later);
    assert_error(dagr_event_wait(overtaken), DAGR_ERROR_SKIPPED, "out of cheese");
    assert_error(status_of_reading(x), DAGR_ERROR_FAILED, "out of cheese");
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_FAILED, "out of cheese");

    POST(test.queue, IOTA(x, 0));
    POST(test.queue, COMMUTING_ADD(x, 1));
    assert_words(x, 1, 1);
}

static void a_cancelled_task_gives_up_its_turn(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *holder = shut_gate_on(test.cpu, dagr_commute(x));
    latch_await(&holder->entered, 1);
    dagr_event *cancelled = SUBMIT(test.cpu, COMMUTING_ADD(x, 1));
    assert_ok(dagr_event_cancel(cancelled));
    dagr_event *next = SUBMIT(test.cpu, COMMUTING_ADD(x, 1));
    open_gate(holder);
    assert_error(dagr_event_wait(cancelled), DAGR_ERROR_CANCELLED, NULL);
    const dagr_status status = dagr_event_wait(next);
    assert_true(status == DAGR_OK || status == DAGR_ERROR_SKIPPED);
    assert_int_not_equal(dagr_queue_wait(test.cpu), DAGR_OK);
    assert_error(dagr_buffer_destroy(x), DAGR_ERROR_CANCELLED, NULL);
}

static void a_task_that_also_reads_the_elements_keeps_its_place(void)
{
    dagr_buffer *x = wrap_words("x", counting_words(0));
    struct gate *gate = shut_gate(test.cpu, NULL);
    POST(test.queue, COMMUTING_ADD(x, 1), DAGR_AFTER(gate->event));
    assert_held(SUBMIT(test.queue, .kernel = kernels.accumulate, .range = DAGR_SHAPE(WORDS),
                       DAGR_ARGS(dagr_read(x), dagr_commute(x))));
    assert_held(SUBMIT(test.queue, COMMUTING_ADD(x, 10)));
    open_gate(gate);
    assert_words(x, 12, 2);
}

static void a_token_makes_a_critical_section_but_a_mapping_cannot_commute(void)
{
    dagr_buffer *token = make_token();
    struct gate *holder = shut_gate_on(test.cpu, dagr_commute(token));
    latch_await(&holder->entered, 1);
    assert_held(SUBMIT(test.queue, NOTHING, DAGR_ARGS(dagr_commute(token))));
    open_gate(holder);
    assert_ok(dagr_queue_wait(test.queue));
    assert_invalid(dagr_map(dagr_commute(token), &(dagr_mapping){0}), "map");
}

static void many_readers_after_many_commuters_take_little_memory(void)
{
    enum { EACH = 1500 };
    dagr_buffer *x = make_words("x"), *sum = make_words("sum");
    struct gate *gate = shut_gate(test.cpu, x);
    const size_t before = memory_in_use();
    for (int i = 0; i < EACH; i++)
        POST(test.cpu, .kernel = kernels.add, .range = DAGR_SHAPE(WORDS),
             DAGR_ARGS(WORD(1), dagr_commute(x)));
    for (int i = 0; i < EACH; i++)
        POST(test.cpu, ACCUMULATE(x, sum));
    assert_at_most(memory_in_use(), before + MIB(8));
    open_gate(gate);
    assert_words(sum, EACH * EACH, 0);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, a_task_that_is_held_back_is_passed_by_its_like_and_by_nothing_else),
        TEST(ALL, only_tasks_that_share_an_element_exclude_one_another),
        TEST(ALL, tasks_on_several_buffers_run_one_at_a_time_and_never_deadlock),
        TEST(DEVICES, tasks_on_different_devices_each_see_the_others_results),
        TEST(ALL, a_failure_skips_the_tasks_that_run_after_it_and_holds_none_up),
        TEST(CPU, a_cancelled_task_gives_up_its_turn),
        TEST(ALL, a_task_that_also_reads_the_elements_keeps_its_place),
        TEST(ALL, a_token_makes_a_critical_section_but_a_mapping_cannot_commute),
        TEST(CPU, many_readers_after_many_commuters_take_little_memory),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
