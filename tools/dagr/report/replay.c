#include "report/replay.h"

#include "console.h"
#include "read/sort.h"

/* The rest of a longer gap between submits is the program's own work. */
enum { LONGEST_SUBMIT_NS = 500 };

/* A thread's real time `real` is `ideal` in the replay, and the two have kept pace since. */
struct pace {
    uint64_t real;
    struct moment ideal;
    uint32_t task; /* that it is inside, or NO_TASK */
};

static void raise_to(struct moment *moment, struct moment other)
{
    if (other.time > moment->time)
        *moment = other;
}

/* ---- Tasks ---- */

static bool is_range_on_cpu(const struct process *process, const struct task_type *type)
{
    return type->amount > 1 && runs_code(type) && NAME(process, type->device)->number;
}

static uint64_t ideal_duration(const struct replay *replay, uint32_t index)
{
    const struct process *process = replay->process;
    const struct task *task = TASK(process, index);
    const struct task_type *type = TYPE(process, task->type);
    uint64_t duration = time_between(MAX(task->start, process->begin), task->end);
    if (!replay->spreads_tasks)
        return duration;
    duration = replay->spread_durations[index] ? replay->spread_durations[index] - 1 : duration;
    return is_range_on_cpu(process, type) ? duration / type->amount : duration;
}

uint64_t replay_start_of(const struct replay *replay, uint32_t task)
{
    return time_between(ideal_duration(replay, task), replay->ends[task]);
}

/* ---- Threads ---- */

static struct moment keep_pace(const struct pace *pace, uint64_t real)
{
    return (struct moment){pace->ideal.time + time_between(pace->real, real), pace->ideal.via};
}

/* A thread that was silent while another was active may have been waiting for that one, or not yet
 * have been started by it. So it gets the benefit of whatever time the other has gained. */
static struct moment moment_on(const struct replay *replay, const struct pace *thread,
                               uint64_t real)
{
    struct moment alone = keep_pace(thread, real);
    const struct pace *other = replay->last_active;
    if (thread->task != NO_TASK || other->real <= thread->real || other->real > real)
        return alone;
    struct moment behind_other = keep_pace(other, real);
    raise_to(&behind_other, thread->ideal);
    return behind_other.time < alone.time ? behind_other : alone;
}

static void set_pace(struct replay *replay, struct pace *thread, uint64_t real, struct moment ideal)
{
    thread->real = MAX(real, replay->process->begin);
    thread->ideal = ideal;
    replay->last_active = thread->task == NO_TASK ? thread : replay->last_active;
}

/* ---- Waits ---- */

static struct moment awaited_by(const struct replay *replay, const struct span *wait)
{
    switch (wait->gave_up ? SPAN_ROOM_WAIT : wait->kind) {
    case SPAN_QUEUE_WAIT:
        return replay->queues[wait->subject];
    case SPAN_RUNTIME_WAIT:
        return replay->latest;
    case SPAN_TASK_WAIT:
        return (struct moment){replay->ends[wait->subject], wait->subject};
    case SPAN_START_WAIT:
        return (struct moment){replay_start_of(replay, wait->subject), replay->vias[wait->subject]};
    default:
        return (struct moment){0, NO_TASK};
    }
}

static void replay_wait(struct replay *replay, const struct span *wait)
{
    struct pace *nested = &replay->nested[wait->track];
    const struct task *host = nested->task == NO_TASK ? NULL : TASK(replay->process, nested->task);
    bool is_nested = host && host->start <= wait->start && wait->end <= host->end;
    struct pace *thread = is_nested ? nested : &replay->threads[wait->track];

    struct moment resumed = moment_on(replay, thread, wait->start),
                  awaited = awaited_by(replay, wait);
    /* Other threads may have added to a queue what this wait did not cover. */
    awaited.time = MIN(awaited.time, wait->end);
    raise_to(&resumed, awaited);
    set_pace(replay, thread, wait->end, resumed);
    if (is_nested && !replay->spreads_tasks)
        replay->spread_durations[nested->task] =
            time_between(replay_start_of(replay, nested->task), keep_pace(nested, host->end).time) +
            1;
}

/* ---- Submits ---- */

