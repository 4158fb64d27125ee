/* What orders tasks, and what does not. */
#include "support/support.h"

static void a_kernel_behind_a_gate_runs_once_it_opens(void)
{
    dagr_buffer *x = wrap_words("x", counting_words(0));
    struct gate *gate = shut_gate(test.queue, x);
    dagr_event *kernel = SUBMIT(test.queue, ADD(x, 5));
    assert_held(kernel);
    open_gate(gate);
    assert_words(x, 5, 1);
}

static void an_independent_task_passes_one_that_is_held(void)
{
    dagr_buffer *x = make_words("x"), *y = make_words("y");
    struct gate *gate = shut_gate(test.queue, x);
    dagr_event *held = SUBMIT(test.queue, ADD(x, 1));
    assert_ok(dagr_event_wait(SUBMIT(test.queue, ADD(y, 2))));
    assert_words(y, 2, 0);
    assert_held(held);
    open_gate(gate);
}

static void an_in_order_queue_orders_independent_tasks(void)
{
    dagr_queue *queue = QUEUE(.in_order = true);
    struct gate *gate = shut_gate(queue, NULL);
    dagr_event *first = SUBMIT(queue, NOTHING);
    dagr_event *second = SUBMIT(queue, NOTHING);
    assert_held(second);
    open_gate(gate);
    assert_ok(dagr_event_wait(second));
    assert_int_equal(state_of(first), DAGR_EVENT_DONE);
}

static void a_task_waits_for_every_event_it_names(void)
{
    struct gate *first = shut_gate(test.cpu, NULL), *second = shut_gate(test.cpu, NULL);
    dagr_event *task = SUBMIT(test.queue, NOTHING, DAGR_AFTER(first->event, second->event));
    open_gate(second);
    assert_held(task);
    open_gate(first);
    assert_ok(dagr_event_wait(task));
}

static void a_writer_waits_for_an_earlier_reader(void)
{
    dagr_buffer *x = wrap_words("x", counting_words(0)), *sum = make_words("sum");
    struct gate *gate = shut_gate(test.cpu, sum);
    POST(test.queue, ACCUMULATE(x, sum));
    assert_held(SUBMIT(test.queue, IOTA(x, 1000)));
    open_gate(gate);
    assert_words(sum, 0, 1);
    assert_words(x, 1000, 1);
}

static void an_overwrite_waits_for_an_earlier_writer(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(test.cpu, NULL);
    POST(test.cpu, IOTA(x, 1), DAGR_AFTER(gate->event));
    assert_held(SUBMIT(test.queue, IOTA(x, 2)));
    open_gate(gate);
    assert_words(x, 2, 1);
}

static void readers_run_together_and_a_writer_waits_for_them_all(void)
{
    enum { READERS = 100 };
    dagr_buffer *x = make_words("x");
    struct gate *first = make_gate(), *rest = make_gate();
    POST(test.queue, .kernel = first->kernel, DAGR_ARGS(dagr_read(x)));
    for (int i = 0; i < READERS; i++)
        POST(test.queue, .kernel = rest->kernel, DAGR_ARGS(dagr_read(x)));
    latch_await(&rest->entered, READERS);

    dagr_event *writer = SUBMIT(test.queue, ADD(x, 1));
    open_gate(rest);
    assert_held(writer);
    open_gate(first);
    assert_words(x, 1, 0);
}

static int double_from_first_to_second(const dagr_chunk *chunk)
{
    for (size_t i = 0; i < WORDS; i++)
        ((uint32_t *)chunk->arg[1])[i] = 2 * ((const uint32_t *)chunk->arg[0])[i];
    return 0;
}

static void naming_a_buffer_to_read_and_to_write_is_an_update(void)
{
    dagr_kernel *twice = KERNEL(.name = "twice", .cpu = double_from_first_to_second,
                                DEVICE_CODE("KERNEL twice(GLOBAL u32 *a, GLOBAL u32 *b)"
                                            "{ for (int i = 0; i < 256; i++) b[i] = 2 * a[i]; }"));
    dagr_arg (*const modes[][2])(dagr_buffer *) = {
        {dagr_read, dagr_overwrite}, {dagr_overwrite, dagr_read}, {dagr_read, dagr_update},
        {dagr_update, dagr_read},    {dagr_update, dagr_update},
    };
    for (size_t i = 0; i < LENGTH(modes); i++) {
        dagr_buffer *x = wrap_words("x", counting_words(10)), *seen = make_words("seen");
        struct gate *gate = shut_gate(test.cpu, NULL);
        POST(test.queue, .kernel = twice, DAGR_ARGS(modes[i][0](x), modes[i][1](x)),
             DAGR_AFTER(gate->event));
        assert_held(SUBMIT(test.cpu, ACCUMULATE(x, seen)));
        open_gate(gate);
        assert_words(seen, 20, 2);
    }
}

