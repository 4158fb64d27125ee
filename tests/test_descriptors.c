/* Descriptors have defaults, are copied, and may be older or newer than the library's. */
#include "support/support.h"

/* A structure as a later header might declare it. */
#define NEWER(type)                                                                                \
    struct {                                                                                       \
        type known;                                                                                \
        uint64_t added;                                                                            \
    }

static void the_version_matches_the_header(void)
{
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", DAGR_VERSION_MAJOR, DAGR_VERSION_MINOR,
             DAGR_VERSION_PATCH);
    assert_string_equal(dagr_version(), version);
}

static void null_descriptors_give_an_untimed_out_of_order_cpu_queue_and_a_token(void)
{
    dagr_queue *queue;
    dagr_buffer *token;
    dagr_device_info device;
    assert_ok(dagr_queue_create(test.runtime, NULL, &queue));
    assert_ok(dagr_buffer_create(test.runtime, NULL, &token));
    assert_ok(dagr_queue_device(queue, &device));
    assert_string_equal(device.id, "cpu");

    struct gate *gate = shut_gate(queue, token);
    dagr_event *independent = SUBMIT(queue, NOTHING);
    assert_ok(dagr_event_wait(independent));
    assert_error(dagr_event_time(independent, DAGR_TIME_END, &(uint64_t){0}), DAGR_ERROR_NOT_TIMED,
                 NULL);
    assert_held(SUBMIT(queue, NOTHING, DAGR_ARGS(dagr_read(token))));
    assert_error(dagr_queue_wait_for(queue, 0), DAGR_ERROR_TIMEOUT, "cpu");
    open_gate(gate);
}

static void names_and_code_are_copied(void)
{
    char queue_name[] = "lane", buffer_name[] = "ledger", kernel_name[] = "poke";
    char entry[] = "set_first", option[] = "-DVALUE=7";
    char opencl[] = "kernel void set_first(global uint *out) { *out = VALUE; }";
    char cuda[] = "extern \"C\" __global__ void set_first(unsigned *out) { *out = VALUE; }";
    dagr_queue *queue = QUEUE(.name = queue_name);
    dagr_buffer *x = make_words(buffer_name);
    dagr_kernel *kernel =
        KERNEL(.name = kernel_name, .entry = entry, .opencl_source = opencl,
               .opencl_options = option, .cuda_source = cuda, .cuda_options = option);
    char *texts[] = {queue_name, buffer_name, kernel_name, entry, option, opencl, cuda};
    for (size_t i = 0; i < LENGTH(texts); i++)
        explicit_bzero(texts[i], strlen(texts[i]));

    struct gate *gate = shut_gate(queue, NULL);
    assert_error(dagr_queue_wait_for(queue, 0), DAGR_ERROR_TIMEOUT, "lane");
    open_gate(gate);
    assert_invalid(dagr_fill(queue, &(dagr_fill_desc){.to = x, .value = dagr_value("", 1)}, NULL),
                   "ledger");
    const dagr_status status = TRY(queue, .kernel = kernel, DAGR_ARGS(dagr_update(x)));
    if (test.device.backend == DAGR_BACKEND_CPU) {
        assert_error(status, DAGR_ERROR_UNSUPPORTED, "poke");
    } else {
        assert_ok(status);
        assert_int_equal(first_word(x), 7);
    }
}

/* The first bytes of a descriptor, in a block that a sanitizer will guard the end of. */
static const void *truncated(const void *desc, size_t size)
{
    return memcpy(allocate(size), desc, size);
}

static void fields_that_an_older_program_lacks_take_their_defaults(void)
{
    dagr_queue *queue;
    const dagr_queue_desc queue_desc = {.device = "cpu", .in_order = true, .profiling = true};
    size_t size = offsetof(dagr_queue_desc, in_order);
    assert_ok(dagr_queue_create_sized(test.runtime, truncated(&queue_desc, size), size, &queue));
    assert_error(dagr_event_time(submit_barrier(queue), DAGR_TIME_END, &(uint64_t){0}),
                 DAGR_ERROR_NOT_TIMED, NULL);

    dagr_kernel *kernel;
    const dagr_kernel_desc kernel_desc = {.name = "old", .cpu = count_call, .host = count_call};
    size = offsetof(dagr_kernel_desc, min_chunk);
    assert_ok(dagr_kernel_create_sized(test.runtime, truncated(&kernel_desc, size), size, &kernel));

    dagr_buffer *x, *y = make_words("y");
    const dagr_buffer_desc buffer_desc = {.element_size = sizeof(uint32_t),
                                          .shape = DAGR_SHAPE(WORDS),
                                          .pitch = {9},
                                          .device = "abacus"};
    size = offsetof(dagr_buffer_desc, pitch);
    assert_ok(dagr_buffer_create_sized(test.runtime, truncated(&buffer_desc, size), size, &x));
    const dagr_fill_desc fill = {.to = x, .value = WORD(5), .after_count = 1};
    size = offsetof(dagr_fill_desc, profiling);
    assert_ok(dagr_fill_sized(queue, truncated(&fill, size), size, NULL));
    const dagr_task task = {ADD(x, 1), .after_count = 1};
    size = offsetof(dagr_task, profiling);
    assert_ok(dagr_submit_sized(queue, truncated(&task, size), size, NULL));
    const dagr_copy_desc copy = {.from = x, .to = y, .after_count = 1};
    size = offsetof(dagr_copy_desc, profiling);
    assert_ok(dagr_copy_sized(queue, truncated(&copy, size), size, NULL));
    assert_words(y, 6, 0);
}

