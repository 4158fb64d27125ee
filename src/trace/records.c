#include "trace/records.h"

#include "trace/stopwatch.h"

#include <string.h>

/* ---- Names ---- */

static bool is_named(const struct writer *writer, const struct label *label)
{
    return !label || LOAD_RELAXED(&label->key) >> 32 == writer->serial;
}

/* Its parent is named. Of threads that race to name it, one does. */
static void name_one(struct writer *writer, struct label *label)
{
    uint64_t before = label->key, key = writer_new_key(writer);
    if (before >> 32 == writer->serial ||
        !atomic_compare_exchange_strong(&label->key, &before, writer->serial << 32 | key))
        return;
    size_t length = strnlen(label->text, TRACE_LONGEST_TEXT);
    struct record record;
    if (!record_open(writer, RECORD_NAME, 5 * NUMBER_SIZE + 2 * length, &record))
        return;
    record_put_type(&record, RECORD_NAME, 0);
    record_put(&record, key);
    record_put(&record, label->parent ? (uint32_t)label->parent->key : 0);
    record_put(&record, label->number);
    record_put_text(&record, label->text, length);
    record_commit(writer, record);
}

OUT_OF_LINE uint32_t record_name(struct writer *writer, struct label *label)
{
    while (!is_named(writer, label)) {
        struct label *outermost = label;
        while (!is_named(writer, outermost->parent))
            outermost = outermost->parent;
        name_one(writer, outermost);
    }
    return (uint32_t)label->key;
}

/* ---- Tasks ---- */

static bool contexts_differ(const struct task_context *a, const struct task_context *b)
{
    return (a->kind ^ b->kind) | (a->queue ^ b->queue) | (a->tag ^ b->tag) |
           (a->device ^ b->device) | (a->source_device ^ b->source_device) |
           (a->amount ^ b->amount);
}

static void put_context(struct record *record, const struct task_context *context)
{
    record_put_type(record, RECORD_CONTEXT, context->kind);
    record_put(record, context->queue);
    record_put(record, context->tag);
    record_put(record, context->device);
    record_put(record, context->source_device);
    record_put(record, context->amount);
}

static void put_task(struct writer *writer, struct record *record, const struct task_record *task,
                     uint64_t time, size_t first, size_t count)
{
    if (contexts_differ(&writer->context, &task->context)) {
        writer->context = task->context;
        put_context(record, &task->context);
    }
    record_put_type(record, RECORD_TASK, count);
    record_put_next(record, &writer->id, task->id);
    record_put_next(record, &writer->time, time);
    record_put(record, task->name);
    for (size_t i = first; i < first + count; i++) {
        struct dependency dependency = task->dependencies[i];
        record_put(record, difference_encode(task->id, dependency.id));
        record_put(record, dependency.cause);
    }
}

uint64_t record_task(struct writer *writer, const struct task_record *task, bool exact)
{
    uint64_t time = 0;
    size_t done = 0;
    do {
        size_t count = MIN(task->dependency_count - done, TRACE_EDGES_PER_RECORD);
        struct record record;
        if (!record_open(writer, RECORD_TASK, (10 + 2 * count) * NUMBER_SIZE, &record))
            break;
        /* Only now, so that a task which starts at this time is not charged for turning a page. */
        time = done ? time : exact ? clock_now() : stopwatch_now();
        put_task(writer, &record, task, time, done, count);
        record_commit(writer, record);
        done += count;
    } while (done < task->dependency_count);
    return time;
}

static void put_interval(struct writer *writer, struct record *record, uint64_t id,
                         struct interval ran)
{
    record_put_next(record, &writer->id, id);
    record_put_next(record, &writer->time, ran.start);
    record_put(record, MAX(ran.end, ran.start) - ran.start);
}

void record_run(struct writer *writer, uint64_t id, struct interval ran, enum run_place place,
                enum outcome outcome, uint32_t stream)
{
    struct record record;
    if (!record_open(writer, RECORD_RUN, 5 * NUMBER_SIZE, &record))
        return;
    record_put_type(&record, RECORD_RUN, place | outcome << RUN_PLACE_BITS);
    put_interval(writer, &record, id, ran);
    if (place == RAN_ON_STREAM)
        record_put(&record, stream);
    record_commit(writer, record);
}

void record_share(struct writer *writer, uint64_t id, struct interval ran)
{
    struct record record;
    if (!record_open(writer, RECORD_SHARE, 4 * NUMBER_SIZE, &record))
        return;
    record_put_type(&record, RECORD_SHARE, 0);
    put_interval(writer, &record, id, ran);
    record_commit(writer, record);
}

/* ---- Spans ---- */

OUT_OF_LINE void record_begin(enum span_kind kind, struct label *label, uint64_t id)
{
    struct writer *writer = writer_get();
    uint64_t subject = writer && label ? key_of(writer, label) : id;
    struct record record;
    if (!writer || !record_open(writer, RECORD_BEGIN, 3 * NUMBER_SIZE, &record))
        return;
    record_put_type(&record, RECORD_BEGIN, kind);
    record_put_next(&record, &writer->time, stopwatch_now());
    record_put(&record, subject);
    record_commit(writer, record);
}

OUT_OF_LINE void record_end(bool gave_up)
{
    struct writer *writer = writer_get();
    struct record record;
    if (!writer || !record_open(writer, RECORD_END, 2 * NUMBER_SIZE, &record))
        return;
    record_put_type(&record, RECORD_END, gave_up);
    record_put_next(&record, &writer->time, stopwatch_now());
    record_commit(writer, record);
}
