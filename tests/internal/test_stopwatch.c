/* The clock of traces, against the real one. */
#include "trace/stopwatch.h"
#include "unit.h"

static void it_stays_within_a_microsecond_of_the_real_clock(void **state)
{
    (void)state;
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 20000; i++) {
            uint64_t before = clock_now(), time = stopwatch_now();
            assert_in_range(time, before - MICROSECOND, clock_now() + MICROSECOND);
        }
        nanosleep(&(struct timespec){.tv_nsec = round * 100 * MICROSECOND}, NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_stays_within_a_microsecond_of_the_real_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
