/* Nanoseconds for each of the other calls that programs make, the work that they start included. */
#include "check.h"
#include "timing.h"

enum { SMALL_BYTES = 64, LARGE_BYTES = 64 << 20, RANGE_ITEMS = 1 << 16 };
enum { LEAST_ROUND_NS = 10000000 };

/* What a call works with. */
struct fixture {
    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_kernel *kernel, *host_task;
    dagr_buffer *small[2], *large[2];
};

struct call {
    const char *name;
    void (*make)(const struct fixture *fixture);
    bool wait_each;
};

static int do_nothing(const dagr_chunk *chunk)
{
    (void)chunk;
    return 0;
}

static const dagr_kernel_desc empty_kernel = {
    .name = "empty",
    .cpu = do_nothing,
    .opencl_source = "kernel void empty(global uint *data) {}",
};

static void submit(const struct fixture *fixture, dagr_kernel *kernel, dagr_shape range)
{
    const dagr_task task = {
        .kernel = kernel, .range = range, DAGR_ARGS(dagr_update(fixture->small[0]))};
    check(dagr_submit(fixture->queue, &task, NULL));
}

/* ---- The calls ---- */

static void cycle_runtime(const struct fixture *fixture)
{
    const dagr_runtime_desc desc = {.threads = dagr_runtime_threads(fixture->runtime)};
    dagr_runtime *runtime;
    check(dagr_runtime_create(&desc, &runtime));
    check(dagr_runtime_destroy(runtime));
}

static void cycle_queue(const struct fixture *fixture)
{
    dagr_queue *queue;
    check(dagr_queue_create(fixture->runtime, &(dagr_queue_desc){.device = "cpu"}, &queue));
    check(dagr_queue_destroy(queue));
}

static void cycle_kernel(const struct fixture *fixture)
{
    dagr_kernel *kernel;
    check(dagr_kernel_create(fixture->runtime, &empty_kernel, &kernel));
    check(dagr_kernel_destroy(kernel));
}

static void cycle_buffer(const struct fixture *fixture, void *host)
{
    const dagr_buffer_desc desc = {.host = host, .shape = DAGR_SHAPE(SMALL_BYTES)};
    dagr_buffer *buffer;
    check(dagr_buffer_create(fixture->runtime, &desc, &buffer));
    check(dagr_buffer_destroy(buffer));
}

static void cycle_owned_buffer(const struct fixture *fixture)
{
    cycle_buffer(fixture, NULL);
}

static void cycle_wrapped_buffer(const struct fixture *fixture)
{
    static char memory[SMALL_BYTES];
    cycle_buffer(fixture, memory);
}

static void cycle_view(const struct fixture *fixture)
{
    dagr_buffer *view;
    check(dagr_buffer_view(fixture->small[1], &(dagr_box){.offset = {4}, .shape = DAGR_SHAPE(8)},
                           &view));
    check(dagr_buffer_destroy(view));
}

static void map_and_unmap(const struct fixture *fixture)
{
    dagr_mapping mapping;
    check(dagr_map(dagr_update(fixture->small[0]), &mapping));
    check(dagr_unmap(&mapping));
}

static void submit_kernel(const struct fixture *fixture)
{
    submit(fixture, fixture->kernel, (dagr_shape){0});
}

static void submit_host_task(const struct fixture *fixture)
{
    submit(fixture, fixture->host_task, (dagr_shape){0});
}

static void submit_range(const struct fixture *fixture)
{
    submit(fixture, fixture->kernel, DAGR_SHAPE(RANGE_ITEMS));
}

static void submit_access(const struct fixture *fixture, dagr_arg access)
{
    check(dagr_submit(fixture->queue, &(dagr_task){.kernel = fixture->kernel, DAGR_ARGS(access)},
                      NULL));
}

static void submit_commuting(const struct fixture *fixture)
{
    submit_access(fixture, dagr_commute(fixture->small[0]));
}

static void submit_reducing(const struct fixture *fixture)
{
    submit_access(fixture,
                  dagr_reduce(fixture->small[0], dagr_builtin_reducer(DAGR_SUM, DAGR_UINT32)));
}

static void submit_reducing_and_map(const struct fixture *fixture)
{
    submit_reducing(fixture);
    map_and_unmap(fixture);
}

static void submit_kernel_and_map(const struct fixture *fixture)
{
    submit_kernel(fixture);
    map_and_unmap(fixture);
}

static void copy_small(const struct fixture *fixture)
{
    const dagr_copy_desc copy = {.from = fixture->small[0], .to = fixture->small[1]};
    check(dagr_copy(fixture->queue, &copy, NULL));
}

static void copy_large(const struct fixture *fixture)
{
    const dagr_copy_desc copy = {.from = fixture->large[0], .to = fixture->large[1]};
    check(dagr_copy(fixture->queue, &copy, NULL));
}

