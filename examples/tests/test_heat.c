/* The stencil's result on each mix of devices, and the bytes that move between them. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

/* How many rows take each route in a step. */
struct split {
    const char *devices;
    int uploaded, downloaded, between_devices;
};

/* clang-format off */
#define MOVES(devices, ...) \
    {"moves only halo rows on " devices, moves_only_halo_rows, \
     .initial_state = &(struct split){devices, __VA_ARGS__}}
#define AWKWARD(devices) \
    {"awkward sizes on " devices, is_right_for_awkward_sizes, .initial_state = (devices)}
/* clang-format on */

static void require_devices(const char *devices)
{
    char list[64], *rest = list;
    snprintf(list, sizeof list, "%s", devices);
    while (rest)
        require_device(strsep(&rest, ","));
}

static void assert_matches_serial(const struct outcome *outcome)
{
    assert_succeeded(outcome);
    assert_true(printed(outcome, "wrong") == 0);
    assert_true(printed(outcome, "checksum") == printed(outcome, "serial_checksum"));
}

static const struct outcome *assert_right(const char *devices, int width, int height, int steps)
{
    const struct outcome *outcome = run("heat", "--devices %s --width %d --height %d --steps %d",
                                        devices, width, height, steps);
    assert_matches_serial(outcome);
    return outcome;
}

static void moves_only_halo_rows(void **state)
{
    const struct split *split = *state;
    require_devices(split->devices);
    const int width = 67;
    const double row = width * (double)sizeof(float);
    const struct outcome *outcome = assert_right(split->devices, width, 101, 9);
    assert_true(printed(outcome, "bytes_uploaded_per_step") == split->uploaded * row);
    assert_true(printed(outcome, "bytes_downloaded_per_step") == split->downloaded * row);
    assert_true(printed(outcome, "bytes_between_devices_per_step") == split->between_devices * row);
    assert_true(printed(outcome, "bytes_within_devices_per_step") == 0);
}

static void is_right_for_awkward_sizes(void **state)
{
    require_devices(*state);
    assert_right(*state, 1, 1, 1);
    assert_right(*state, 5, 2, 4); /* fewer rows than devices */
    assert_right(*state, 1, 37, 5);
    assert_right(*state, 131, 4, 6);
}

/* One cell of 2, between rows of 1 and 5, becomes (3 * 2 + 1 + 5) / 5. */
static void takes_the_mean_of_five_cells(void **state)
{
    (void)state;
    assert_float_equal(printed(assert_right("cpu", 1, 1, 1), "checksum"), 1 + 2.4 + 5, 1e-6);
}

static void chooses_devices_by_itself(void **state)
{
    (void)state;
    const struct outcome *outcome = run("heat", "--width 64 --height 64");
    assert_matches_serial(outcome);
    assert_contains(outcome->out, "device_0: ");
}

static void refuses_bad_options(void **state)
{
    (void)state;
    assert_refused(run("heat", "--width 0"), 2, "--width takes a whole number");
    assert_refused(run("heat", "--height -1"), 2, "--height takes a whole number");
    assert_refused(run("heat", "--steps many"), 2, "--steps takes a whole number");
    assert_refused(run("heat", "cpu"), 2, "usage: heat");
    assert_refused(run("heat", "--devices cpu,abacus"), 1, "abacus");
}

int main(void)
{
    setenv("POCL_DEVICES", "pthread pthread", 1); /* two OpenCL devices on any machine */
    const struct CMUnitTest tests[] = {
        MOVES("cpu,cpu,cpu", 0, 0, 0),
        MOVES("opencl", 0, 0, 0),
        MOVES("cpu,opencl", 1, 1, 0),
        MOVES("opencl:0,opencl:1", 2, 2, 0),
        MOVES("opencl:0,cpu,opencl:1", 2, 2, 0),
        MOVES("opencl:0,opencl:1,opencl:0", 4, 4, 0),
        MOVES("cuda,cpu", 1, 1, 0),
        MOVES("cuda,opencl", 2, 2, 0),
        MOVES("cuda:0,cuda:1", 0, 0, 2),
        AWKWARD("cpu,cpu,cpu"),
        AWKWARD("opencl:0,opencl:1,cpu"),
        AWKWARD("opencl,opencl,cpu"),
        AWKWARD("cuda,cuda,cpu"),
        cmocka_unit_test(takes_the_mean_of_five_cells),
        cmocka_unit_test(chooses_devices_by_itself),
        cmocka_unit_test(refuses_bad_options),
    };
    return cmocka_run_group_tests(tests, enter_temporary_folder, remove_temporary_folder);
}
