#include "graph/failure.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/process.h"

#include <stdlib.h>

/* Stands in when there is no memory for the real one. Its first reference is never released. */
static struct failure unrecorded_failure = {
    .references = 1,
    .status = DAGR_ERROR_NO_MEMORY,
    .origin = &unrecorded_failure,
    .message = "a task failed, and there was no memory to record why",
};

struct failure *failure_create(dagr_status status, struct failure *cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format(format, arguments);
    va_end(arguments);
    struct failure *failure = message ? malloc(sizeof *failure) : NULL;
    if (!failure) {
        free(message);
        unrecorded_failure.reported = false;
        return failure_retain(&unrecorded_failure);
    }
    *failure = (struct failure){
        .references = 1,
        .status = status,
        .origin = cause ? failure_retain(cause->origin) : failure,
        .reported = status == DAGR_ERROR_CANCELLED, /* the user knows */
        .caused_by_exit = status == DAGR_ERROR_DEVICE_LOST && process_is_exiting(),
        .message = message,
    };
    return failure;
}

struct failure *failure_retain(struct failure *failure)
{
    if (failure)
        atomic_fetch_add(&failure->references, 1);
    return failure;
}

void failure_release(struct failure *failure)
{
    while (failure && atomic_fetch_sub(&failure->references, 1) == 1) {
        struct failure *origin = failure->origin == failure ? NULL : failure->origin;
        free(failure->message);
        free(failure);
        failure = origin;
    }
}

dagr_status failure_report(struct failure *failure)
{
    failure->origin->reported = true;
    return FAIL(failure->status, "%s", failure->message);
}

static void forget_reported(struct failure_log *log)
{
    size_t kept = 0;
    for (size_t i = 0; i < log->origin_count; i++) {
        if (log->origins[i]->reported)
            failure_release(log->origins[i]);
        else
            log->origins[kept++] = log->origins[i];
    }
    log->origin_count = kept;
}

static bool make_room_in_log(struct failure_log *log)
{
    if (log->origin_count < log->origin_capacity)
        return true;
    forget_reported(log);
    size_t needed = 2 * log->origin_count + 1;
    if (needed <= log->origin_capacity)
        return true;
    struct failure **grown =
        needed > 2 * FAILURES_KEPT
            ? NULL
            : array_grow(log->origins, &log->origin_capacity, needed, sizeof *grown);
    log->origins = grown ? grown : log->origins;
    return grown;
}

void failure_log_add(struct failure_log *log, struct failure *failure)
{
    struct failure *origin = failure->origin;
    spinlock_lock(&log->lock);
    if (log->count++ == 0)
        log->first = failure_retain(failure);
    bool known =
        log->overflow || (log->origin_count && log->origins[log->origin_count - 1] == origin);
    if (!known && make_room_in_log(log))
        log->origins[log->origin_count++] = failure_retain(origin);
    else if (!known)
        log->overflow = failure_create(origin->status, NULL, "%s", origin->message);
    spinlock_unlock(&log->lock);
}

dagr_status failure_log_report(struct failure_log *log)
{
    if (LIKELY(!log->count))
        return DAGR_OK;
    spinlock_lock(&log->lock);
    dagr_status status = log->count ? failure_report(log->first) : DAGR_OK;
    if (log->count > 1)
        error_format("%s (and %zu more on this queue failed or were skipped)", dagr_last_error(),
                     log->count - 1);
    for (size_t i = 0, named = 0; i < log->origin_count; i++)
        if (!atomic_exchange(&log->origins[i]->reported, true) && named++ < FAILURES_NAMED)
            error_format("%s; %s", dagr_last_error(), log->origins[i]->message);
    failure_log_clear(log);
    spinlock_unlock(&log->lock);
    return status;
}

struct failure *failure_log_unreported(struct failure_log *log)
{
    spinlock_lock(&log->lock);
    forget_reported(log);
    struct failure *failure = failure_retain(log->origin_count ? log->origins[0] : log->overflow);
    spinlock_unlock(&log->lock);
    return failure;
}

void failure_log_bequeath(struct failure_log *log, struct failure_log *heir)
{
    forget_reported(log);
    for (size_t i = 0; i < log->origin_count; i++)
        failure_log_add(heir, log->origins[i]);
    if (log->overflow)
        failure_log_add(heir, log->overflow);
    failure_log_clear(log);
}

void failure_log_clear(struct failure_log *log)
{
    while (log->origin_count)
        failure_release(log->origins[--log->origin_count]);
    free(log->origins);
    failure_release(log->first);
    failure_release(log->overflow);
    log->origins = NULL;
    log->origin_capacity = 0;
    log->first = log->overflow = NULL;
    log->count = 0;
}
