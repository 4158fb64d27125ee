/* Barriers. */
#include "api/enqueue.h"
#include "graph/observe.h"

/* On an in-order queue a barrier orders nothing, so it is no task: its event rides on the last. */
static dagr_status ride_on_leader(dagr_queue *queue, dagr_event **event)
{
    dagr_event *rider = event_create(1);
    if (!rider)
        return OUT_OF_MEMORY();
    atomic_init(&rider->phase, PHASE_RIDING);

    queue_lock(queue);
    event_add_dependency(rider, queue->leader_id);
    uint64_t id = ledger_next_id(&queue->ledger);
    if (trace_is_on())
        observe_riding_barrier(&queue->ledger.label, id, queue->leader_id);
    queue->leader_id = id;
    queue_stamp_event(queue, rider, queue->leader_id, queue->leader);
    bool rides = false;
    /* If the leader ends between the two looks at it, the time is read again, after its end. */
    for (bool pending = true; pending && !rides;) {
        pending = task_is_pending(queue->leader);
        rider->submitted_at = queue->profiling ? clock_now() : 0;
        rides = pending && task_add_rider(queue->leader, rider);
    }
    queue_unlock(queue);

    if (!rides) {
        atomic_init(&rider->references, 1);
        atomic_init(&rider->phase, PHASE_COMPLETE);
        rider->ran = (struct interval){rider->submitted_at, rider->submitted_at};
    }
    *event = rider;
    return DAGR_OK;
}

/* With no event it is nothing at all, except to a trace. */
static dagr_status pass_unnoticed(dagr_queue *queue)
{
    if (trace_is_on()) {
        queue_lock(queue);
        observe_riding_barrier(&queue->ledger.label, ledger_next_id(&queue->ledger),
                               queue->leader_id);
        queue_unlock(queue);
    }
    return DAGR_OK;
}

dagr_status dagr_barrier(dagr_queue *queue, dagr_event **event)
{
    REQUIRE(queue);
    TRY(process_check_owner(queue->generation));
    if (queue->in_order)
        return event ? ride_on_leader(queue, event) : pass_unnoticed(queue);
    struct request request = {.desc = &no_arguments,
                              .options = REQUEST_LEADS | REQUEST_FOLLOWS_ALL};
    return enqueue(queue, &request, event);
}

dagr_status dagr_barrier_after(dagr_queue *queue, dagr_event *const *events, size_t count,
                               dagr_event **event)
{
    REQUIRE(queue);
    TRY(process_check_owner(queue->generation));
    dagr_task desc = {.after = events, .after_count = count};
    return enqueue(queue, &(struct request){.desc = &desc, .options = REQUEST_LEADS}, event);
}
