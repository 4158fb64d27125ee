#include "api/builtins.h"

#include "api/access.h"
#include "api/buffers.h"
#include "api/kernels.h"
#include "api/spread.h"
#include "api/submit.h"
#include "base/sized.h"
#include "device/move.h"
#include "memory/replicas.h"

/* Less than this is quicker to move than to share among threads. */
enum { LEAST_BYTES_PER_CHUNK = 256 << 10, LEAST_PATTERNS_PER_CHUNK = 64 << 10 };

/* ---- The kernels ---- */

enum { ARG_TO, ARG_FROM, ARG_FRAMING }; /* a fill's pattern is its source */

/* How a copy's or fill's range maps to bytes. */
struct framing {
    size_t unit;            /* bytes for each step along dimension 0 */
    size_t element_size[2]; /* of each buffer; 0 for one that is taken as packed in the range */
    size_t extent[DAGR_MAX_RANK]; /* of the range, in bytes */
};

static struct site chunk_site(const dagr_chunk *chunk, size_t arg)
{
    const struct framing *framing = chunk->arg[ARG_FRAMING];
    size_t pitch[] = {1, dagr_chunk_pitch(chunk, arg, 1), dagr_chunk_pitch(chunk, arg, 2)};
    struct site site = framing->element_size[arg]
                           ? site_at(chunk->arg[arg], 0, pitch, framing->element_size[arg])
                           : site_packed(chunk->arg[arg], framing->extent);
    site.on_host = !chunk->stream;
    return site;
}

static struct movement chunk_movement(const dagr_chunk *chunk, size_t source)
{
    const struct framing *framing = chunk->arg[ARG_FRAMING];
    struct movement movement = {.to = chunk_site(chunk, ARG_TO), .from = chunk_site(chunk, source)};
    for (size_t d = 0, unit = framing->unit; d < DAGR_MAX_RANK; d++, unit = 1)
        movement = movement_slice(&movement, d, chunk->begin[d] * unit, chunk->end[d] * unit);
    movement_simplify(&movement);
    return movement;
}

static int run_copy(const dagr_chunk *chunk)
{
    if (chunk->arg[ARG_TO] == chunk->arg[ARG_FROM])
        return 0;
    struct movement movement = chunk_movement(chunk, ARG_FROM);
    if (chunk->stream)
        return native_result(chunk, move_copy(native_backend(chunk), chunk->stream, movement));
    movement_copy(&movement);
    return 0;
}

static int run_fill(const dagr_chunk *chunk)
{
    struct movement movement = chunk_movement(chunk, ARG_TO);
    const void *pattern = chunk->arg[ARG_FROM];
    size_t size = ((const struct framing *)chunk->arg[ARG_FRAMING])->unit;
    if (chunk->stream)
        return native_result(
            chunk, move_fill(native_backend(chunk), chunk->stream, movement, pattern, size));
    movement_fill(&movement, pattern, size);
    return 0;
}

static int run_memcpy(const dagr_chunk *chunk)
{
    size_t first = chunk->begin[0], size = chunk->end[0] - first;
    char *to = (char *)chunk->arg[ARG_TO] + first;
    const char *from = (const char *)chunk->arg[ARG_FROM] + first;
    if (chunk->stream)
        return native_result(chunk,
                             native_backend(chunk)->copy_pointers(chunk->stream, to, from, size));
    memcpy(to, from, size);
    return 0;
}

#define EVERYWHERE(function)                                                                       \
    .cpu = (function), .cuda_native = (function), .opencl_native = (function)

