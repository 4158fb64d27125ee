#include "device/streams.h"

#include "base/error.h"
#include "device/timebase.h"
#include "device/transfer.h"
#include "graph/observe.h"
#include "graph/validity.h"

enum { CALIBRATION_TRIES = 4 };

static struct flight *flight_at(struct stream *stream, uint64_t position)
{
    return &stream->flights[position % MAX_IN_FLIGHT];
}

static void count_command(struct streams *streams)
{
    _Atomic uint64_t *commands = &streams->context->commands;
    STORE_RELAXED(commands, LOAD_RELAXED(commands) + 1); /* there is one writer */
}

/* ---- Markers ---- */

static void recycle_marker(struct streams *streams, struct marker **marker)
{
    if (*marker) {
        struct marker **spares = &streams->spare_markers[(*marker)->timed];
        (*marker)->next_spare = *spares;
        *spares = *marker;
        *marker = NULL;
    }
}

/* *marker must be NULL. It is set, and so must be recycled, even if the driver fails. */
static dagr_status record_marker(struct streams *streams, struct stream *stream, bool timed,
                                 struct marker **marker)
{
    struct marker **spares = &streams->spare_markers[timed];
    *marker = *spares ? *spares : calloc(1, sizeof **marker);
    if (!*marker)
        return OUT_OF_MEMORY();
    *spares = (*marker)->next_spare;
    (*marker)->timed = timed;
    memcpy((*marker)->implies, stream->implies, sizeof stream->implies);
    (*marker)->implies[stream - streams->streams] = stream->sent;
    count_command(streams);
    return streams->context->backend->mark(stream->handle, timed, &(*marker)->handle);
}

static dagr_status mark_tail(struct streams *streams, struct stream *stream)
{
    if (stream->marked == stream->sent)
        return DAGR_OK;
    stream->marked = stream->sent;
    struct flight *flight = flight_at(stream, stream->sent);
    return record_marker(streams, stream, flight->start != NULL, &flight->end);
}

dagr_status streams_mark_all(struct streams *streams)
{
    for (size_t i = 0; i < STREAM_COUNT; i++)
        TRY(mark_tail(streams, &streams->streams[i]));
    return DAGR_OK;
}

/* The first position from this one on that has a marker. There must be one. */
static uint64_t next_marked(struct stream *stream, uint64_t position)
{
    while (!flight_at(stream, position)->end)
        position++;
    return position;
}

/* ---- Time ---- */

/* Finds a marker's host time, by seeing one pass on an idle stream. */
static dagr_status calibrate(struct streams *streams, struct stream *stream)
{
    uint64_t narrowest = NEVER;
    for (int i = 0; i < CALIBRATION_TRIES; i++) {
        struct marker *marker = NULL;
        uint64_t before = clock_now();
        dagr_status status = record_marker(streams, stream, true, &marker);
        if (!status)
            status = streams->context->backend->drain(stream->handle);
        uint64_t width = clock_now() - before;
        if (!status && width < narrowest) {
            narrowest = width;
            recycle_marker(streams, &streams->anchor);
            streams->anchor = marker;
            streams->anchor_time = before + width / 2;
        } else {
            recycle_marker(streams, &marker);
        }
        TRY(status);
    }
    return DAGR_OK;
}

/* Puts the task's times on the host's clock. */
static dagr_status place_in_time(struct streams *streams, struct flight *flight, int64_t duration)
{
    const struct backend *backend = streams->context->backend;
    struct reading reading = {duration, duration};

    /* With no anchor yet, all that is known is that the task began after it was sent. */
    uint64_t anchor_time = streams->anchor ? streams->anchor_time : flight->sent_at, nudge = 0;
    if (streams->anchor)
        TRY(backend->elapsed(streams->anchor->handle, flight->end->handle, &reading.anchor_to_end));

    struct interval seen = {flight->sent_at, clock_now()};
    struct interval ran = timebase_place(anchor_time, reading, seen, &nudge);
    launch_of(flight->task)->ran = ran;
    atomic_raise(&streams->context->largest_nudge, nudge);

    recycle_marker(streams, &streams->anchor);
    streams->anchor = flight->end;
    streams->anchor_time = ran.end;
    flight->end = NULL;
    return DAGR_OK;
}

static dagr_status read_clock(struct streams *streams, struct flight *flight)
{
    int64_t duration;
    TRY(streams->context->backend->elapsed(flight->start->handle, flight->end->handle, &duration));
    struct program *program = launch_of(flight->task)->program;
    size_t items = task_items(flight->task);
    if (program && duration < QUICK_LAUNCH)
        program->quick_items = MAX(program->quick_items, items);
    else if (program)
        program->quick_items = MIN(program->quick_items, items - 1);
    return flight->task->flags & TASK_TIMED ? place_in_time(streams, flight, duration) : DAGR_OK;
}

