/* From a buffer argument to the elements that it names. */
#ifndef DAGR_API_ACCESS_H
#define DAGR_API_ACCESS_H

#include "memory/array.h"

static const unsigned char access_modes[] = {
    [DAGR_ARG_READ] = ACCESS_READ,
    [DAGR_ARG_OVERWRITE] = ACCESS_WRITE | ACCESS_EXCLUSIVE,
    [DAGR_ARG_UPDATE] = ACCESS_DATA | ACCESS_EXCLUSIVE,
    [DAGR_ARG_COMMUTE] = ACCESS_DATA | ACCESS_EXCLUSIVE | ACCESS_SHARED,
    [DAGR_ARG_REDUCE] = ACCESS_DATA | ACCESS_EXCLUSIVE | ACCESS_SHARED | ACCESS_REDUCES,
};

static inline bool argument_is_plain(const dagr_arg *arg)
{
    return !((uintptr_t)arg->box | (uintptr_t)arg->reducer | (uintptr_t)arg->reserved);
}

/* In this file, the message of an error says what is wrong, and the caller adds whose it was. */

/* The user's box of a buffer or view, as one of its array. */
dagr_status access_locate(const dagr_buffer *buffer, const dagr_box *given, struct box *box);

dagr_status access_parse_unusual(const dagr_arg *arg, struct access *access, struct box *storage);

/* `storage` is for the access's box, if the argument has one of its own. The access has no array if
 * it is of an empty part of one. */
static inline dagr_status access_parse(const dagr_arg *arg, struct access *access,
                                       struct box *storage)
{
    dagr_buffer *buffer = (dagr_buffer *)arg->object;
    if (UNLIKELY(arg->kind < DAGR_ARG_READ || arg->kind > DAGR_ARG_REDUCE))
        return FAIL(DAGR_ERROR_INVALID, "is not an access such as dagr_read(buffer)");
    if (UNLIKELY(!buffer))
        return FAIL(DAGR_ERROR_INVALID, "has a NULL buffer");
    access->array = buffer->array;
    access->box = buffer->is_part ? &buffer->box : NULL;
    access->view = buffer;
    access->kind = NULL;
    access->mode = access_modes[arg->kind];
    if (UNLIKELY(!argument_is_plain(arg) ||
                 access->mode & LOAD_RELAXED(&buffer->array->unusual_modes) ||
                 buffer->is_empty_part))
        return access_parse_unusual(arg, access, storage);
    return DAGR_OK;
}

/* For a call that takes one access, which is not shared. `call` is its name, for the message. */
dagr_status access_parse_for(const char *call, const dagr_arg *arg, struct access *access,
                             struct box *storage);

/* The first element on the host, or NULL if there is none. */
static inline void *access_host_pointer(const struct access *access)
{
    const struct array *array = access->array;
    if (LIKELY(!access->box))
        return array->host;
    if (access->view)
        return array->host + access->view->host_offset;
    const struct contents *contents = &array->contents;
    return array->host +
           box_offset(&contents->whole.box, access->box, contents->pitch) * contents->element_size;
}

#endif
