// The header from C++: descriptors by reference, the macros, and a lambda as a kernel.
#include <dagr/dagr.h>

#include <array>
#include <cstdio>

static bool failed(dagr_status status)
{
    if (status)
        std::puts(dagr_last_error());
    return status;
}

int main()
{
    std::array<int, 6> cells{};
    const int rows = 3, columns = 2;
    auto add = [](const dagr_chunk *chunk) {
        auto *cell = static_cast<int *>(chunk->arg[1]);
        for (size_t j = chunk->begin[1]; j < chunk->end[1]; j++)
            for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++)
                cell[i + j * dagr_chunk_pitch(chunk, 1, 1)] += *static_cast<int *>(chunk->arg[0]);
        return 0;
    };

    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_kernel *kernel;
    dagr_buffer *buffer;
    dagr_event *filled;
    if (failed(dagr_runtime_create({.threads = 2}, &runtime)) ||
        failed(dagr_queue_create(runtime, {.device = "cpu"}, &queue)) ||
        failed(dagr_kernel_create(runtime, {.name = "add", .cpu = add}, &kernel)) ||
        failed(dagr_buffer_create(
            runtime,
            {.host = cells.data(), .element_size = sizeof(int), .shape = DAGR_SHAPE(rows, columns)},
            &buffer)) ||
        failed(dagr_fill(queue, {.to = buffer, .value = DAGR_VALUE(40)}, &filled)) ||
        failed(dagr_submit(queue, {.kernel = kernel,
                                   .range = DAGR_SHAPE(rows, columns),
                                   DAGR_ARGS(DAGR_VALUE(1 + 1), dagr_update(buffer)),
                                   DAGR_AFTER(filled)})) ||
        failed(dagr_runtime_destroy(runtime)))
        return 1;
    dagr_event_release(filled);
    return cells == std::array{42, 42, 42, 42, 42, 42} ? 0 : 1;
}