static bool is_quick(const struct task *task)
{
    const struct program *program = launch_of(task)->program;
    return program && task_items(task) <= program->quick_items;
}

/* A kernel that is not quick is measured more often: that costs it less, and its first run, which
 * may include loading its code, says little. */
static bool is_due_for_sample(const struct task *task)
{
    struct program *program = launch_of(task)->program;
    if (!program || program->launches_until_sample--)
        return false;
    program->launches_until_sample = is_quick(task) ? LAUNCHES_PER_SAMPLE : RUNS_PER_SAMPLE;
    return true;
}

/* ---- Sending ---- */

/* Whether the task would do well on a stream where it has a predecessor in flight. */
static bool fits_behind(const struct stream *stream, const struct task *task, uint64_t position)
{
    return position == stream->sent ||
           (is_quick(task) && stream->sent - stream->landed < QUICK_BACKLOG);
}

/* Behind a predecessor; or else on an idle stream; or else on the one least recently used. */
static struct stream *choose_stream(struct streams *streams, const struct task *task)
{
    struct stream *behind = NULL, *idle = NULL, *oldest = &streams->streams[0];
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        struct stream *stream = &streams->streams[i];
        uint64_t position = LOAD_RELAXED(&task->fence->position[i]);
        if (stream->landed == stream->sent)
            idle = idle ? idle : stream;
        else if (position > stream->landed && fits_behind(stream, task, position) &&
                 (!behind || stream->last_sent_at > behind->last_sent_at))
            behind = stream;
        if (stream->last_sent_at < oldest->last_sent_at)
            oldest = stream;
    }
    return behind ? behind : idle ? idle : oldest;
}

static dagr_status wait_for_fence(struct streams *streams, struct stream *stream,
                                  const struct fence *fence)
{
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        struct stream *other = &streams->streams[i];
        uint64_t position = LOAD_RELAXED(&fence->position[i]);
        if (other == stream || position <= other->landed || position <= stream->implies[i])
            continue;
        if (position > other->marked)
            TRY(mark_tail(streams, other));
        TRY(mark_tail(streams, stream)); /* so that what is there is not held up by the wait */

        const struct marker *marker = flight_at(other, next_marked(other, position))->end;
        count_command(streams);
        TRY(streams->context->backend->wait(stream->handle, marker->handle));
        for (size_t j = 0; j < STREAM_COUNT; j++)
            stream->implies[j] = MAX(stream->implies[j], marker->implies[j]);
    }
    return DAGR_OK;
}

static dagr_status prepare_stream(struct streams *streams, struct stream *stream,
                                  const struct task *task, bool measured)
{
    if (task->flags & TASK_TIMED && !streams->in_flight &&
        clock_now() - streams->anchor_time > CLOCK_ANCHOR_LIFE)
        TRY(calibrate(streams, stream));
    /* What is on the stream shares a marker with this task only if that will not delay it much. */
    if (measured || !is_quick(task))
        TRY(mark_tail(streams, stream));
    return wait_for_fence(streams, stream, task->fence);
}

static struct flight *board(struct streams *streams, struct stream *stream, struct task *task)
{
    streams->last_sent_at = stream->last_sent_at = clock_now();
    struct flight *flight = flight_at(stream, ++stream->sent);
    *flight = (struct flight){.task = task, .sent_at = stream->last_sent_at};
    streams->in_flight++;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        STORE_RELAXED(&task->fence->position[i], &streams->streams[i] == stream ? stream->sent : 0);
    return flight;
}

static dagr_status send_work(struct streams *streams, struct stream *stream, struct task *task)
{
    struct context *context = streams->context;
    const struct launch *launch = launch_of(task);
    if (task->flags & TASK_CHORE)
        return transfer_send(context, stream->handle, task);
    if (!launch_resolve(task)) {
        task_fail(context->graph, task, DAGR_ERROR_NO_MEMORY, NULL, "found no memory on %s",
                  context->entry->id);
    } else if (launch->native) {
        native_run(context, stream->handle, &stream->store, task, launch->native);
    } else if (program_launch(launch->program, stream->handle, task)) {
        /* If a marker is refused too, an earlier kernel has killed the context. */
        TRY(mark_tail(streams, stream));
        task_fail(context->graph, task, DAGR_ERROR_FAILED, NULL, "could not be launched on %s: %s",
                  context->entry->id, dagr_last_error());
    }
    return DAGR_OK;
}

