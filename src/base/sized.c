#include "base/sized.h"

#include "base/error.h"

#include <string.h>

/* Padding at the end of a descriptor would be garbage in a field added there later. */
#define ENDS_WITH(type, member)                                                                    \
    _Static_assert(offsetof(type, member) + sizeof(((type *)0)->member) == sizeof(type), #type)
ENDS_WITH(dagr_runtime_desc, threads);
ENDS_WITH(dagr_queue_desc, name);
ENDS_WITH(dagr_buffer_desc, device);
ENDS_WITH(dagr_kernel_desc, destroy_user_data);
ENDS_WITH(dagr_task, after_count);
ENDS_WITH(dagr_copy_desc, after_count);
ENDS_WITH(dagr_fill_desc, after_count);
ENDS_WITH(dagr_memcpy_desc, after_count);

static void copy_and_pad(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    if (from)
        memcpy(to, from, MIN(to_size, from_size));
}

OUT_OF_LINE dagr_status sized_read(void *ours, size_t our_size, const void *theirs,
                                   size_t their_size)
{
    for (size_t i = our_size; theirs && i < their_size; i++)
        if (((const char *)theirs)[i])
            return FAIL(DAGR_ERROR_UNSUPPORTED,
                        "the descriptor sets a field that is newer than this library (Dagr %s)",
                        dagr_version());
    copy_and_pad(ours, our_size, theirs, their_size);
    return DAGR_OK;
}

void sized_write(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    copy_and_pad(theirs, their_size, ours, our_size);
}

const char *dagr_version(void)
{
    return DAGR_VERSION_TEXT;
}
