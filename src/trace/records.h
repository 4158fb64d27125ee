/* The records of a trace. */
#ifndef DAGR_TRACE_RECORDS_H
#define DAGR_TRACE_RECORDS_H

#include "trace/label.h"
#include "trace/writer.h"

uint32_t record_name(struct writer *writer, struct label *label);

/* Names the label in the trace, if this is its first use there. NULL has the key 0. */
static inline uint32_t key_of(struct writer *writer, struct label *label)
{
    if (!label)
        return 0;
    uint64_t key = LOAD_RELAXED(&label->key);
    return LIKELY(key >> 32 == writer->serial) ? (uint32_t)key : record_name(writer, label);
}

struct dependency {
    uint64_t id;
    uint64_t cause; /* with its buffer's key */
};

static inline uint64_t cause_in(struct writer *writer, enum cause cause, struct label *buffer)
{
    return cause | (uint64_t)key_of(writer, buffer) << CAUSE_BITS;
}

struct task_record {
    struct task_context context;
    uint64_t id, name;
    const struct dependency *dependencies;
    size_t dependency_count;
};

/* Returns the submit time that it gave the task, from clock_now if `exact`; or 0 if it was lost. */
uint64_t record_task(struct writer *writer, const struct task_record *task, bool exact);

/* `stream` is a key, for RAN_ON_STREAM. */
void record_run(struct writer *writer, uint64_t id, struct interval ran, enum run_place place,
                enum outcome outcome, uint32_t stream);

/* This thread's part in a range. */
void record_share(struct writer *writer, uint64_t id, struct interval ran);

/* ---- Spans: stretches of this thread's time, which nest. With no trace they cost a branch. ----
 */

/* The subject is the label, or else the id. */
void record_begin(enum span_kind kind, struct label *label, uint64_t id);
void record_end(bool gave_up);

/* Returns what to pass to span_end. */
static inline bool span_begin(enum span_kind kind, struct label *label, uint64_t id)
{
    bool traced = trace_is_on();
    if (traced)
        record_begin(kind, label, id);
    return traced;
}

static inline void span_end(bool traced, bool gave_up)
{
    if (UNLIKELY(traced))
        record_end(gave_up);
}

#endif
