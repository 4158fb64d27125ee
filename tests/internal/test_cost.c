/* Which kernels count as quick, given made-up durations. */
#include "graph/cost.h"
#include "unit.h"

static void record(struct cost *cost, size_t items, uint64_t took, int times)
{
    while (times--)
        cost_record(cost, items, took);
}

static void a_kernel_is_quick_only_once_it_has_been_seen_to_be(void **state)
{
    (void)state;
    struct cost cost = {0};
    assert_false(cost_is_quick(&cost, 1));
    record(&cost, 1, 10 * MICROSECOND, 100);
    assert_false(cost_is_quick(&cost, 1));
    record(&cost, 1, 30, 1);
    assert_true(cost_is_quick(&cost, 1));
}

static void one_long_run_ends_it_and_an_interrupt_does_not(void **state)
{
    (void)state;
    struct cost cost = {0};
    record(&cost, 1, 30, 1);
    record(&cost, 1, 5 * MICROSECOND, 1);
    assert_true(cost_is_quick(&cost, 1));
    assert_true(cost_is_in_doubt(&cost));
    record(&cost, 1, 100 * MICROSECOND, 1);
    assert_false(cost_is_quick(&cost, 1));
}

static void a_kernel_that_turns_short_again_recovers(void **state)
{
    (void)state;
    struct cost cost = {0};
    record(&cost, 1, 30, 1);
    record(&cost, 1, 3600ULL * SECOND, 10);
    record(&cost, 1, 30, 3 * OVERRUNS_FORGIVEN);
    assert_true(cost_is_quick(&cost, 1));
    assert_false(cost_is_in_doubt(&cost));
}

static void small_ranges_say_nothing_of_large_ones(void **state)
{
    (void)state;
    struct cost cost = {0};
    record(&cost, 64, 30, 1);
    record(&cost, 1 << 20, MILLISECOND, 10);
    assert_true(cost_is_quick(&cost, 64));
    assert_false(cost_is_quick(&cost, 65));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_is_quick_only_once_it_has_been_seen_to_be),
        cmocka_unit_test(one_long_run_ends_it_and_an_interrupt_does_not),
        cmocka_unit_test(a_kernel_that_turns_short_again_recovers),
        cmocka_unit_test(small_ranges_say_nothing_of_large_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