static void fill(dagr_queue *queue, dagr_buffer *buffer)
{
    const uint32_t unequal_bytes = 0x01020304; /* so that memset cannot do the job */
    check(dagr_fill(queue, &(dagr_fill_desc){.to = buffer, .value = DAGR_VALUE(unequal_bytes)},
                    NULL));
}

static void fill_small(const struct fixture *fixture)
{
    fill(fixture->queue, fixture->small[0]);
}

static void fill_large(const struct fixture *fixture)
{
    fill(fixture->queue, fixture->large[0]);
}

/* The fills come first, so that the copies read pages that exist. */
static const struct call cpu_calls[] = {
    {.name = "create and destroy a runtime", .make = cycle_runtime},
    {.name = "create and destroy a queue", .make = cycle_queue},
    {.name = "create and destroy a kernel", .make = cycle_kernel},
    {.name = "create and destroy a buffer", .make = cycle_owned_buffer},
    {.name = "create and destroy a wrapped buffer", .make = cycle_wrapped_buffer},
    {.name = "create and destroy a view", .make = cycle_view},
    {.name = "map and unmap", .make = map_and_unmap},
    {.name = "updating task", .make = submit_kernel},
    {.name = "commuting task", .make = submit_commuting},
    {.name = "reducing task", .make = submit_reducing},
    {.name = "reducing task, map and unmap", .make = submit_reducing_and_map},
    {.name = "host task", .make = submit_host_task},
    {.name = "host task and wait", .make = submit_host_task, .wait_each = true},
    {.name = "range of 65,536 idle items and wait", .make = submit_range, .wait_each = true},
    {.name = "fill 64 B", .make = fill_small},
    {.name = "fill 64 MiB", .make = fill_large},
    {.name = "copy 64 B", .make = copy_small},
    {.name = "copy 64 MiB", .make = copy_large},
};

static const struct call opencl_calls[] = {
    {.name = "OpenCL kernel", .make = submit_kernel},
    {.name = "OpenCL kernel and wait", .make = submit_kernel, .wait_each = true},
    {.name = "OpenCL kernel, map and unmap", .make = submit_kernel_and_map},
};

/* ---- Measuring ---- */

static double time_round(const struct fixture *fixture, const struct call *call, int count)
{
    const double start = now_ns();
    for (int i = 0; i < count; i++) {
        call->make(fixture);
        if (call->wait_each)
            check(dagr_queue_wait(fixture->queue));
    }
    check(dagr_queue_wait(fixture->queue));
    return now_ns() - start;
}

static void measure(const struct fixture *fixture, const struct call *call)
{
    int count = 1;
    time_round(fixture, call, count); /* the first call may build code or touch memory */
    while (time_round(fixture, call, count) < LEAST_ROUND_NS)
        count *= 2;
    for (int round = 0; round < ROUNDS; round++)
        print_sample(call->name, "ns", time_round(fixture, call, count) / count);
}

static dagr_buffer *create_words(dagr_runtime *runtime, size_t bytes)
{
    const dagr_buffer_desc desc = {.element_size = sizeof(uint32_t),
                                   .shape = DAGR_SHAPE(bytes / sizeof(uint32_t))};
    dagr_buffer *buffer;
    check(dagr_buffer_create(runtime, &desc, &buffer));
    return buffer;
}

static void measure_on(const char *device, int threads, const struct call *calls, size_t count)
{
    const dagr_kernel_desc host_task = {.name = "empty host task", .host = do_nothing};
    struct fixture fixture;
    check(dagr_runtime_create(&(dagr_runtime_desc){.threads = threads}, &fixture.runtime));
    check(dagr_queue_create(fixture.runtime, &(dagr_queue_desc){.device = device}, &fixture.queue));
    check(dagr_kernel_create(fixture.runtime, &empty_kernel, &fixture.kernel));
    check(dagr_kernel_create(fixture.runtime, &host_task, &fixture.host_task));
    for (int i = 0; i < 2; i++) {
        fixture.small[i] = create_words(fixture.runtime, SMALL_BYTES);
        fixture.large[i] = create_words(fixture.runtime, LARGE_BYTES);
    }

    for (size_t i = 0; i < count; i++)
        measure(&fixture, &calls[i]);
    check(dagr_runtime_destroy(fixture.runtime));
}

int main(int argc, char **argv)
{
    const int threads = parse_threads(argc, argv);
    measure_on("cpu", threads, cpu_calls, sizeof cpu_calls / sizeof *cpu_calls);

    dagr_device_info opencl;
    if (dagr_device_find("opencl", &opencl) == DAGR_OK) {
        printf("# OpenCL device: %s\n", opencl.name);
        measure_on(opencl.id, threads, opencl_calls, sizeof opencl_calls / sizeof *opencl_calls);
    }
}
