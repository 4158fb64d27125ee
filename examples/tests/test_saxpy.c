#include "harness.h"

static void is_right_on(void **state)
{
    const char *device = *state;
    require_device(device);
    const struct outcome *outcome = run("saxpy", "%s", device);
    assert_succeeded(outcome);
    assert_contains(outcome->out, device);
    assert_true(printed(outcome, "wrong") == 0);
}

static void defaults_to_the_cpu(void **state)
{
    (void)state;
    const struct outcome *outcome = run("saxpy", " ");
    assert_succeeded(outcome);
    assert_contains(outcome->out, "device: cpu");
}

static void names_an_unknown_device(void **state)
{
    (void)state;
    assert_refused(run("saxpy", "abacus"), 1, "abacus");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"is_right_on cpu", is_right_on, .initial_state = "cpu"},
        {"is_right_on cuda", is_right_on, .initial_state = "cuda"},
        {"is_right_on opencl", is_right_on, .initial_state = "opencl"},
        cmocka_unit_test(defaults_to_the_cpu),
        cmocka_unit_test(names_an_unknown_device),
    };
    return cmocka_run_group_tests(tests, enter_temporary_folder, remove_temporary_folder);
}
