#include "api/access.h"

#include "api/shape.h"
#include "base/thread.h"

#include <stdio.h>

enum { SHAPE_TEXT = 80 };

static const char *list_numbers(char text[SHAPE_TEXT], const size_t *numbers, size_t count,
                                const char *separator)
{
    *text = '\0';
    for (size_t i = 0, length = 0; i < count; i++)
        length += (size_t)snprintf(text + length, SHAPE_TEXT - length, "%s%zu", i ? separator : "",
                                   numbers[i]);
    return count ? text : "no shape";
}

dagr_status access_locate(const dagr_buffer *buffer, const dagr_box *given, struct box *box)
{
    size_t rank = buffer->array->contents.rank, extent[DAGR_MAX_RANK], room[DAGR_MAX_RANK];
    if (given->offset[DAGR_MAX_RANK])
        return FAIL(DAGR_ERROR_UNSUPPORTED, "has a box that sets a reserved field");
    dagr_status status = shape_extents(&given->shape, extent);
    if (status)
        return FAIL(status, "has a box that %s", dagr_last_error());
    bool fits = rank && given->shape.rank == rank;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        bool is_token = buffer->array->is_token && !buffer->is_empty_part && d < rank;
        room[d] = is_token ? buffer->array->shape.extent[d] : box_extent(&buffer->box, d);
        fits &= extent[d] <= room[d] && given->offset[d] <= room[d] - extent[d];
        box->begin[d] = buffer->box.begin[d] + given->offset[d];
        box->end[d] = box->begin[d] + extent[d];
    }
    if (fits)
        return DAGR_OK;
    char shape[SHAPE_TEXT], offset[SHAPE_TEXT], parent[SHAPE_TEXT];
    return FAIL(DAGR_ERROR_INVALID, "has a box of %s at (%s), which is not inside %s '%s' of %s",
                list_numbers(shape, extent, given->shape.rank, " x "),
                list_numbers(offset, given->offset, MAX(given->shape.rank, 1), ", "),
                buffer->is_part ? "a view of buffer" : "buffer", buffer->array->name,
                list_numbers(parent, room, rank, " x "));
}

static dagr_status check_reducer(const dagr_reducer *reducer, const struct array *array)
{
    if (!reducer || !reducer->identity || !reducer->combine)
        return FAIL(DAGR_ERROR_INVALID, "reduces buffer '%s' with no reducer, or an incomplete one",
                    array->name);
    if (reducer->reserved[0] || reducer->reserved[1])
        return FAIL(DAGR_ERROR_UNSUPPORTED, "has a reducer that sets a reserved field");
    if (!array->is_token && reducer->element_size != array->contents.element_size)
        return FAIL(DAGR_ERROR_INVALID, "reduces elements of %zu bytes, but buffer '%s' has %zu",
                    reducer->element_size, array->name, array->contents.element_size);
    return DAGR_OK;
}

OUT_OF_LINE dagr_status access_parse_unusual(const dagr_arg *arg, struct access *access,
                                             struct box *storage)
{
    const dagr_buffer *buffer = access->view;
    const struct array *array = access->array;
    if (arg->reserved)
        return FAIL(DAGR_ERROR_UNSUPPORTED, "sets a reserved field");
    if ((array->released && this_thread.role == ROLE_CALLER) || array->ended)
        return FAIL(DAGR_ERROR_INVALID, "is a view of buffer '%s', which has been destroyed",
                    array->name);
    if (array->constant && access->mode & ACCESS_WRITE)
        return FAIL(DAGR_ERROR_INVALID, "writes buffer '%s', which is constant", array->name);
    if (access->mode & ACCESS_REDUCES)
        TRY(check_reducer(arg->reducer, array));
    else if (arg->reducer)
        return FAIL(DAGR_ERROR_INVALID, "has a reducer, but is not from dagr_reduce");
    access->kind = arg->reducer;
    if (arg->box) {
        TRY(access_locate(buffer, arg->box, storage));
        access->box = box_equals(storage, &array->contents.whole.box) ? NULL : storage;
        access->view = NULL;
    }
    if (array->is_token) {
        access->box = NULL;
        access->mode &= ACCESS_EXCLUSIVE | ACCESS_SHARED;
    } else if (access->box && !box_items(access->box)) {
        access->array = NULL;
        access->mode = 0;
    }
    return DAGR_OK;
}

dagr_status access_parse_for(const char *call, const dagr_arg *arg, struct access *access,
                             struct box *storage)
{
    dagr_status status = access_parse(arg, access, storage);
    if (!status && arg->kind > DAGR_ARG_UPDATE)
        status = FAIL(DAGR_ERROR_INVALID, "commutes or reduces, which only a kernel can");
    return status ? FAIL(status, "the argument of %s %s", call, dagr_last_error()) : DAGR_OK;
}
