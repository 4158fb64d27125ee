/* Programs whose data exceeds a device's budget. */
#include "support/support.h"

static void every_value_survives_eviction(void)
{
    enum { COUNT = 100, RESIDENT = 32 };
    const size_t bytes = MIB(2) / (SANITIZED ? 16 : 1);
    const dagr_shape shape = DAGR_SHAPE(bytes / sizeof(uint32_t));
    set_budget(RESIDENT * bytes);
    dagr_buffer *buffers[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        buffers[i] = BUFFER(.host = i % 2 ? allocate(bytes) : NULL,
                            .element_size = sizeof(uint32_t), .shape = shape);
        POST(test.queue, SCRAMBLE(dagr_overwrite(buffers[i]), shape, 0, 1000 * i));
    }
    for (uint32_t i = 0; i < COUNT; i++)
        POST(test.queue, SCRAMBLE(dagr_update(buffers[i]), shape, 1, 7));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_words(buffers[i], 1000 * i + 7, 2);
    assert_at_most(2 * (COUNT - RESIDENT), stats_now().evictions);
}

static void an_array_larger_than_the_budget_works_tile_by_tile(void)
{
    enum { TILE = 32, TILES = 6, ORDER = TILE * TILES };
    set_budget(sizeof(uint32_t) * 3 * TILE * TILE);
    grid *x = make_grid(DAGR_SHAPE(ORDER, ORDER), 1);
    /* The second sweep's tiles straddle the first's. */
    for (size_t shift = 0; shift < TILE; shift += TILE / 2 + 1)
        for (size_t j = shift; j + TILE <= ORDER; j += TILE)
            for (size_t i = shift; i + TILE <= ORDER; i += TILE)
                update_box(x, test.queue, BOX2(i, j, TILE, TILE));
    assert_written_back(x);
    assert_at_most(TILES * TILES, stats_now().evictions);
}

enum { SUBMITTERS = 4, PAIRS = 100, TERMS = 5 };

typedef struct sums {
    dagr_buffer *terms[TERMS], *totals[SUBMITTERS];
} sums;

static void add_terms(size_t index, void *data)
{
    const sums *self = data;
    dagr_queue *queue = QUEUE(.in_order = index % 2);
    for (size_t i = 0; i < PAIRS; i++)
        POST(queue,
             ACCUMULATE(self->terms[(index + i) % TERMS], self->totals[(index + i) % SUBMITTERS]));
    assert_ok(dagr_queue_wait(queue));
}

static void two_buffer_tasks_all_finish_with_room_for_exactly_two(void)
{
    set_budget(2 * WORDS_BYTES);
    sums self;
    for (size_t i = 0; i < TERMS; i++)
        self.terms[i] = wrap_words("term", counting_words(1));
    for (size_t i = 0; i < SUBMITTERS; i++)
        self.totals[i] = make_words("total");
    run_threads(SUBMITTERS, add_terms, &self);
    for (size_t i = 0; i < SUBMITTERS; i++)
        assert_words(self.totals[i], PAIRS, PAIRS);
}

static void a_task_that_cannot_fit_is_refused_at_once_with_both_sizes(void)
{
    set_budget(1500);
    dagr_buffer *x = wrap_words("x", counting_words(0)), *sum = make_words("sum");
    struct gate *gate = shut_gate(test.cpu, x);
    assert_error(TRY(test.queue, ACCUMULATE(x, sum)), DAGR_ERROR_LIMIT, "accumulate");
    assert_contains(dagr_last_error(), "2048");
    assert_contains(dagr_last_error(), "1500");
    open_gate(gate);

    POST(test.queue, ACCUMULATE(x, x)); /* a region counts once */
    POST(test.queue, ADD(sum, 1));
    set_budget(0);
    POST(test.queue, ACCUMULATE(x, sum));
    assert_words(sum, 1, 2);
}