static void a_token_orders_tasks_across_queues_and_moves_nothing(void)
{
    dagr_buffer *token = make_token();
    dagr_buffer *out = make_words("out");
    dagr_event *writer =
        SUBMIT(test.queue, .kernel = kernels.churn, .profiling = true,
               DAGR_ARGS(WORD(SLOW_ROUNDS), dagr_update(out), dagr_overwrite(token)));
    dagr_queue *readers[] = {QUEUE(.profiling = true), QUEUE(.device = "cpu", .profiling = true)};
    dagr_event *near = SUBMIT(readers[0], NOTHING, DAGR_ARGS(dagr_read(token)));
    dagr_event *far = SUBMIT(readers[1], NOTHING, DAGR_ARGS(dagr_read(token)));
    assert_ok(dagr_event_wait(far));
    assert_int_equal(state_of(writer), DAGR_EVENT_DONE);
    assert_ends_before(writer, near);
    assert_ends_before(writer, far);
    assert_int_equal(stats_now().bytes_downloaded, 0);
}

static void a_token_holds_a_reader_on_another_queue(void)
{
    dagr_buffer *tokens[] = {make_token(), BUFFER(.shape = DAGR_SHAPE(3, 0))};
    dagr_kernel *reader = make_caller("reader", count_call, allocate(sizeof(atomic_size_t)));
    for (size_t i = 0; i < LENGTH(tokens); i++) {
        struct gate *gate = shut_gate(test.cpu, tokens[i]);
        dagr_event *read = SUBMIT(test.queue, .kernel = reader, DAGR_ARGS(dagr_read(tokens[i])));
        assert_held(read);
        open_gate(gate);
        assert_ok(dagr_event_wait(read));
    }
    assert_int_equal(stats_now().bytes_uploaded, 0);
}

/* gate -> empty -> follower, where only the empty task names the gate. */
static void assert_follower_waits(struct gate *gate, dagr_event *empty)
{
    dagr_event *follower = SUBMIT(test.queue, NOTHING, DAGR_AFTER(empty));
    assert_held(follower);
    open_gate(gate);
    assert_ok(dagr_event_wait(follower));
}

static void an_empty_range_orders_but_runs_no_code(void)
{
    atomic_size_t calls = 0;
    dagr_kernel *counters[] = {make_caller("counter", count_call, &calls),
                               KERNEL(.name = "host", .host = count_call, .user_data = &calls)};
    const dagr_shape ranges[] = {DAGR_SHAPE(0), DAGR_SHAPE(4, 0), DAGR_SHAPE(4, 0, 4)};
    for (size_t k = 0; k < LENGTH(counters); k++)
        for (size_t r = 0; r < LENGTH(ranges); r++) {
            struct gate *gate = shut_gate(test.cpu, NULL);
            assert_follower_waits(gate, SUBMIT(test.queue, .kernel = counters[k],
                                               .range = ranges[r], DAGR_AFTER(gate->event)));
        }
    assert_int_equal(calls, 0);
}

static void an_empty_overwrite_changes_no_contents(void)
{
    dagr_queue *queues[] = {test.queue, test.cpu};
    for (size_t holder = 0; holder < LENGTH(queues); holder++) {
        dagr_queue *other = queues[1 - holder];
        dagr_buffer *x = make_words("x");
        struct gate *gate = shut_gate(test.cpu, NULL);
        POST(queues[holder], IOTA(x, 7), DAGR_AFTER(gate->event));
        assert_follower_waits(gate, SUBMIT(other, .kernel = kernels.iota, .range = DAGR_SHAPE(0),
                                           DAGR_ARGS(WORD(99), dagr_overwrite(x))));
        POST(other, ADD(x, 1));
        assert_words(x, 8, 1);
    }
}

static void an_empty_copy_or_fill_still_orders(void)
{
    dagr_buffer *from = BUFFER(.shape = DAGR_SHAPE(0)), *to = BUFFER(.shape = DAGR_SHAPE(0));
    struct gate *before_copy = shut_gate(test.cpu, from);
    assert_follower_waits(before_copy, COPY(test.queue, .from = from, .to = to));
    struct gate *before_fill = shut_gate(test.cpu, to);
    assert_follower_waits(before_fill, FILL(test.queue, .to = to));
}

static void submit_copies_the_descriptor_and_its_values(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(test.cpu, NULL);
    uint32_t amount = 3;
    dagr_arg args[] = {dagr_value(&amount, sizeof amount), dagr_update(x)};
    dagr_event *after[] = {gate->event};
    dagr_task task = {.kernel = kernels.add,
                      .range = DAGR_SHAPE(WORDS),
                      .args = args,
                      .arg_count = LENGTH(args),
                      .after = after,
                      .after_count = LENGTH(after)};
    assert_ok(dagr_submit(test.queue, &task, NULL));
    explicit_bzero(&amount, sizeof amount);
    explicit_bzero(args, sizeof args);
    explicit_bzero(after, sizeof after);
    explicit_bzero(&task, sizeof task);
    open_gate(gate);
    assert_words(x, 3, 0);
}