/* Profilers tie the device's work to the span in which it was launched. */
OUT_OF_LINE static dagr_status send_observed(struct streams *streams, struct stream *stream,
                                             struct task *task)
{
    observation_of(task)->stream = &stream->label;
    struct visit visit;
    observe_enter(task, true, &visit);
    dagr_status status = send_work(streams, stream, task);
    observe_leave(&visit);
    return status;
}

dagr_status streams_send(struct streams *streams, struct task *task)
{
    struct context *context = streams->context;
    if (task->flags & TASK_TAKES_TURNS)
        launch_await_turn(task);
    struct stream *stream = choose_stream(streams, task);
    bool measured = task->flags & TASK_TIMED || is_due_for_sample(task);
    dagr_status status = prepare_stream(streams, stream, task, measured);
    struct flight *flight = board(streams, stream, task);
    if (task->flags & TASK_TAKES_TURNS)
        launch_take_turn(task, (size_t)(stream - streams->streams), stream->sent);
    TRY(status);
    if (measured)
        TRY(record_marker(streams, stream, true, &flight->start));

    const struct launch *launch = launch_of(task);
    flight->may_compile = launch->program && !context->entry->info.is_gpu &&
                          program_is_new_shape(launch->program, task->grid);
    streams->compiling += flight->may_compile;
    count_command(streams);
    TRY(task_is_observed(task) ? send_observed(streams, stream, task)
                               : send_work(streams, stream, task));
    return flight->start ? mark_tail(streams, stream) : DAGR_OK;
}

/* ---- Landing ---- */

static struct task *disembark(struct streams *streams, struct stream *stream)
{
    struct flight *flight = flight_at(stream, ++stream->landed);
    recycle_marker(streams, &flight->start);
    recycle_marker(streams, &flight->end);
    streams->in_flight--;
    streams->compiling -= flight->may_compile;
    return flight->task;
}

/* Lands the flights up to a position whose marker has been passed. */
static dagr_status land(struct streams *streams, struct stream *stream, uint64_t position,
                        struct task_list *landed)
{
    /* Kernels that took this long to land may have stopped being quick. */
    bool late = clock_now() - flight_at(stream, position)->sent_at > LONGEST_NAP;
    while (stream->landed < position) {
        struct flight *flight = flight_at(stream, stream->landed + 1);
        if (flight->start)
            TRY(read_clock(streams, flight));
        else if (late && is_quick(flight->task))
            launch_of(flight->task)->program->launches_until_sample = 0;
        task_list_append(landed, disembark(streams, stream));
    }
    return DAGR_OK;
}

/* A query costs about half a launch, so each success doubles the stride. */
static dagr_status poll_stream(struct streams *streams, struct stream *stream,
                               struct task_list *landed)
{
    for (uint64_t stride = 1; stream->landed < stream->marked; stride *= 2) {
        uint64_t position = next_marked(stream, MIN(stream->landed + stride, stream->marked));
        bool passed;
        TRY(streams->context->backend->query(flight_at(stream, position)->end->handle, &passed));
        if (!passed)
            break;
        TRY(land(streams, stream, position, landed));
    }
    return DAGR_OK;
}

dagr_status streams_poll(struct streams *streams, struct task_list *landed)
{
    for (size_t i = 0; i < STREAM_COUNT; i++)
        TRY(poll_stream(streams, &streams->streams[i], landed));
    return DAGR_OK;
}

void streams_abandon(struct streams *streams, struct task_list *unconfirmed)
{
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        struct stream *stream = &streams->streams[i];
        while (stream->landed < stream->sent)
            task_list_append(unconfirmed, disembark(streams, stream));
    }
}

/* ---- Creating and destroying ---- */

dagr_status streams_create(struct streams *streams, struct context *context)
{
    streams->context = context;
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        struct stream *stream = &streams->streams[i];
        stream->flights = streams->flights[i];
        stream->label = (struct label){.text = "stream", .parent = &context->label, .number = i};
        TRY(context->backend->create_stream(context->entry, context->handle, &stream->handle));
    }
    return DAGR_OK;
}

void streams_destroy(struct streams *streams, bool has_driver)
{
    recycle_marker(streams, &streams->anchor);
    for (size_t timed = 0; timed < COUNT_OF(streams->spare_markers); timed++) {
        for (struct marker *marker; (marker = streams->spare_markers[timed]); free(marker)) {
            streams->spare_markers[timed] = marker->next_spare;
            if (marker->handle && has_driver)
                streams->context->backend->destroy_marker(marker->handle);
        }
    }
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        native_store_destroy(&streams->streams[i].store, has_driver);
        if (streams->streams[i].handle && has_driver)
            streams->context->backend->destroy_stream(streams->streams[i].handle);
    }
}
