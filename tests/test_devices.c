/* Listing devices, and choosing one with a string. */
#include "support/support.h"

#include <link.h>

static const char *id_of(const char *device_string)
{
    dagr_device_info device;
    assert_ok(dagr_device_find(device_string, &device));
    return device.id;
}

static void assert_no_queue(const char *device_string, dagr_status status, const char *message_part)
{
    dagr_device_info device;
    dagr_queue *queue;
    assert_error(dagr_device_find(device_string, &device), status, message_part);
    assert_error(
        dagr_queue_create(test.runtime, &(dagr_queue_desc){.device = device_string}, &queue),
        status, message_part);
}

static void the_list_is_the_cpu_then_cuda_then_opencl(void)
{
    static const char *const prefixes[] = {"cpu", "cuda", "opencl"};
    size_t seen[LENGTH(prefixes)] = {0};
    dagr_backend previous = DAGR_BACKEND_CPU;
    dagr_device_info device;
    for (size_t i = 0; i < dagr_device_count(); i++) {
        assert_ok(dagr_device_get(i, &device));
        assert_in_range(device.backend, previous, DAGR_BACKEND_OPENCL);
        previous = device.backend;
        char id[32];
        snprintf(id, sizeof id, "%s:%zu", prefixes[device.backend], seen[device.backend]++);
        assert_string_equal(device.id, i == 0 ? "cpu" : id);
    }
    assert_int_equal(seen[DAGR_BACKEND_CPU], 1);
    assert_at_most(2, seen[DAGR_BACKEND_OPENCL]);
    assert_error(dagr_device_get(dagr_device_count(), &device), DAGR_ERROR_NO_DEVICE, NULL);
}

static void a_device_describes_itself_and_is_found_by_its_id(void)
{
    assert_string_equal(test.device.id, test.device_id);
    assert_string_equal(id_of(test.device.id), test.device.id);
    assert_string_not_equal(test.device.name, "");
    assert_int_not_equal(test.device.compute_units, 0);
    assert_in_range(test.device.largest_buffer_bytes, MIB(1), test.device.memory_bytes);
    if (test.device.backend != DAGR_BACKEND_OPENCL) {
        assert_int_equal(test.device.is_gpu, test.device.backend == DAGR_BACKEND_CUDA);
        assert_false(test.device.takes_spirv);
    }
}

static void a_string_selects_the_first_entry_that_exists_whatever_its_case_and_spaces(void)
{
    assert_string_equal(id_of(NULL), "cpu");
    assert_string_equal(id_of("opencl"), "opencl:0");
    assert_string_equal(id_of("  OpenCL:1 "), "opencl:1");
    assert_string_equal(id_of("CPU,opencl"), "cpu");
    assert_string_equal(id_of("cuda:99, gpu:99 ,opencl:99, opencl:1, cpu"), "opencl:1");
}

static void gpu_means_the_first_gpu_in_the_list(void)
{
    const char *expected = "cpu";
    for (size_t i = dagr_device_count(); i-- > 0;) {
        dagr_device_info device;
        assert_ok(dagr_device_get(i, &device));
        if (device.is_gpu)
            expected = device.id;
    }
    assert_string_equal(id_of("gpu,cpu"), expected);
    assert_string_equal(id_of("gpu:0,cpu"), expected);
}

static void a_device_that_does_not_exist_is_named_in_the_error(void)
{
    assert_no_queue("opencl:99", DAGR_ERROR_NO_DEVICE, "opencl:99");
    assert_no_queue("cuda:99,gpu:98", DAGR_ERROR_NO_DEVICE, "gpu:98");
    assert_no_queue("cpu+opencl:99", DAGR_ERROR_NO_DEVICE, "opencl:99");
}

static void a_string_that_makes_no_sense_is_refused_even_if_another_entry_would_do(void)
{
    static const char *const strings[] = {"abacus",    "cuda:",       "cuda:x",     "opencl:-1",
                                          "opencl:0x", "opencl:0:0",  "abacus,cpu", "cpu,abacus",
                                          "cpu,",      "cpus",        ",",          "cpu+",
                                          "+cpu",      "cpu++opencl", "cpu+abacus", "all:0"};
    for (size_t i = 0; i < LENGTH(strings); i++)
        assert_no_queue(strings[i], DAGR_ERROR_INVALID, strings[i]);
}

static int has_name(struct dl_phdr_info *library, size_t size, void *name)
{
    (void)size;
    return strstr(library->dlpi_name, name) != NULL;
}

static bool is_loaded(const char *name)
{
    return dl_iterate_phdr(has_name, (void *)name);
}

static void use_the_cpu_then_opencl(void)
{
    fixture_open(2);
    assert_ok(dagr_event_wait(SUBMIT(QUEUE(.device = "cpu,gpu"), NOTHING)));
    assert_false(is_loaded("libcuda") || is_loaded("libOpenCL") || is_loaded("libnvrtc"));
    QUEUE(.device = "opencl");
    assert_true(is_loaded("libOpenCL"));
    fixture_close();
}

static void a_driver_is_loaded_only_when_its_device_is_asked_for(void)
{
    assert_child_is_silent(use_the_cpu_then_opencl);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, the_list_is_the_cpu_then_cuda_then_opencl),
        TEST(ALL, a_device_describes_itself_and_is_found_by_its_id),
        TEST(CPU, a_string_selects_the_first_entry_that_exists_whatever_its_case_and_spaces),
        TEST(CPU, gpu_means_the_first_gpu_in_the_list),
        TEST(CPU, a_device_that_does_not_exist_is_named_in_the_error),
        TEST(CPU, a_string_that_makes_no_sense_is_refused_even_if_another_entry_would_do),
        CHILD(use_the_cpu_then_opencl),
        TEST(CPU, a_driver_is_loaded_only_when_its_device_is_asked_for),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