/* Gives the device room for that many buffers, and fills it with as many, the first oldest. */
static void fill_the_device(dagr_buffer **buffers, size_t count)
{
    set_budget(count * WORDS_BYTES);
    for (size_t i = 0; i < count; i++) {
        buffers[i] = wrap_words("resident", counting_words(0));
        POST(test.queue, ADD(buffers[i], 1));
    }
    assert_words_moved(test.queue, count * WORDS, 0);
    assert_int_equal(stats_now().evictions, 0);
}

static void run_on_a_new_buffer(void)
{
    assert_ok(dagr_event_wait(SUBMIT(test.queue, ADD(make_words("newcomer"), 1))));
}

static void the_least_recently_used_region_goes_and_is_written_back_only_if_changed(void)
{
    dagr_buffer *buffers[3];
    fill_the_device(buffers, 3);
    POST(test.queue, ADD(buffers[0], 1));
    assert_words(buffers[2], 1, 1);
    assert_words_moved(test.queue, 3 * WORDS, WORDS);

    run_on_a_new_buffer();
    assert_words(buffers[1], 1, 1);
    assert_words_moved(test.queue, 3 * WORDS, 2 * WORDS);
    run_on_a_new_buffer();
    POST(test.queue, ADD(buffers[0], 1));
    assert_words_moved(test.queue, 3 * WORDS, 2 * WORDS);
    assert_int_equal(stats_now().evictions, 2);
}

static void a_region_behind_a_gate_stays_while_an_idle_one_can_go(void)
{
    dagr_buffer *buffers[2];
    fill_the_device(buffers, 2);
    struct gate *gate = shut_gate(test.cpu, NULL);
    POST(test.queue, ADD(buffers[0], 1), DAGR_AFTER(gate->event));
    assert_ok(dagr_event_wait(SUBMIT(test.queue, ADD(buffers[1], 1))));
    for (int i = 0; i < 3; i++)
        run_on_a_new_buffer();
    open_gate(gate);
    assert_words(buffers[0], 2, 1);
    assert_words(buffers[1], 2, 1);
}

static void submit_does_not_wait_for_a_region_that_it_must_evict(void)
{
    dagr_buffer *resident, *newcomer = make_words("newcomer");
    fill_the_device(&resident, 1);
    struct gate *gate = shut_gate(test.cpu, NULL);
    POST(test.queue, ADD(resident, 1), DAGR_AFTER(gate->event));
    POST(test.queue, ADD(newcomer, 5));
    POST(test.queue, ADD(resident, 1));
    open_gate(gate);
    assert_words(newcomer, 5, 0);
    assert_words(resident, 3, 1);
}

static void a_region_that_will_not_be_needed_is_written_back_and_goes_first(void)
{
    dagr_buffer *buffers[3];
    fill_the_device(buffers, 3);
    assert_ok(dagr_wont_need(test.queue, dagr_boxed(dagr_read(buffers[1]), BOX1(1, WORDS - 1))));
    assert_ok(dagr_wont_need(test.queue, dagr_read(buffers[2])));
    while (stats_now().bytes_downloaded == 0)
        sleep_ns(MILLISECONDS(1));

    run_on_a_new_buffer();
    POST(test.queue, ACCUMULATE(buffers[0], buffers[1]));
    assert_words(buffers[2], 1, 1);
    assert_words_moved(test.queue, 3 * WORDS, WORDS);
    assert_int_equal(stats_now().evictions, 1);
    assert_invalid(dagr_wont_need(test.queue, dagr_update(buffers[0])), "read");
}

static void a_lower_budget_holds_from_the_next_submit(void)
{
    dagr_buffer *buffers[6];
    fill_the_device(buffers, 6);
    set_budget(2 * WORDS_BYTES);
    run_on_a_new_buffer();
    assert_int_equal(stats_now().evictions, 5);
    for (size_t i = 0; i < LENGTH(buffers); i++)
        assert_words(buffers[i], 1, 1);
}

