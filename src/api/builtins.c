#include "api/builtins.h"

#include "api/buffers.h"
#include "api/enqueue.h"
#include "api/kernels.h"
#include "base/sized.h"

/* Less than this is quicker to move than to share among threads. */
enum { LEAST_BYTES_PER_CHUNK = 256 << 10, LEAST_PATTERNS_PER_CHUNK = 64 << 10 };
/* A fill repeats a block that stays in the fastest cache. */
enum { FILL_BLOCK = 16 << 10 };

static int copy_on_cpu(const dagr_chunk *chunk)
{
    char *to = chunk->arg[COPY_TO];
    const char *from = chunk->arg[COPY_FROM];
    if (to != from)
        memcpy(to + chunk->begin[0], from + chunk->begin[0], chunk->end[0] - chunk->begin[0]);
    return 0;
}

static int fill_on_cpu(const dagr_chunk *chunk)
{
    const unsigned char *pattern = chunk->arg[FILL_PATTERN];
    size_t pattern_size = *(const size_t *)chunk->arg[FILL_PATTERN_SIZE];
    char *to = (char *)chunk->arg[FILL_TO] + chunk->begin[0] * pattern_size;
    size_t size = (chunk->end[0] - chunk->begin[0]) * pattern_size;
    if (pattern_size == 1) {
        memset(to, *pattern, size);
        return 0;
    }
    memcpy(to, pattern, pattern_size);
    for (size_t done = pattern_size, block = done; done < size; done += block) {
        block = block < FILL_BLOCK ? done : block;
        memcpy(to + done, to, MIN(block, size - done));
    }
    return 0;
}

dagr_status builtins_create(dagr_runtime *runtime)
{
    static const dagr_kernel_desc descs[BUILTIN_COUNT] = {
        [BUILTIN_COPY] = {.name = "copy",
                          .cpu = copy_on_cpu,
                          .min_chunk = LEAST_BYTES_PER_CHUNK,
                          .cuda_native = native_copy,
                          .opencl_native = native_copy},
        [BUILTIN_FILL] = {.name = "fill",
                          .cpu = fill_on_cpu,
                          .min_chunk = LEAST_PATTERNS_PER_CHUNK,
                          .cuda_native = native_fill,
                          .opencl_native = native_fill},
        [BUILTIN_PREFETCH] = {.name = "prefetch"},
        [BUILTIN_UPDATE_HOST] = {.name = "update_host"},
        [BUILTIN_RELEASE] = {.name = "release", .host = buffer_finish_release},
    };
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        TRY(kernel_create(runtime, &descs[i], &runtime->builtins[i]));
    return DAGR_OK;
}

void builtins_destroy(dagr_runtime *runtime)
{
    for (size_t i = 0; i < BUILTIN_COUNT && runtime->builtins[i]; i++)
        kernel_release(&runtime->builtins[i]->core);
}

dagr_status dagr_copy_sized(dagr_queue *queue, const dagr_copy_desc *desc, size_t desc_size,
                            dagr_event **event)
{
    REQUIRE(queue);
    REQUIRE(desc);
    dagr_copy_desc copy;
    TRY(sized_read(&copy, sizeof copy, desc, desc_size));
    REQUIRE(copy.from);
    REQUIRE(copy.to);
    if (copy.from->size != copy.to->size)
        return FAIL(DAGR_ERROR_INVALID, "cannot copy buffer '%s' of %zu bytes to '%s' of %zu",
                    copy.from->name, copy.from->size, copy.to->name, copy.to->size);
    dagr_task task = {
        .kernel = queue->runtime->builtins[BUILTIN_COPY],
        .range = DAGR_SHAPE(copy.to->size),
        DAGR_ARGS([COPY_TO] = dagr_overwrite(copy.to), [COPY_FROM] = dagr_read(copy.from)),
        .profiling = copy.profiling,
        .after = copy.after,
        .after_count = copy.after_count,
    };
    return dagr_submit(queue, &task, event);
}

/* The length of a short pattern that repeats to make this one, which drivers fill faster. */
static size_t shorten_pattern(const char *pattern, size_t size)
{
    for (size_t period = 1; period < size && size % period == 0; period *= 2)
        if (memcmp(pattern, pattern + period, size - period) == 0)
            return period;
    return size;
}

dagr_status dagr_fill_sized(dagr_queue *queue, const dagr_fill_desc *desc, size_t desc_size,
                            dagr_event **event)
{
    REQUIRE(queue);
    REQUIRE(desc);
    dagr_fill_desc fill;
    TRY(sized_read(&fill, sizeof fill, desc, desc_size));
    REQUIRE(fill.to);
    dagr_arg pattern = dagr_value("", 1);
    if (fill.value.kind) {
        if (fill.value.kind != DAGR_ARG_VALUE || !fill.value.object)
            return FAIL(DAGR_ERROR_INVALID, "fill buffer '%s' with a DAGR_VALUE", fill.to->name);
        if (fill.value.size != fill.to->element_size)
            return FAIL(DAGR_ERROR_INVALID,
                        "cannot fill buffer '%s' with a value of %zu bytes: its elements have %zu",
                        fill.to->name, fill.value.size, fill.to->element_size);
        pattern = fill.value;
        pattern.size = shorten_pattern(pattern.object, pattern.size);
    }
    dagr_task task = {
        .kernel = queue->runtime->builtins[BUILTIN_FILL],
        .range = DAGR_SHAPE(fill.to->size / pattern.size),
        DAGR_ARGS([FILL_TO] = dagr_overwrite(fill.to), [FILL_PATTERN] = pattern,
                  [FILL_PATTERN_SIZE] = DAGR_VALUE(pattern.size)),
        .profiling = fill.profiling,
        .after = fill.after,
        .after_count = fill.after_count,
    };
    return dagr_submit(queue, &task, event);
}

static dagr_status bring(dagr_queue *queue, enum builtin builtin, dagr_arg read, dagr_event **event)
{
    TRY(process_check_owner(queue->generation));
    struct kernel *kernel = &queue->runtime->builtins[builtin]->core;
    if (read.kind != DAGR_ARG_READ)
        return FAIL(DAGR_ERROR_INVALID, "dagr_%s takes dagr_read(buffer)", kernel->name);
    struct request request = {.desc = &(dagr_task){DAGR_ARGS(read)},
                              .kernel = kernel,
                              .place = builtin == BUILTIN_PREFETCH ? queue->device : NULL};
    return enqueue(queue, &request, event);
}

dagr_status dagr_prefetch(dagr_queue *queue, dagr_arg read, dagr_event **event)
{
    REQUIRE(queue);
    return bring(queue, BUILTIN_PREFETCH, read, event);
}

dagr_status dagr_update_host(dagr_queue *queue, dagr_arg read, dagr_event **event)
{
    REQUIRE(queue);
    return bring(queue, BUILTIN_UPDATE_HOST, read, event);
}
