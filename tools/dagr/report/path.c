#include "report/path.h"

#include "console.h"
#include "read/sort.h"

/* A longer gap between submits is the program's own work, not the cost of submitting. */
enum { LONGEST_SUBMIT_NS = 5000 };

/* A time in the replay, and the task whose end led up to it. */
struct moment {
    uint64_t time;
    uint32_t via;
};

/* A thread's real time `real` is `ideal` in the replay, and the two have kept pace since. */
struct pace {
    uint64_t real;
    struct moment ideal;
};

struct replay {
    const struct process *process;
    const uint64_t *durations; /* in place of those of the ranges that were shared, or NULL */
    uint64_t *submitting_ns;   /* or NULL */
    GArray *waits;             /* spans, by their ends */

    uint64_t *ends; /* by task; 0 until it is replayed */
    uint32_t *vias;
    struct pace *threads;  /* by track */
    struct moment *queues; /* by name: the latest end there so far */
    struct moment latest, latest_work;
};

static void raise_to(struct moment *moment, struct moment other)
{
    if (other.time > moment->time)
        *moment = other;
}

static uint64_t ideal_duration(const struct replay *replay, uint32_t index)
{
    const struct task *task = TASK(replay->process, index);
    if (replay->durations && task->place == RAN_IN_SHARES)
        return replay->durations[index];
    return time_between(MAX(task->start, replay->process->begin), task->end);
}

static uint64_t ideal_start(const struct replay *replay, uint32_t index)
{
    return time_between(ideal_duration(replay, index), replay->ends[index]);
}

static struct moment moment_on(const struct pace *thread, uint64_t real)
{
    return (struct moment){thread->ideal.time + time_between(thread->real, real),
                           thread->ideal.via};
}

/* ---- Forwards ---- */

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
        return (struct moment){ideal_start(replay, wait->subject), replay->vias[wait->subject]};
    default:
        return (struct moment){0, NO_TASK};
    }
}

static void replay_wait(struct replay *replay, const struct span *wait)
{
    struct pace *thread = &replay->threads[wait->track];
    struct moment resumed = moment_on(thread, wait->start), awaited = awaited_by(replay, wait);
    /* Other threads may have added to a queue what this wait did not cover. */
    awaited.time = MIN(awaited.time, wait->end);
    raise_to(&resumed, awaited);
    *thread = (struct pace){wait->end, resumed};
}

static struct moment replay_submit(struct replay *replay, const struct task *task)
{
    const struct process *process = replay->process;
    FOR_EACH_EDGE (edge, process, task) {
        if (edge->cause == CAUSE_PARENT && replay->ends[edge->from]) {
            uint64_t into = time_between(TASK(process, edge->from)->start, task->submit);
            return (struct moment){MIN(ideal_start(replay, edge->from) + into, task->submit),
                                   edge->from};
        }
    }
    struct pace *thread = &replay->threads[TYPE(process, task->type)->submitter];
    struct moment submitted = moment_on(thread, task->submit);
    if (replay->submitting_ns && time_between(thread->real, task->submit) <= LONGEST_SUBMIT_NS)
        replay->submitting_ns[task->type] += time_between(thread->real, task->submit);
    *thread = (struct pace){task->place == RAN_IN_SUBMIT ? task->end : task->submit, submitted};
    return submitted;
}

static void replay_task(struct replay *replay, uint32_t index)
{
    const struct process *process = replay->process;
    const struct task *task = TASK(process, index);
    const struct task_type *type = TYPE(process, task->type);
    struct moment start = replay_submit(replay, task);
    FOR_EACH_EDGE (edge, process, task)
        if (edge->cause != CAUSE_PARENT)
            raise_to(&start, (struct moment){replay->ends[edge->from], edge->from});

    struct moment end = {MAX(start.time + ideal_duration(replay, index), process->begin), index};
    replay->vias[index] = start.via;
    replay->ends[index] = end.time;
    raise_to(&replay->queues[type->queue], end);
    raise_to(&replay->latest, end);
    if (task->end && (runs_code(type) || is_transfer(type)))
        raise_to(&replay->latest_work, end);
}

