/* The process's trace, and each thread's writer for it.
 *
 * A writer fills one mapped chunk of the file again and again, and appends a copy each time that it
 * is full. So a record is in the file as soon as it is committed, whatever then kills the process,
 * and the memory that it is written to stays in the cache. */
#ifndef DAGR_TRACE_WRITER_H
#define DAGR_TRACE_WRITER_H

#include "base/list.h"
#include "base/sync.h"
#include "trace/format.h"

#include <dagr/dagr.h>

/* Who is watching. While this is 0, it is all that a submit looks at. */
enum { OBSERVER_TRACE = 1, OBSERVER_PROFILER = 2 };
extern atomic_uint observers;

static inline bool trace_is_on(void)
{
    return UNLIKELY(LOAD_RELAXED(&observers) & OBSERVER_TRACE);
}

/* Ends any trace that is under way, if it can start this one. */
dagr_status trace_start(const char *path);
void trace_stop(void);

/* Starts the trace that DAGR_TRACE asks for, unless it has done so before. */
dagr_status trace_start_from_setting(void);

/* What consecutive tasks mostly have in common. */
struct task_context {
    uint64_t kind, queue, tag, device, source_device, amount;
};

struct writer {
    uint64_t serial;             /* of its trace; see trace_serial */
    uint8_t *at, *end;           /* equal once the file has no more room */
    uint64_t sum;                /* of what is before `at` */
    uint64_t id, time;           /* the last that were written to this chunk */
    struct task_context context; /* likewise */
    struct chunk_header *chunk;
    bool is_stuck;

    struct trace *trace;
    bool is_taken;
    struct link link; /* among its trace's */
};

/* Different for each trace, and in a forked child. 0 while there is none. */
extern _Atomic uint64_t trace_serial;
extern THREAD_LOCAL struct writer *own_writer;

struct writer *writer_renew(void);

/* This thread's, or NULL if there is no trace. It lasts until the next call. */
static inline struct writer *writer_get(void)
{
    struct writer *writer = own_writer;
    return LIKELY(writer && writer->serial == LOAD_RELAXED(&trace_serial)) ? writer
                                                                           : writer_renew();
}

/* Unique within the trace and the process. */
uint32_t writer_new_key(struct writer *writer);

/* ---- Records ---- */

enum { NUMBER_SIZE = 10 }; /* at most */

/* A record being written. It is a local copy of the writer's state, so that it stays in registers.
 */
struct record {
    uint8_t *at;
    uint64_t sum;
};

bool writer_turn_page(struct writer *writer, enum record_type type);

/* Returns false, having counted the record as lost, if there is no room for that many bytes. */
static inline bool record_open(struct writer *writer, enum record_type type, size_t size,
                               struct record *record)
{
    if (UNLIKELY((size_t)(writer->end - writer->at) < size) && !writer_turn_page(writer, type))
        return false;
    *record = (struct record){writer->at, writer->sum};
    return true;
}

static inline void record_put(struct record *record, uint64_t number)
{
    record->sum = checksum_add(record->sum, number);
    for (; number >= 0x80; number >>= 7)
        *record->at++ = (uint8_t)(number | 0x80);
    *record->at++ = (uint8_t)number;
}

static inline void record_put_type(struct record *record, enum record_type type, uint64_t detail)
{
    record_put(record, type | detail << RECORD_TYPE_BITS);
}

/* *last is the writer's `id` or `time`. */
static inline void record_put_next(struct record *record, uint64_t *last, uint64_t value)
{
    uint64_t difference = difference_encode(value, *last);
    *last = value;
    record_put(record, difference);
}

/* Takes up to NUMBER_SIZE, and two bytes for each of the text's. */
void record_put_text(struct record *record, const char *text, size_t length);

static inline void record_commit(struct writer *writer, struct record record)
{
    writer->at = record.at;
    writer->sum = record.sum;
    uint64_t bytes = (uint64_t)(record.at - (uint8_t *)(writer->chunk + 1));
    /* For a reader of the file, which must not see the extent ahead of the bytes. */
    atomic_store_explicit(&writer->chunk->extent, chunk_extent(bytes, record.sum),
                          memory_order_release);
}

#endif
