#include "graph/event.h"

#include "base/error.h"
#include "base/process.h"

static int compare_ids(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

void event_sort_dependencies(dagr_event *event)
{
    uint64_t *ids = event->dependencies;
    size_t count = event->dependency_count;
    enum { FEW = 16 }; /* for which qsort would cost more than the rest of a submit */
    if (count > FEW)
        qsort(ids, count, sizeof *ids, compare_ids);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = ids[i];
        size_t place = kept;
        while (place && ids[place - 1] > id)
            place--;
        if (place && ids[place - 1] == id)
            continue;
        for (size_t j = kept++; j > place; j--)
            ids[j] = ids[j - 1];
        ids[place] = id;
    }
    event->dependency_count = kept;
}

dagr_event *event_create(size_t most_dependencies)
{
    dagr_event *event = malloc(sizeof *event + most_dependencies * sizeof *event->dependencies);
    if (!event)
        return NULL;
    atomic_init(&event->references, 2);
    atomic_init(&event->phase, PHASE_PENDING);
    atomic_init(&event->failure, NULL);
    event->generation = process_generation;
    event->submitted_at = 0;
    event->dependency_count = 0;
    return event;
}

bool event_begin(dagr_event *event)
{
    enum event_phase pending = PHASE_PENDING;
    return atomic_compare_exchange_strong(&event->phase, &pending, PHASE_RUNNING);
}

void event_complete(dagr_event *event, struct interval ran)
{
    event->ran = ran;
    /* Pairs with the acquire in event_is_complete. */
    atomic_store_explicit(&event->phase, PHASE_COMPLETE, memory_order_release);
    dagr_event_release(event);
}

dagr_status dagr_event_status(const dagr_event *event, dagr_event_state *state)
{
    REQUIRE(event);
    REQUIRE(state);
    TRY(process_check_owner(event->generation));
    enum event_phase phase = atomic_load(&event->phase);
    if (phase == PHASE_COMPLETE)
        *state = event->failure ? DAGR_EVENT_FAILED : DAGR_EVENT_DONE;
    else
        *state = phase == PHASE_RUNNING ? DAGR_EVENT_RUNNING : DAGR_EVENT_PENDING;
    return DAGR_OK;
}

dagr_status dagr_event_cancel(dagr_event *event)
{
    REQUIRE(event);
    TRY(process_check_owner(event->generation));
    enum event_phase phase = PHASE_PENDING;
    if (atomic_compare_exchange_strong(&event->phase, &phase, PHASE_CANCELLED) ||
        phase == PHASE_CANCELLED)
        return DAGR_OK;
    if (phase == PHASE_RIDING)
        return FAIL(DAGR_ERROR_TOO_LATE, "a barrier on an in-order queue has nothing to cancel");
    return FAIL(DAGR_ERROR_TOO_LATE, "task %llu cannot be cancelled: it has %s",
                (unsigned long long)event->id, phase == PHASE_RUNNING ? "started" : "ended");
}

uint64_t dagr_event_id(const dagr_event *event)
{
    return event ? event->id : 0;
}

dagr_status dagr_event_dependencies(const dagr_event *event, const uint64_t **ids, size_t *count)
{
    REQUIRE(event);
    REQUIRE(ids);
    REQUIRE(count);
    TRY(process_check_owner(event->generation));
    *ids = event->dependencies;
    *count = event->dependency_count;
    return DAGR_OK;
}

dagr_event *dagr_event_retain(dagr_event *event)
{
    if (event)
        atomic_fetch_add(&event->references, 1);
    return event;
}

void dagr_event_release(dagr_event *event)
{
    if (event && count_down(&event->references, 1)) {
        failure_release(event->failure);
        free(event);
    }
}
