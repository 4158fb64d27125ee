/* Defaults that come from the environment and the affinity mask. */
#include "support/support.h"

#include <sched.h>

static size_t threads_given(size_t asked)
{
    dagr_runtime *runtime;
    assert_ok(dagr_runtime_create(&(dagr_runtime_desc){.threads = asked}, &runtime));
    const size_t threads = dagr_runtime_threads(runtime);
    assert_ok(dagr_runtime_destroy(runtime));
    return threads;
}

static void assert_setting_refused(const char *name, const char *value, dagr_status status)
{
    dagr_runtime *runtime;
    setenv(name, value, 1);
    assert_error(dagr_runtime_create(NULL, &runtime), status, name);
    assert_contains(dagr_last_error(), value);
    unsetenv(name);
}

static void dagr_threads_sets_the_default_thread_count(void)
{
    setenv("DAGR_THREADS", "3", 1);
    assert_int_equal(threads_given(0), 3);
    assert_int_equal(threads_given(5), 5);
}

static void a_number_that_makes_no_sense_is_refused(void)
{
    static const char *const values[] = {"many", "-1", "2x", "1.5", "99999999999999999999999"};
    for (size_t i = 0; i < LENGTH(values); i++) {
        assert_setting_refused("DAGR_THREADS", values[i], DAGR_ERROR_INVALID);
        assert_setting_refused("DAGR_IN_PLACE", values[i], DAGR_ERROR_INVALID);
        assert_setting_refused("DAGR_MEMORY_BUDGET", values[i], DAGR_ERROR_INVALID);
    }
    static const char *const budgets[] = {"G", "1.5G", "1KK", "-1M", "17179869185G"};
    for (size_t i = 0; i < LENGTH(budgets); i++)
        assert_setting_refused("DAGR_MEMORY_BUDGET", budgets[i], DAGR_ERROR_INVALID);
    assert_setting_refused("DAGR_THREADS", "0", DAGR_ERROR_INVALID);
    assert_setting_refused("DAGR_THREADS", "4097", DAGR_ERROR_INVALID);
    assert_setting_refused("DAGR_IN_PLACE", "2", DAGR_ERROR_INVALID);
}

static void dagr_device_sets_the_default_device(void)
{
    setenv("DAGR_DEVICE", "cuda:99,opencl:1", 1);
    dagr_queue *queue;
    dagr_device_info device;
    assert_ok(dagr_device_find(NULL, &device));
    assert_string_equal(device.id, "opencl:1");
    assert_ok(dagr_queue_create(test.runtime, NULL, &queue));
    assert_ok(dagr_queue_device(queue, &device));
    assert_string_equal(device.id, "opencl:1");
    assert_ok(dagr_queue_device(QUEUE(.device = "cpu"), &device));
    assert_string_equal(device.id, "cpu");
}

static void a_default_device_that_cannot_be_had_is_blamed_on_the_setting(void)
{
    dagr_queue *queue;
    setenv("DAGR_DEVICE", "abacus", 1);
    assert_invalid(dagr_queue_create(test.runtime, NULL, &queue), "DAGR_DEVICE");
    assert_contains(dagr_last_error(), "abacus");
    setenv("DAGR_DEVICE", "opencl:99", 1);
    assert_error(dagr_queue_create(test.runtime, NULL, &queue), DAGR_ERROR_NO_DEVICE,
                 "DAGR_DEVICE");
}

static void narrow_the_affinity_mask_to_one_core(void)
{
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    assert_in_range(threads_given(0), 1, CPU_COUNT(&cores));

    const int current = sched_getcpu();
    CPU_ZERO(&cores);
    CPU_SET(current, &cores);
    assert_int_equal(sched_setaffinity(0, sizeof cores, &cores), 0);
    assert_int_equal(threads_given(0), 1);
}

static void the_default_thread_count_follows_the_affinity_mask(void)
{
    assert_child_is_silent(narrow_the_affinity_mask_to_one_core);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, dagr_threads_sets_the_default_thread_count),
        TEST(CPU, a_number_that_makes_no_sense_is_refused),
        TEST(CPU, dagr_device_sets_the_default_device),
        TEST(CPU, a_default_device_that_cannot_be_had_is_blamed_on_the_setting),
        CHILD(narrow_the_affinity_mask_to_one_core),
        TEST(CPU, the_default_thread_count_follows_the_affinity_mask),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
