#include "support/support.h"

enum { MOST_KEPT = 4096 };

struct fixture test;

static dagr_event *events[MOST_KEPT];
static atomic_size_t event_count;
static void *blocks[MOST_KEPT];
static atomic_size_t block_count;

static size_t claim_slot(atomic_size_t *count)
{
    const size_t slot = (*count)++;
    assert_at_most(slot, MOST_KEPT - 1);
    return slot;
}

void fixture_open(size_t threads)
{
    /* What a failed test left behind may still be in use, so it is abandoned. */
    event_count = 0;
    block_count = 0;
    assert_ok(dagr_runtime_create(&(dagr_runtime_desc){.threads = threads}, &test.runtime));
    test.queue = QUEUE(.name = "main");
    test.cpu = QUEUE(.name = "side", .device = "cpu");
    assert_ok(dagr_queue_device(test.queue, &test.device));
    kernels_create();
}

void fixture_close(void)
{
    assert_ok(destroy_runtime());
    while (event_count > 0)
        dagr_event_release(events[--event_count]);
    while (block_count > 0)
        free(blocks[--block_count]);
}

void fixture_reopen(size_t threads, const char *in_place)
{
    fixture_close();
    if (in_place)
        setenv("DAGR_IN_PLACE", in_place, 1);
    fixture_open(threads);
}

dagr_status destroy_runtime(void)
{
    const dagr_status status = dagr_runtime_destroy(test.runtime);
    test.runtime = NULL;
    return status;
}

void skip_because(const char *reason)
{
    print_message("Skipped: %s.\n", reason);
    fixture_close();
    skip();
    abort();
}

dagr_stats stats_now(void)
{
    dagr_stats stats;
    assert_ok(dagr_runtime_stats(test.runtime, &stats));
    return stats;
}

void *allocate(size_t bytes)
{
    void *block = calloc(1, bytes);
    if (!block)
        fail_at(HERE, "no memory for %zu bytes", bytes);
    blocks[claim_slot(&block_count)] = block;
    return block;
}

dagr_event **kept_event(void)
{
    dagr_event **slot = &events[claim_slot(&event_count)];
    *slot = NULL;
    return slot;
}

dagr_queue *make_queue(dagr_queue_desc desc)
{
    dagr_queue *queue;
    if (!desc.device)
        desc.device = test.device_id;
    assert_ok(dagr_queue_create(test.runtime, &desc, &queue));
    return queue;
}

const char *device_elsewhere(void)
{
    /* Not a GPU, which might be the one under test by way of another driver. */
    for (size_t i = 1; i < dagr_device_count(); i++) {
        dagr_device_info device;
        assert_ok(dagr_device_get(i, &device));
        if (!device.is_gpu && strcmp(device.id, test.device.id) != 0)
            return device.id;
    }
    fail_at(HERE, "the tests need two PoCL devices");
}

dagr_queue *make_queue_elsewhere(void)
{
    return QUEUE(.device = device_elsewhere());
}

dagr_queue *make_queue_over(const char *first_device, const char *second_device)
{
    char both[64];
    snprintf(both, sizeof both, "%s+%s", first_device, second_device);
    return QUEUE(.device = both);
}

dagr_kernel *make_kernel(dagr_kernel_desc desc)
{
    dagr_kernel *kernel;
    assert_ok(dagr_kernel_create(test.runtime, &desc, &kernel));
    return kernel;
}

dagr_buffer *make_buffer(dagr_buffer_desc desc)
{
    dagr_buffer *buffer;
    assert_ok(dagr_buffer_create(test.runtime, &desc, &buffer));
    return buffer;
}

dagr_buffer *make_token(void)
{
    return BUFFER(.name = "token");
}

dagr_buffer *make_words(const char *name)
{
    return wrap_words(name, NULL);
}

dagr_buffer *wrap_words(const char *name, uint32_t *words)
{
    return BUFFER(.name = name, .host = words, .element_size = sizeof *words,
                  .shape = DAGR_SHAPE(WORDS));
}

dagr_buffer *make_view(dagr_buffer *parent, const dagr_box *box)
{
    dagr_buffer *view;
    assert_ok(dagr_buffer_view(parent, box, &view));
    return view;
}

dagr_buffer *wrap_device_words(const char *name, uint32_t *words)
{
    return BUFFER(.name = name, .device_memory = words, .device = test.device_id,
                  .element_size = sizeof *words, .shape = DAGR_SHAPE(WORDS));
}

void *allocate_raw(dagr_memory_kind kind, size_t bytes)
{
    void *pointer;
    const dagr_status status = dagr_alloc(test.queue, kind, bytes, &pointer);
    if (status == DAGR_ERROR_UNSUPPORTED && test.device.backend == DAGR_BACKEND_OPENCL)
        skip_because(dagr_last_error());
    assert_ok(status);
    assert_non_null(pointer);
    assert_int_equal((uintptr_t)pointer % 64, 0);
    return pointer;
}

void set_budget(uint64_t bytes)
{
    assert_ok(dagr_device_set_budget(test.runtime, test.device_id, bytes));
}

uint32_t *counting_words(uint32_t first)
{
    uint32_t *words = allocate(WORDS_BYTES);
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = first + i;
    return words;
}

dagr_event *submit_task(dagr_queue *queue, dagr_task task)
{
    dagr_event **event = kept_event();
    assert_ok(dagr_submit(queue, &task, event));
    return *event;
}

dagr_event *submit_copy(dagr_queue *queue, dagr_copy_desc desc)
{
    dagr_event **event = kept_event();
    assert_ok(dagr_copy(queue, &desc, event));
    return *event;
}

dagr_event *submit_fill(dagr_queue *queue, dagr_fill_desc desc)
{
    dagr_event **event = kept_event();
    assert_ok(dagr_fill(queue, &desc, event));
    return *event;
}

dagr_event *submit_memcpy(dagr_queue *queue, dagr_memcpy_desc desc)
{
    dagr_event **event = kept_event();
    assert_ok(dagr_memcpy(queue, &desc, event));
    return *event;
}

dagr_event *submit_barrier(dagr_queue *queue)
{
    dagr_event **event = kept_event();
    assert_ok(dagr_barrier(queue, event));
    return *event;
}

dagr_event *submit_barrier_after(dagr_queue *queue, dagr_event *event)
{
    dagr_event **barrier = kept_event();
    assert_ok(dagr_barrier_after(queue, &event, 1, barrier));
    return *barrier;
}