static struct pace *submitter_of(struct replay *replay, const struct task *task)
{
    const struct process *process = replay->process;
    uint32_t track = TYPE(process, task->type)->submitter;
    FOR_EACH_EDGE (edge, process, task) {
        uint32_t parent = edge->from;
        if (edge->cause != CAUSE_PARENT || !replay->ends[parent] || !TASK(process, parent)->end)
            continue;
        if (replay->nested[track].task != parent)
            replay->nested[track] = (struct pace){MAX(TASK(process, parent)->start, process->begin),
                                                  {replay_start_of(replay, parent), parent},
                                                  parent};
        return &replay->nested[track];
    }
    return &replay->threads[track];
}

static void replay_task(struct replay *replay, uint32_t index)
{
    const struct process *process = replay->process;
    const struct task *task = TASK(process, index);
    const struct task_type *type = TYPE(process, task->type);
    struct pace *thread = submitter_of(replay, task);
    struct moment start = moment_on(replay, thread, task->submit);
    if (!replay->spreads_tasks)
        replay->submitting_ns[task->type] +=
            MIN(time_between(thread->real, task->submit), LONGEST_SUBMIT_NS);
    set_pace(replay, thread, task->place == RAN_IN_SUBMIT ? task->end : task->submit, start);
    FOR_EACH_EDGE (edge, process, task)
        if (edge->cause != CAUSE_PARENT)
            raise_to(&start, (struct moment){replay->ends[edge->from], edge->from});

    struct moment end = {start.time + ideal_duration(replay, index), index};
    replay->vias[index] = start.via;
    replay->ends[index] = end.time;
    raise_to(&replay->queues[type->queue], end);
    raise_to(&replay->latest, end);
    if (task->end && is_work(type))
        raise_to(&replay->latest_work, end);
}

/* ---- The replay ---- */

uint64_t replay_run(struct replay *replay)
{
    const struct process *process = replay->process;
    struct moment beginning = {process->begin, NO_TASK};
    memset(replay->ends, 0, process->tasks->len * sizeof *replay->ends);
    memset(replay->queues, 0, process->names->len * sizeof *replay->queues);
    for (size_t i = 0; i < process->tracks->len; i++)
        replay->threads[i] = replay->nested[i] = (struct pace){process->begin, beginning, NO_TASK};
    replay->latest = replay->latest_work = beginning;
    replay->last_active = replay->threads;

    for (size_t next = 0, waited = 0; next < process->order->len || waited < replay->waits->len;) {
        progress_show("Finding the critical path", next, process->order->len);
        const struct span *wait =
            waited < replay->waits->len ? SPAN(process, INDEX_AT(replay->waits, waited)) : NULL;
        if (wait && (next == process->order->len ||
                     wait->end <= TASK(process, INDEX_AT(process->order, next))->submit)) {
            replay_wait(replay, wait);
            waited++;
        } else {
            replay_task(replay, INDEX_AT(process->order, next++));
        }
    }
    return replay->latest_work.time - process->begin;
}

bool replay_can_spread(const struct replay *replay)
{
    const struct process *process = replay->process;
    for (size_t i = 1; i < process->types->len; i++)
        if (TYPE(process, i)->kind == KIND_HOST || is_range_on_cpu(process, TYPE(process, i)))
            return true;
    return false;
}

/* Lists the waits, and adds up the time that each shared range took on all of its threads. */
static void survey_spans(struct replay *replay)
{
    const struct process *process = replay->process;
    for (uint32_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        if (span->kind == SPAN_SHARE) {
            uint64_t *total = &replay->spread_durations[span->subject];
            *total = MAX(*total, 1) + span->end - span->start;
        } else if (is_wait(span) && span->end > process->begin) {
            g_array_append_val(replay->waits, i);
        }
    }
    sort_indices(replay->waits, process->spans, offsetof(struct span, end));
}

void replay_begin(struct replay *replay, const struct process *process)
{
    *replay = (struct replay){.process = process,
                              .ends = g_new(uint64_t, process->tasks->len),
                              .vias = g_new0(uint32_t, process->tasks->len),
                              .submitting_ns = g_new0(uint64_t, process->types->len),
                              .spread_durations = g_new0(uint64_t, process->tasks->len),
                              .waits = g_array_new(false, false, sizeof(uint32_t)),
                              .threads = g_new(struct pace, process->tracks->len),
                              .nested = g_new(struct pace, process->tracks->len),
                              .queues = g_new(struct moment, process->names->len)};
    survey_spans(replay);
}

void replay_end(struct replay *replay)
{
    void *arrays[] = {
        replay->ends,    replay->vias,   replay->submitting_ns, replay->spread_durations,
        replay->threads, replay->nested, replay->queues};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
    g_array_unref(replay->waits);
}
