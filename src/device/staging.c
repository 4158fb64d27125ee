#include "device/staging.h"

#include "base/error.h"
#include "base/thread.h"
#include "device/move.h"

struct staged_copy {
    struct staging *staging;
    struct movement movement;
    atomic_size_t next_part, next_hand, bytes_done;
};

static dagr_status stage_part(const struct backend *backend, void *stream, void *buffer,
                              const struct movement *part)
{
    struct movement first = *part, second = *part;
    first.to = second.from = site_packed(buffer, part->extent);
    if (part->from.on_host)
        movement_copy(&first);
    TRY(move_and_wait(backend, stream, part->from.on_host ? &second : &first));
    if (part->to.on_host)
        movement_copy(&second);
    return DAGR_OK;
}

static dagr_status stage_parts(struct staged_copy *copy)
{
    const struct staging *staging = copy->staging;
    size_t hand = copy->next_hand++;
    struct movement part;
    while (movement_part(&copy->movement, STAGING_BUFFER, copy->next_part++, &part)) {
        TRY(stage_part(staging->context->backend, staging->streams[hand],
                       staging->buffers + hand * STAGING_BUFFER, &part));
        copy->bytes_done += movement_bytes(&part);
    }
    return DAGR_OK;
}

static void *help_stage(void *argument)
{
    struct staged_copy *copy = argument;
    if (!context_enter(copy->staging->context)) {
        stage_parts(copy);
        context_leave(copy->staging->context);
    }
    return NULL;
}

static dagr_status equip_staging(struct staging *staging)
{
    struct context *context = staging->context;
    const struct backend *backend = context->backend;
    size_t size = (size_t)STAGING_THREADS * STAGING_BUFFER;
    for (size_t i = 0; i < STAGING_THREADS; i++)
        if (!staging->streams[i])
            TRY(backend->create_stream(context->entry, context->handle, &staging->streams[i]));
    if (!staging->buffers && backend->pin)
        TRY(backend->allocate_pointer(context->handle, DAGR_MEMORY_HOST, size,
                                      (void **)&staging->buffers));
    else if (!staging->buffers)
        staging->buffers = malloc(size);
    return staging->buffers ? DAGR_OK : OUT_OF_MEMORY();
}

dagr_status staging_copy(struct staging *staging, const struct movement *movement, size_t threads)
{
    TRY(equip_staging(staging));
    struct staged_copy copy = {.staging = staging, .movement = *movement};
    pthread_t helpers[STAGING_THREADS];
    size_t count = 0;
    while (count + 1 < MIN(threads, STAGING_THREADS) &&
           !thread_start(&helpers[count], "dagr-staging", help_stage, &copy))
        count++;
    dagr_status status = stage_parts(&copy);
    while (count)
        pthread_join(helpers[--count], NULL);
    TRY(status);
    if (copy.bytes_done != movement_bytes(movement))
        return FAIL(DAGR_ERROR_FAILED, "the driver refused part of a copy");
    return DAGR_OK;
}

void staging_destroy(struct staging *staging, bool has_driver)
{
    const struct context *context = staging->context;
    for (size_t i = 0; i < STAGING_THREADS && has_driver; i++)
        if (staging->streams[i])
            context->backend->destroy_stream(staging->streams[i]);
    if (!context->backend->pin)
        free(staging->buffers);
    else if (staging->buffers && has_driver)
        context->backend->free_pointer(context->handle, DAGR_MEMORY_HOST, staging->buffers);
}