/* Returns the length. Until the first work is submitted, the replay is the run itself. */
static uint64_t run_replay(struct replay *replay)
{
    const struct process *process = replay->process;
    struct moment beginning = {process->begin, NO_TASK};
    memset(replay->ends, 0, process->tasks->len * sizeof *replay->ends);
    memset(replay->queues, 0, process->names->len * sizeof *replay->queues);
    for (size_t i = 0; i < process->tracks->len; i++)
        replay->threads[i] = (struct pace){process->begin, beginning};
    replay->latest = replay->latest_work = beginning;

    for (size_t i = 0, waited = 0; i < process->order->len; i++) {
        progress_show("Finding the critical path", i, process->order->len);
        uint32_t index = INDEX_AT(process->order, i);
        for (; waited < replay->waits->len; waited++) {
            const struct span *wait = SPAN(process, INDEX_AT(replay->waits, waited));
            if (wait->end > TASK(process, index)->submit)
                break;
            replay_wait(replay, wait);
        }
        replay_task(replay, index);
    }
    return replay->latest_work.time - process->begin;
}

/* ---- Backwards ---- */

static struct tally *reason_for(struct path *path, const struct process *process,
                                const struct task *task, uint32_t via)
{
    FOR_EACH_EDGE (edge, process, task)
        if (edge->from == via)
            return edge->buffer ? &path->buffers[edge->buffer] : &path->causes[edge->cause];
    return &path->causes[CAUSE_WAIT];
}

static void trace_back(const struct replay *replay, struct path *path)
{
    const struct process *process = replay->process;
    uint64_t reached = replay->latest_work.time, in_tasks = 0;
    for (uint32_t index = replay->latest_work.via; index != NO_TASK; index = replay->vias[index]) {
        struct task *task = TASK(process, index);
        if (task->is_critical || replay->ends[index] <= process->begin)
            break;
        /* A task that submitted the next one counts only up to then. */
        uint64_t start = ideal_start(replay, index);
        uint64_t ns = time_between(start, MIN(replay->ends[index], reached));
        reached = MIN(start, reached);
        task->is_critical = true;
        path->types[task->type].count++;
        path->types[task->type].ns += ns;
        in_tasks += TYPE(process, task->type)->kind == KIND_MAPPING ? 0 : ns;
        if (replay->vias[index] != NO_TASK && runs_code(TYPE(process, task->type))) {
            struct tally *reason = reason_for(path, process, task, replay->vias[index]);
            reason->count++;
            reason->ns += ns;
        }
    }
    path->program_ns = time_between(in_tasks, path->length_ns);
}

/* ---- Both ---- */

static GArray *list_waits(const struct process *process)
{
    GArray *waits = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        if (span->kind >= SPAN_QUEUE_WAIT && span->kind < SPAN_KINDS && span->end > process->begin)
            g_array_append_val(waits, i);
    }
    sort_indices(waits, process->spans, offsetof(struct span, end));
    return waits;
}

/* By task: how long one item of a shared range took. NULL if there is no such range. */
static uint64_t *time_items(const struct process *process)
{
    uint64_t *durations = NULL;
    for (size_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        if (span->kind != SPAN_SHARE)
            continue;
        durations = durations ? durations : g_new0(uint64_t, process->tasks->len);
        uint64_t items = TYPE(process, TASK(process, span->subject)->type)->amount;
        durations[span->subject] += (span->end - span->start) / MAX(items, 1);
    }
    return durations;
}

struct path *path_find(struct process *process)
{
    struct path *path = g_new(struct path, 1);
    *path = (struct path){.types = g_new0(struct tally, process->types->len),
                          .buffers = g_new0(struct tally, process->names->len),
                          .submitting_ns = g_new0(uint64_t, process->types->len)};
    if (!process->order->len)
        return path;
    struct replay replay = {.process = process,
                            .submitting_ns = path->submitting_ns,
                            .waits = list_waits(process),
                            .ends = g_new(uint64_t, process->tasks->len),
                            .vias = g_new0(uint32_t, process->tasks->len),
                            .threads = g_new(struct pace, process->tracks->len),
                            .queues = g_new(struct moment, process->names->len)};
    path->least_ns = path->length_ns = run_replay(&replay);
    trace_back(&replay, path);

    g_autofree uint64_t *durations = time_items(process);
    replay.durations = durations;
    replay.submitting_ns = NULL;
    if (durations)
        path->least_ns = run_replay(&replay);
    g_array_unref(replay.waits);
    g_free(replay.ends);
    g_free(replay.vias);
    g_free(replay.threads);
    g_free(replay.queues);
    return path;
}

void path_free(struct path *path)
{
    g_free(path->types);
    g_free(path->buffers);
    g_free(path->submitting_ns);
    g_free(path);
}