static void tasks_outlive_their_queue_and_kernel(void)
{
    dagr_queue *queue = QUEUE(.in_order = true);
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(queue, NULL);
    for (int i = 0; i < 10; i++)
        POST(queue, ADD(x, 1));
    assert_ok(dagr_queue_destroy(queue));
    assert_ok(dagr_kernel_destroy(kernels.add));
    open_gate(gate);
    assert_words(x, 10, 0);
}

static int destroy_own_queue_and_kernel(const dagr_chunk *chunk)
{
    EXPECT(dagr_queue_destroy(*(dagr_queue *const *)chunk->arg[0]) == DAGR_OK);
    EXPECT(dagr_kernel_destroy(*(dagr_kernel *const *)chunk->arg[1]) == DAGR_OK);
    return 0;
}

static void a_task_may_destroy_its_own_queue_and_kernel(void)
{
    dagr_kernel *kernel = make_caller("last one out", destroy_own_queue_and_kernel, NULL);
    struct gate *gate = shut_gate(test.cpu, NULL);
    dagr_event *event = SUBMIT(test.queue, .kernel = kernel, DAGR_AFTER(gate->event),
                               DAGR_ARGS(DAGR_VALUE(test.queue), DAGR_VALUE(kernel)));
    open_gate(gate);
    assert_ok(dagr_event_wait(event));
}

typedef struct tree {
    dagr_kernel *branch;
    dagr_buffer *leaves;
} tree;

static int branch(const dagr_chunk *chunk)
{
    const tree *self = chunk->user_data;
    const uint32_t depth = *(const uint32_t *)chunk->arg[0];
    if (depth == 0)
        return TRY(test.queue, ADD(self->leaves, 1));
    for (int side = 0; side < 2; side++)
        POST(test.queue, .kernel = self->branch, DAGR_ARGS(WORD(depth - 1)));
    return 0;
}

static void a_queue_wait_covers_tasks_that_tasks_submit(void)
{
    enum { DEPTH = 6 };
    assert_ok(dagr_kernel_build(kernels.add, test.queue));
    for (int on_host = 0; on_host < 2; on_host++) {
        tree self = {.leaves = make_words("leaves")};
        self.branch = on_host ? KERNEL(.name = "branch", .host = branch, .user_data = &self)
                              : make_caller("branch", branch, &self);
        POST(test.queue, .kernel = self.branch, DAGR_ARGS(WORD(DEPTH)));
        assert_ok(dagr_queue_wait(test.queue));
        assert_words(self.leaves, 1 << DEPTH, 0);
    }
}

static int submit_overwrite(const dagr_chunk *chunk)
{
    return TRY(test.queue, IOTA(chunk->user_data, 100));
}

/* The parent is submitted before the addition, but its child after. */
static void a_nested_task_takes_its_place_when_it_is_submitted(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(test.cpu, NULL);
    POST(test.queue, .kernel = KERNEL(.name = "parent", .host = submit_overwrite, .user_data = x),
         DAGR_AFTER(gate->event));
    POST(test.queue, ADD(x, 1), DAGR_AFTER(gate->event));
    open_gate(gate);
    assert_ok(dagr_queue_wait(test.queue));
    assert_words(x, 100, 1);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, a_kernel_behind_a_gate_runs_once_it_opens),
        TEST(ALL, an_independent_task_passes_one_that_is_held),
        TEST(ALL, an_in_order_queue_orders_independent_tasks),
        TEST(ALL, a_task_waits_for_every_event_it_names),
        TEST(ALL, a_writer_waits_for_an_earlier_reader),
        TEST(ALL, an_overwrite_waits_for_an_earlier_writer),
        TEST(ALL, readers_run_together_and_a_writer_waits_for_them_all),
        TEST(ALL, naming_a_buffer_to_read_and_to_write_is_an_update),
        TEST(ALL, a_token_orders_tasks_across_queues_and_moves_nothing),
        TEST(ALL, a_token_holds_a_reader_on_another_queue),
        TEST(ALL, an_empty_range_orders_but_runs_no_code),
        TEST(ALL, an_empty_overwrite_changes_no_contents),
        TEST(ALL, an_empty_copy_or_fill_still_orders),
        TEST(ALL, submit_copies_the_descriptor_and_its_values),
        TEST(ALL, tasks_outlive_their_queue_and_kernel),
        TEST(ALL, a_task_may_destroy_its_own_queue_and_kernel),
        TEST(ALL, a_queue_wait_covers_tasks_that_tasks_submit),
        TEST(ALL, a_nested_task_takes_its_place_when_it_is_submitted),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
