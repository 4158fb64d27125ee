/* Device times over simulated hours, from a clock like CUDA's: it drifts, and gives differences as
 * a float of milliseconds. */
#include "device/timebase.h"
#include "unit.h"

#define HOUR (3600ULL * SECOND)

enum { KERNEL = 10 * MICROSECOND, LAUNCH_DELAY = 5 * MICROSECOND };

struct simulation {
    double rate; /* of the device's clock against the host's */
    uint64_t anchor_truth, anchor_time, nudge;
};

static int64_t elapsed(const struct simulation *simulation, uint64_t from, uint64_t to)
{
    float milliseconds = (float)((double)(to - from) * simulation->rate / MILLISECOND);
    return (int64_t)((double)milliseconds * MILLISECOND + 0.5);
}

/* Runs a kernel that is sent at `sent` and noticed `lateness` after it ends, and checks its times.
 */
static void run_kernel(struct simulation *simulation, uint64_t sent, uint64_t lateness)
{
    uint64_t start = sent + LAUNCH_DELAY, end = start + KERNEL;
    struct reading reading = {elapsed(simulation, start, end),
                              elapsed(simulation, simulation->anchor_truth, end)};
    struct interval seen = {sent, end + lateness};
    struct interval ran =
        timebase_place(simulation->anchor_time, reading, seen, &simulation->nudge);
    assert_in_range(ran.end - ran.start, KERNEL - 2, KERNEL + 2);
    assert_in_range(ran.start, seen.start, seen.end - KERNEL + 2);
    simulation->anchor_truth = end;
    simulation->anchor_time = ran.end;
}

static void a_kernel_shows_the_same_duration_an_hour_and_a_day_later(void **state)
{
    (void)state;
    for (int ppm = -100; ppm <= 100; ppm += 50) {
        struct simulation simulation = {1 + ppm * 1e-6, HOUR, HOUR, 0};
        run_kernel(&simulation, HOUR, 2 * MICROSECOND);
        run_kernel(&simulation, 2 * HOUR, 2 * MICROSECOND);
        run_kernel(&simulation, 26 * HOUR, 2 * MICROSECOND);
    }
}

/* A device that is never idle is never calibrated again, so only nudges correct its clock. */
static void under_an_hour_of_load_no_nudge_exceeds_the_lateness_of_polling(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int ppm = -100; ppm <= 100; ppm += 200) {
        struct simulation simulation = {1 + ppm * 1e-6, HOUR, HOUR, 0};
        for (uint64_t now = HOUR; now < 2 * HOUR; now += 10 * MILLISECOND)
            run_kernel(&simulation, now, random_below(&seed, LONGEST_NAP));
        assert_in_range(simulation.nudge, 1, LONGEST_NAP);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_shows_the_same_duration_an_hour_and_a_day_later),
        cmocka_unit_test(under_an_hour_of_load_no_nudge_exceeds_the_lateness_of_polling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