static void a_destroyed_buffer_gives_its_room_back(void)
{
    dagr_buffer *buffers[2];
    fill_the_device(buffers, 2);
    assert_ok(dagr_buffer_destroy(buffers[1]));
    run_on_a_new_buffer();
    assert_int_equal(stats_now().evictions, 0);
}

static dagr_status try_a_task_of(size_t bytes)
{
    return dagr_fill(test.queue, &(dagr_fill_desc){.to = BUFFER(.shape = DAGR_SHAPE(bytes))}, NULL);
}

static void dagr_memory_budget_sets_the_default_in_bytes_with_an_optional_unit(void)
{
    static const struct {
        const char *text, *in_bytes;
    } settings[] = {{"3000", "3000"}, {"5K", "5120"}, {"2M", "2097152"}, {"1G", "1073741824"}};
    test.device_id = device_elsewhere();
    for (size_t i = 0; i < LENGTH(settings); i++) {
        setenv("DAGR_MEMORY_BUDGET", settings[i].text, 1);
        fixture_reopen(TEST_THREADS, NULL);
        set_budget(1);
        set_budget(0);
        const size_t bytes = strtoull(settings[i].in_bytes, NULL, 10);
        assert_error(try_a_task_of(bytes + 1), DAGR_ERROR_LIMIT, settings[i].in_bytes);
        assert_ok(try_a_task_of(least(bytes, MIB(2))));
    }
}

static void only_a_device_that_exists_and_has_its_own_memory_has_a_budget(void)
{
    assert_invalid(dagr_device_set_budget(NULL, "opencl", 1), "runtime");
    assert_invalid(dagr_device_set_budget(test.runtime, "abacus", 1), "abacus");
    assert_invalid(dagr_device_set_budget(test.runtime, "cpu", 1), "cpu");
    assert_error(dagr_device_set_budget(test.runtime, "opencl:99", 1), DAGR_ERROR_NO_DEVICE,
                 "opencl:99");
}

static void an_idle_region_is_found_behind_any_number_of_blocked_ones(void)
{
    enum { BLOCKED = 150 };
    set_budget((BLOCKED + 1) * WORDS_BYTES);
    struct gate *gate = shut_gate(test.cpu, NULL);
    for (int i = 0; i < BLOCKED; i++) {
        dagr_buffer *blocked = make_words("blocked");
        POST(test.queue, ADD(blocked, 1), DAGR_AFTER(gate->event));
        if (i == 0)
            assert_ok(dagr_wont_need(test.queue, dagr_read(blocked)));
    }
    assert_ok(dagr_event_wait(SUBMIT(test.queue, ADD(make_words("idle"), 1))));
    dagr_buffer *newcomer = make_words("newcomer");
    POST(test.queue, ADD(newcomer, 7));
    assert_words(newcomer, 7, 0);
    open_gate(gate);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(DEVICES, every_value_survives_eviction),
        TEST(DEVICES, an_array_larger_than_the_budget_works_tile_by_tile),
        TEST(DEVICES, two_buffer_tasks_all_finish_with_room_for_exactly_two),
        TEST(DEVICES, a_task_that_cannot_fit_is_refused_at_once_with_both_sizes),
        TEST(DEVICES, the_least_recently_used_region_goes_and_is_written_back_only_if_changed),
        TEST(DEVICES, a_region_behind_a_gate_stays_while_an_idle_one_can_go),
        TEST(DEVICES, submit_does_not_wait_for_a_region_that_it_must_evict),
        TEST(DEVICES, a_region_that_will_not_be_needed_is_written_back_and_goes_first),
        TEST(DEVICES, a_lower_budget_holds_from_the_next_submit),
        TEST(DEVICES, a_destroyed_buffer_gives_its_room_back),
        TEST(CPU, dagr_memory_budget_sets_the_default_in_bytes_with_an_optional_unit),
        TEST(CPU, only_a_device_that_exists_and_has_its_own_memory_has_a_budget),
        TEST(DEVICES, an_idle_region_is_found_behind_any_number_of_blocked_ones),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
