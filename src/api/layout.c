#include "api/layout.h"

#include "api/pointers.h"
#include "api/shape.h"

static dagr_status refuse_size(const struct array *array)
{
    return FAIL(DAGR_ERROR_LIMIT, "is too large: with elements of %zu bytes it has 2^63 or more",
                array->contents.element_size);
}

/* Fills in the pitches that are 0, and sets *reach to the bytes from the first to the last. */
static dagr_status settle_pitch(const struct array *array, const size_t *given,
                                size_t pitch[DAGR_MAX_RANK], size_t *reach)
{
    const struct box *box = &array->contents.whole.box;
    size_t least = 1, bytes;
    if (given[DAGR_MAX_RANK])
        return FAIL(DAGR_ERROR_UNSUPPORTED, "sets a reserved pitch");
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        if (d >= array->contents.rank) {
            if (given[d])
                return FAIL(DAGR_ERROR_INVALID, "has a pitch for dimension %zu, which it lacks", d);
            continue;
        }
        pitch[d] = given[d] ? given[d] : least;
        if (pitch[d] < least || pitch[0] != 1)
            return FAIL(DAGR_ERROR_INVALID, "has a pitch of %zu in dimension %zu, where it %s %zu",
                        pitch[d], d, d ? "must be at least" : "must be", least);
        if (__builtin_mul_overflow(pitch[d], box_extent(box, d), &least))
            return refuse_size(array);
    }
    if (__builtin_mul_overflow(least, array->contents.element_size, &bytes) || bytes > PTRDIFF_MAX)
        return refuse_size(array);
    *reach = box_reach(box, pitch) * array->contents.element_size;
    return DAGR_OK;
}

static dagr_status check_sources(const dagr_buffer_desc *desc)
{
    int sources = !!desc->host + !!desc->constant + !!desc->device_memory;
    static const size_t no_pitch[COUNT_OF(desc->pitch)] = {0};
    if (sources > 1)
        return FAIL(DAGR_ERROR_INVALID, "has more than one of .host, .constant and .device_memory");
    if (sources && !desc->shape.rank)
        return FAIL(DAGR_ERROR_INVALID, "has memory but no .shape");
    if (!sources && memcmp(desc->pitch, no_pitch, sizeof no_pitch) != 0)
        return FAIL(DAGR_ERROR_INVALID, "has a .pitch but no memory to wrap");
    if (!desc->device_memory != !desc->device)
        return FAIL(DAGR_ERROR_INVALID, "needs .device_memory and .device together");
    return DAGR_OK;
}

static dagr_status find_home(struct array *array, const dagr_buffer_desc *desc, size_t reach)
{
    dagr_status status = runtime_find_device(array->runtime, desc->device, &array->home);
    if (status)
        return FAIL(status, "has no device: %s", dagr_last_error());
    if (!array->home || array->home->context.backend->has_addresses)
        return DAGR_OK;
    struct origin origin;
    if (!pointers_find(array->runtime, desc->device_memory, &origin) ||
        origin.device != array->home || origin.pointer != desc->device_memory ||
        origin.size < reach)
        return FAIL(DAGR_ERROR_INVALID, "wraps %zu bytes that are not from dagr_alloc on %s", reach,
                    array->home->context.entry->id);
    return DAGR_OK;
}

/* Large blocks from calloc take no memory until the host touches them. */
static dagr_status allocate_on_host(struct array *array, size_t *size)
{
    struct contents *contents = &array->contents;
    box_pack(&contents->whole.box, contents->rank, contents->pitch);
    *size = box_items(&contents->whole.box) * contents->element_size;
    array->allocation = calloc(align_up(*size, CACHE_LINE) + CACHE_LINE, 1);
    if (!array->allocation)
        return FAIL(DAGR_ERROR_NO_MEMORY, "needs %zu bytes: out of host memory", *size);
    array->host = align_pointer(array->allocation, CACHE_LINE);
    return DAGR_OK;
}

dagr_status layout_set(struct array *array, const dagr_buffer_desc *desc)
{
    struct contents *contents = &array->contents;
    struct box *box = &contents->whole.box;
    size_t elements, reach;
    TRY(shape_measure(&desc->shape, box->end, &elements));
    TRY(check_sources(desc));
    contents->rank = desc->shape.rank;
    array->has_shape = desc->shape.rank;
    array->is_token = !desc->shape.rank || !elements;
    if (array->is_token) {
        *box = (struct box){.end = {1, 1, 1}};
        return DAGR_OK;
    }
    TRY(settle_pitch(array, desc->pitch, contents->pitch, &reach));
    if (desc->device_memory)
        TRY(find_home(array, desc, reach));

    void *wrapped = desc->host       ? desc->host
                    : desc->constant ? (void *)desc->constant
                                     : desc->device_memory;
    array->wrapped = site_at(wrapped, 0, contents->pitch, contents->element_size);
    array->span = (struct span){.begin = (uintptr_t)wrapped, .end = (uintptr_t)wrapped + reach};
    array->first_history.written = wrapped;
    array->host = wrapped;
    if (!wrapped || array->home)
        TRY(allocate_on_host(array, &reach));
    array->pinning.memory = array->host;
    array->pinning.size = array->runtime->pins_memory ? reach : 0;
    return DAGR_OK;
}

/* ---- Overlap ---- */

static void measure_wrapped(const struct array *array, size_t extent[DAGR_MAX_RANK])
{
    memcpy(extent, array->contents.whole.box.end, DAGR_MAX_RANK * sizeof *extent);
    extent[0] *= array->contents.element_size;
}

static bool shares_a_byte(struct span *span, void *context)
{
    const struct array *ours = context, *theirs = CONTAINER_OF(span, struct array, span);
    size_t our_extent[DAGR_MAX_RANK], their_extent[DAGR_MAX_RANK];
    measure_wrapped(ours, our_extent);
    measure_wrapped(theirs, their_extent);
    return sites_overlap(&ours->wrapped, our_extent, &theirs->wrapped, their_extent);
}

static struct span **span_set_of(const struct array *array)
{
    return array->constant ? &array->runtime->constant_memory : &array->runtime->writable_memory;
}

dagr_status layout_claim(struct array *array)
{
    if (!array->wrapped.memory)
        return DAGR_OK;
    const dagr_runtime *runtime = array->runtime;
    uintptr_t begin = array->span.begin, end = array->span.end;
    struct span *shared = spans_search(runtime->writable_memory, begin, end, shares_a_byte, array);
    if (!shared && !array->constant)
        shared = spans_search(runtime->constant_memory, begin, end, shares_a_byte, array);
    if (shared)
        return FAIL(
            DAGR_ERROR_INVALID,
            "buffer '%s' overlaps the memory of buffer '%s', which would hide conflicts: use views",
            array->name, CONTAINER_OF(shared, struct array, span)->name);
    spans_insert(span_set_of(array), &array->span);
    return DAGR_OK;
}

void layout_give_up(struct array *array)
{
    if (array->wrapped.memory)
        spans_remove(span_set_of(array), &array->span);
}
