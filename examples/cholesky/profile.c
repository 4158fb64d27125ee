#include "profile.h"

#include "errors.h"

static bool count_and_release(struct profile *profile, struct held_event *held)
{
    if (!held->event)
        return true;
    uint64_t start, end;
    bool ok = succeeded(dagr_event_time(held->event, DAGR_TIME_START, &start)) &&
              succeeded(dagr_event_time(held->event, DAGR_TIME_END, &end));
    if (ok) {
        profile->total[held->kernel].tasks++;
        profile->total[held->kernel].seconds += (double)(end - start) / 1e9;
    }
    dagr_event_release(held->event);
    held->event = NULL;
    return ok;
}

bool profile_submit(struct profile *profile, dagr_queue *queue, enum kernel kernel, dagr_task task)
{
    struct held_event *oldest = &profile->held[profile->submitted++ % PROFILE_HELD_EVENTS];
    if (!count_and_release(profile, oldest))
        return false;
    oldest->kernel = kernel;
    task.profiling = true;
    return succeeded(dagr_submit(queue, &task, &oldest->event));
}

bool profile_finish(struct profile *profile)
{
    bool ok = true;
    for (size_t i = 0; i < PROFILE_HELD_EVENTS; i++)
        ok = count_and_release(profile, &profile->held[i]) && ok;
    return ok;
}