dagr_status builtins_create(dagr_runtime *runtime)
{
    static const dagr_kernel_desc descs[BUILTIN_COUNT] = {
        [BUILTIN_COPY] = {.name = "copy", EVERYWHERE(run_copy), .min_chunk = LEAST_BYTES_PER_CHUNK},
        [BUILTIN_FILL] = {.name = "fill",
                          EVERYWHERE(run_fill),
                          .min_chunk = LEAST_PATTERNS_PER_CHUNK},
        [BUILTIN_MEMCPY] = {.name = "memcpy",
                            EVERYWHERE(run_memcpy),
                            .min_chunk = LEAST_BYTES_PER_CHUNK},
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

/* ---- Copy and fill ---- */

struct operand {
    dagr_arg arg;
    const struct array *array;
    struct box box;
    size_t extent[DAGR_MAX_RANK], bytes; /* the first extent is in bytes too */
    bool is_packed;                      /* on every device */
};

static dagr_status measure_operand(const char *call, dagr_arg arg, struct operand *operand)
{
    struct access access;
    TRY(access_parse_for(call, &arg, &access, &operand->box));
    const struct array *array = ((const dagr_buffer *)arg.object)->array;
    if (access.array)
        operand->box = *access_box(&access);
    if (!(access.mode & ACCESS_DATA))
        operand->box = (struct box){.end = {0, 1, 1}};
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        operand->extent[d] = box_extent(&operand->box, d) * (d ? 1 : array->contents.element_size);
    operand->arg = arg;
    operand->array = array;
    operand->bytes = box_items(&operand->box) * array->contents.element_size;
    operand->is_packed =
        !operand->bytes || (!access.box && array->span.end - array->span.begin == operand->bytes);
    return DAGR_OK;
}

/* The range goes over the rows of `lead`, or over one long row if that is NULL. */
static dagr_shape frame(struct framing *framing, const struct operand *lead, size_t bytes)
{
    const size_t one_row[] = {bytes, 1, 1};
    memcpy(framing->extent, lead ? lead->extent : one_row, sizeof one_row);
    return DAGR_SHAPE(framing->extent[0] / framing->unit, framing->extent[1], framing->extent[2]);
}

static size_t framed_element_size(const struct operand *operand)
{
    return operand->is_packed ? 0 : operand->array->contents.element_size;
}

static dagr_status check_copy(const struct operand *to, const struct operand *from)
{
    const char *to_name = to->array->name, *from_name = from->array->name;
    if (to->bytes != from->bytes)
        return FAIL(DAGR_ERROR_INVALID, "cannot copy %zu bytes of buffer '%s' to %zu of '%s'",
                    from->bytes, from_name, to->bytes, to_name);
    if (!to->is_packed && !from->is_packed &&
        (memcmp(to->extent, from->extent, sizeof to->extent) != 0 ||
         framed_element_size(to) != framed_element_size(from)))
        return FAIL(
            DAGR_ERROR_INVALID,
            "cannot copy %zu x %zu x %zu elements of buffer '%s' to %zu x %zu x %zu of '%s'",
            box_extent(&from->box, 0), from->extent[1], from->extent[2], from_name,
            box_extent(&to->box, 0), to->extent[1], to->extent[2], to_name);
    if (to->array == from->array && to->bytes && box_overlaps(&to->box, &from->box) &&
        !box_equals(&to->box, &from->box))
        return FAIL(DAGR_ERROR_INVALID, "cannot copy between parts of buffer '%s' that overlap",
                    to_name);
    return DAGR_OK;
}

#define SCHEDULED_AS(desc)                                                                         \
    .profiling = (desc).profiling, .after = (desc).after, .after_count = (desc).after_count

dagr_status dagr_copy_sized(dagr_queue *queue, const dagr_copy_desc *desc, size_t desc_size,
                            dagr_event **event)
{
    REQUIRE(queue);
    REQUIRE(desc);
    dagr_copy_desc copy;
    TRY(sized_read(&copy, sizeof copy, desc, desc_size));
    REQUIRE(copy.from);
    REQUIRE(copy.to);
    struct operand to, from;
    TRY(measure_operand("dagr_copy", dagr_boxed(dagr_overwrite(copy.to), copy.to_box), &to));
    TRY(measure_operand("dagr_copy", dagr_boxed(dagr_read(copy.from), copy.from_box), &from));
    TRY(check_copy(&to, &from));

    struct framing framing = {1, {framed_element_size(&to), framed_element_size(&from)}, {0}};
    dagr_shape range = frame(&framing,
                             !to.is_packed     ? &to
                             : !from.is_packed ? &from
                                               : NULL,
                             to.bytes);
    dagr_task task = {.kernel = queue->runtime->builtins[BUILTIN_COPY],
                      .range = range,
                      DAGR_ARGS(to.arg, from.arg, dagr_value(&framing, sizeof framing)),
                      SCHEDULED_AS(copy)};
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

static dagr_status choose_pattern(const struct array *array, dagr_arg value, dagr_arg *pattern)
{
    *pattern = dagr_value("", 1);
    if (!value.kind)
        return DAGR_OK;
    if (value.kind != DAGR_ARG_VALUE || !value.object)
        return FAIL(DAGR_ERROR_INVALID, "fill buffer '%s' with a DAGR_VALUE", array->name);
    if (value.size != array->contents.element_size)
        return FAIL(DAGR_ERROR_INVALID,
                    "cannot fill buffer '%s' with a value of %zu bytes: its elements have %zu",
                    array->name, value.size, array->contents.element_size);
    *pattern = value;
    pattern->size = shorten_pattern(value.object, value.size);
    return DAGR_OK;
}

dagr_status dagr_fill_sized(dagr_queue *queue, const dagr_fill_desc *desc, size_t desc_size,
                            dagr_event **event)
{
    REQUIRE(queue);
    REQUIRE(desc);
    dagr_fill_desc fill;
    TRY(sized_read(&fill, sizeof fill, desc, desc_size));
    REQUIRE(fill.to);
    struct operand to;
    dagr_arg pattern;
    TRY(measure_operand("dagr_fill", dagr_boxed(dagr_overwrite(fill.to), fill.box), &to));
    TRY(choose_pattern(to.array, fill.value, &pattern));

    struct framing framing = {pattern.size, {framed_element_size(&to)}, {0}};
    dagr_shape range = frame(&framing, to.is_packed ? NULL : &to, to.bytes);
    dagr_task task = {.kernel = queue->runtime->builtins[BUILTIN_FILL],
                      .range = range,
                      DAGR_ARGS(to.arg, pattern, dagr_value(&framing, sizeof framing)),
                      SCHEDULED_AS(fill)};
    return dagr_submit(queue, &task, event);
}

dagr_status dagr_memcpy_sized(dagr_queue *queue, const dagr_memcpy_desc *desc, size_t desc_size,
                              dagr_event **event)
{
    REQUIRE(queue);
    REQUIRE(desc);
    TRY(process_check_owner(queue->generation));
    dagr_memcpy_desc copy;
    TRY(sized_read(&copy, sizeof copy, desc, desc_size));
    uintptr_t to = (uintptr_t)copy.to, from = (uintptr_t)copy.from;
    if (copy.size && (!to || !from))
        return FAIL(DAGR_ERROR_INVALID, "dagr_memcpy: .%s is NULL", to ? "from" : "to");
    if (MAX(to, from) - MIN(to, from) < copy.size)
        return FAIL(DAGR_ERROR_INVALID, "dagr_memcpy: .from and .to overlap");
    dagr_task task = {.kernel = queue->runtime->builtins[BUILTIN_MEMCPY],
                      .range = DAGR_SHAPE(copy.size),
                      DAGR_ARGS(dagr_pointer(copy.to), dagr_pointer(copy.from)),
                      SCHEDULED_AS(copy)};
    return submit_to(queue, queue->device, &(struct request){.desc = &task}, event);
}

/* ---- Hints ---- */

static dagr_status check_hint(const dagr_queue *queue, const char *name, dagr_arg read)
{
    TRY(process_check_owner(queue->generation));
    if (read.kind != DAGR_ARG_READ)
        return FAIL(DAGR_ERROR_INVALID, "dagr_%s takes dagr_read(buffer)", name);
    return DAGR_OK;
}

static dagr_status bring(dagr_queue *queue, enum builtin builtin, dagr_arg read, dagr_event **event)
{
    struct kernel *kernel = &queue->runtime->builtins[builtin]->core;
    TRY(check_hint(queue, kernel->name, read));
    struct request request = {.desc = &(dagr_task){DAGR_ARGS(read)},
                              .kernel = kernel,
                              .place = builtin == BUILTIN_PREFETCH ? queue->device : NULL};
    if (builtin == BUILTIN_PREFETCH && queue->spread)
        TRY(runtime_device(queue->runtime, spread_favourite(queue->spread), &request.place));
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

dagr_status dagr_wont_need(dagr_queue *queue, dagr_arg read)
{
    REQUIRE(queue);
    TRY(check_hint(queue, "wont_need", read));
    struct access access;
    struct box storage;
    TRY(access_parse_for(__func__, &read, &access, &storage));
    if (!access.array || (!queue->device && !queue->spread))
        return DAGR_OK;
    TRY(queue_check_owns(queue, access.array->runtime, "buffer", access.array->name));

    struct plan plan = {.memory = &queue->runtime->memory, .ledger = &queue->ledger};
    queue_lock(queue);
    plan_begin(&plan);
    dagr_status status = replicas_demote(&plan, &access, queue->spread ? NULL : queue->device);
    plan_end(&plan);
    queue_unlock(queue);
    return status;
}
