#include "graph/observe.h"

#include "trace/profilers.h"
#include "trace/stopwatch.h"

/* ---- Submitting ---- */

static struct task_record describe_for_trace(struct writer *writer, uint64_t id,
                                             const struct portrait *portrait)
{
    return (struct task_record){
        .context = {.kind = portrait->kind,
                    .queue = key_of(writer, portrait->queue),
                    .tag = key_of(writer, this_scope.tag),
                    .device = key_of(writer, portrait->device),
                    .source_device = key_of(writer, portrait->source_device),
                    .amount = portrait->amount},
        .id = id,
        .name = key_of(writer, portrait->name),
    };
}

/* NULL for a task that does no work. */
static struct label *name_for_profilers(const struct portrait *portrait)
{
    static struct label transfers[TASK_KINDS] = {[KIND_UPLOAD].text = "upload",
                                                 [KIND_DOWNLOAD].text = "download",
                                                 [KIND_PEER_COPY].text = "peer copy",
                                                 [KIND_LOCAL_COPY].text = "local copy",
                                                 [KIND_ALLOCATION].text = "allocation"};
    unsigned kind = portrait->kind & ~(unsigned)FOLLOWS_ITS_QUEUE;
    return kind < KIND_EMPTY ? portrait->name : transfers[kind].text ? &transfers[kind] : NULL;
}

/* As a second record, so that the list of dependencies need not have room for it. */
OUT_OF_LINE static void record_parent(struct writer *writer, struct task_record record)
{
    record.dependencies = &(struct dependency){this_scope.task, CAUSE_PARENT};
    record.dependency_count = 1;
    record_task(writer, &record, false);
}

uint64_t observe_submit(struct task *task, const struct portrait *portrait,
                        const struct dependency *dependencies, size_t dependency_count)
{
    uint64_t id = task_ref(task).id;
    if (profilers_are_on() && (observation_of(task)->name = name_for_profilers(portrait)))
        profilers_create_id(id);
    struct writer *writer = writer_get();
    if (!writer)
        return 0;
    struct task_record record = describe_for_trace(writer, id, portrait);
    record.dependencies = dependencies;
    record.dependency_count = dependency_count;
    uint64_t time = record_task(writer, &record, task->flags & TASK_TIMED);
    if (UNLIKELY(this_scope.task))
        record_parent(writer, record);
    return time;
}

OUT_OF_LINE void observe_riding_barrier(struct label *queue, uint64_t id, uint64_t follows)
{
    struct writer *writer = writer_get();
    if (!writer)
        return;
    struct task_record record = describe_for_trace(
        writer, id, &(struct portrait){.kind = KIND_RIDING_BARRIER, .queue = queue});
    record.dependencies = &(struct dependency){follows, CAUSE_QUEUE};
    record.dependency_count = follows != 0;
    record_task(writer, &record, false);
}

/* ---- Running ---- */

void observe_enter(struct task *task, bool shown, struct visit *visit)
{
    const struct observation *observation = observation_of(task);
    uint64_t id = task_ref(task).id;
    visit->outside = this_scope;
    visit->spans = 0;
    if (UNLIKELY(observation->name) && shown) {
        visit->spans = tag_reopen(observation->tag) + 1;
        profilers_begin(DOMAIN_EXECUTE, observation->name, id);
    }
    this_scope = (struct scope){.tag = observation->tag, .task = id};
}

void observe_leave(const struct visit *visit)
{
    if (UNLIKELY(this_scope.depth))
        tags_end_down_to(0);
    for (unsigned i = 0; UNLIKELY(i < visit->spans); i++)
        profilers_end(DOMAIN_EXECUTE);
    this_scope = visit->outside;
}

void observe_share(struct task *task, struct interval ran)
{
    struct writer *writer = writer_get();
    if (writer)
        record_share(writer, task_ref(task).id, ran);
}

/* ---- Finishing ---- */

static enum outcome outcome_of(const struct task *task)
{
    const struct failure *failure = LOAD_RELAXED(&task->failure);
    if (LIKELY(!failure))
        return OUTCOME_DONE;
    return failure->status == DAGR_ERROR_SKIPPED     ? OUTCOME_SKIPPED
           : failure->status == DAGR_ERROR_CANCELLED ? OUTCOME_CANCELLED
                                                     : OUTCOME_FAILED;
}

static enum run_place place_of(struct task *task, enum outcome outcome)
{
    const struct observation *observation = observation_of(task);
    if (task->flags & TASK_HOLLOW || outcome >= OUTCOME_SKIPPED)
        return RAN_NOWHERE;
    if (task->fence)
        return observation->stream ? RAN_ON_STREAM : RAN_NOWHERE;
    return observation->place;
}

OUT_OF_LINE FLATTEN void observe_finish(struct task *task, struct interval ran)
{
    const struct observation *observation = observation_of(task);
    uint64_t id = task_ref(task).id;
    if (UNLIKELY(observation->name))
        profilers_destroy_id(id);
    struct writer *writer = writer_get();
    if (!writer)
        return;
    ran.end = ran.end ? ran.end : stopwatch_now();
    ran.start = ran.start ? ran.start : ran.end;
    enum outcome outcome = outcome_of(task);
    record_run(writer, id, ran, place_of(task, outcome), outcome,
               key_of(writer, observation->stream));
}