static void fields_that_only_a_newer_program_has_must_be_zero(void)
{
    dagr_buffer *x = make_words("x"), *y = make_words("y"), *buffer;
    dagr_runtime *runtime = NULL;
    dagr_queue *queue;
    dagr_kernel *kernel;
    for (uint64_t added = 0; added < 2; added++) {
        const NEWER(dagr_runtime_desc) r = {{.threads = 1}, added};
        const NEWER(dagr_queue_desc) q = {{.in_order = true}, added};
        const NEWER(dagr_buffer_desc) b = {{.name = "new"}, added};
        const NEWER(dagr_kernel_desc) k = {{.cpu = count_call}, added};
        const NEWER(dagr_fill_desc) f = {{.to = x, .value = WORD(5 + added)}, added};
        const NEWER(dagr_task) t = {{ADD(x, 1)}, added};
        const NEWER(dagr_copy_desc) c = {{.from = x, .to = y}, added};
        const NEWER(dagr_memcpy_desc) m = {{.size = 0}, added};

        const dagr_status expected = added ? DAGR_ERROR_UNSUPPORTED : DAGR_OK;
        assert_error(dagr_runtime_create_sized(&r.known, sizeof r, &runtime), expected, NULL);
        assert_error(dagr_queue_create_sized(test.runtime, &q.known, sizeof q, &queue), expected,
                     NULL);
        assert_error(dagr_buffer_create_sized(test.runtime, &b.known, sizeof b, &buffer), expected,
                     NULL);
        assert_error(dagr_kernel_create_sized(test.runtime, &k.known, sizeof k, &kernel), expected,
                     NULL);
        assert_error(dagr_fill_sized(test.cpu, &f.known, sizeof f, NULL), expected, NULL);
        assert_error(dagr_submit_sized(test.cpu, &t.known, sizeof t, NULL), expected, NULL);
        assert_error(dagr_copy_sized(test.cpu, &c.known, sizeof c, NULL), expected, NULL);
        assert_error(dagr_memcpy_sized(test.cpu, &m.known, sizeof m, NULL), expected, NULL);
        assert_words(y, 6, 0);
        if (!added)
            assert_ok(dagr_runtime_destroy(runtime));
    }
}

static void results_are_cut_short_for_an_older_program_and_padded_with_zeros_for_a_newer(void)
{
    dagr_device_info older = {.compute_units = 12345};
    assert_ok(dagr_device_find_sized("cpu", &older, offsetof(dagr_device_info, compute_units)));
    assert_string_equal(older.id, "cpu");
    assert_int_equal(older.compute_units, 12345);

    dagr_stats stats = {.bytes_uploaded = 1, .bytes_downloaded = 12345};
    assert_ok(dagr_runtime_stats_sized(test.runtime, &stats, sizeof stats.bytes_uploaded));
    assert_int_equal(stats.bytes_uploaded, 0);
    assert_int_equal(stats.bytes_downloaded, 12345);

    NEWER(dagr_device_info) newer = {.added = 1};
    assert_ok(dagr_queue_device_sized(test.cpu, &newer.known, sizeof newer));
    assert_string_equal(newer.known.id, "cpu");
    assert_int_equal(newer.added, 0);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, the_version_matches_the_header),
        TEST(CPU, null_descriptors_give_an_untimed_out_of_order_cpu_queue_and_a_token),
        TEST(ALL, names_and_code_are_copied),
        TEST(CPU, fields_that_an_older_program_lacks_take_their_defaults),
        TEST(CPU, fields_that_only_a_newer_program_has_must_be_zero),
        TEST(CPU, results_are_cut_short_for_an_older_program_and_padded_with_zeros_for_a_newer),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
