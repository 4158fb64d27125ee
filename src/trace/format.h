/* The trace file, which docs/trace-format.md describes. Released traces must keep opening, so a
 * change here needs a new version. */
#ifndef DAGR_TRACE_FORMAT_H
#define DAGR_TRACE_FORMAT_H

#include <stdatomic.h>
#include <stdint.h>

#define TRACE_MAGIC "DAGRTRC\n"

enum {
    TRACE_VERSION = 1,
    TRACE_CHUNK_SIZE = 1 << 16,
    TRACE_LONGEST_TEXT = 4096,
    TRACE_EDGES_PER_RECORD = 256,
};

/* Chunk 0. Every process that writes to the file has it mapped. */
struct trace_header {
    char magic[8];
    uint32_t version;
    _Atomic uint32_t error; /* the errno of the last write that failed */
    _Atomic uint32_t last_chunk, last_source;
    _Atomic uint64_t lost_tasks, lost_others; /* records that there was no room for */
};

/* Every other chunk: this, then records. */
struct chunk_header {
    _Atomic uint64_t extent; /* bytes of records, and their checksum in the upper half */
    uint32_t source;         /* within which keys and task ids mean something */
    uint32_t home;           /* the chunk that it was filled in */
    uint32_t sequence;       /* how many were filled there before it */
    uint32_t pid;
    uint64_t
        run; /* tells apart the programs that one pid has run, and the traces that they start */
};

enum { TRACE_CHUNK_ROOM = TRACE_CHUNK_SIZE - sizeof(struct chunk_header) };

/* A record is a run of numbers. The first is its type, with a detail in the bits above. */
enum record_type {
    RECORD_THREAD,
    RECORD_NAME,
    RECORD_CONTEXT, /* detail: task_kind, and FOLLOWS_ITS_QUEUE */
    RECORD_TASK,
    RECORD_RUN, /* detail: run_place, and an outcome above it */
    RECORD_SHARE,
    RECORD_BEGIN, /* detail: span_kind */
    RECORD_END,   /* detail: 1 if it was a wait that gave up */
    RECORD_TYPE_BITS = 4,
};

enum task_kind {
    /* Named after a kernel. */
    KIND_KERNEL,
    KIND_HOST,
    KIND_COPY,  /* or fill, that the program asked for */
    KIND_EMPTY, /* runs no code: a prefetch, or a range of nothing */
    /* Named after a buffer. */
    KIND_MAPPING,
    KIND_DESTROY,
    KIND_UPLOAD,
    KIND_DOWNLOAD,
    KIND_PEER_COPY,
    KIND_LOCAL_COPY,
    /* Nameless. */
    KIND_BARRIER,
    KIND_RIDING_BARRIER, /* has no run: it ends with what it follows */
    KIND_JOIN,
    KIND_ALLOCATION,
    TASK_KINDS,

    FOLLOWS_ITS_QUEUE = 32, /* all of its earlier tasks, with no edges to say so */
};

/* Why one task follows another. A buffer's key is in the bits above. */
enum cause {
    CAUSE_READ,
    CAUSE_OVERWRITE,
    CAUSE_UPDATE,
    CAUSE_COMMUTE,
    CAUSE_REDUCE,
    CAUSE_TRANSFER, /* one of the two moves the data */
    CAUSE_MEMORY,   /* it reuses device memory */
    CAUSE_EVENT,
    CAUSE_QUEUE,
    CAUSE_JOIN,
    CAUSE_PARENT, /* it was submitted by that task, which it need not wait for */
    CAUSE_TURN,   /* they commute: either may go first, but not both at once */
    CAUSES,
    CAUSE_BITS = 4,
};

enum run_place {
    RAN_NOWHERE,
    RAN_ON_THREAD,
    RAN_IN_SUBMIT,
    RAN_IN_SHARES,
    RAN_ON_STREAM,
    RUN_PLACES,
    RUN_PLACE_BITS = 3,
};

enum outcome { OUTCOME_DONE, OUTCOME_FAILED, OUTCOME_SKIPPED, OUTCOME_CANCELLED, OUTCOMES };

enum span_kind {
    /* Its subject is a key. */
    SPAN_TAG,
    SPAN_ITT_TASK,
    SPAN_BUILD,
    SPAN_QUEUE_WAIT,
    SPAN_ROOM_WAIT,
    /* Its subject is a task's id. */
    SPAN_TASK_WAIT,
    SPAN_START_WAIT,
    /* It has none. */
    SPAN_RUNTIME_WAIT,
    SPAN_KINDS,
};

/* Ids and times are written as differences, with the sign in the lowest bit. */
static inline uint64_t difference_encode(uint64_t value, uint64_t base)
{
    return (value - base) << 1 ^ -((value - base) >> 63);
}

static inline uint64_t difference_decode(uint64_t encoded, uint64_t base)
{
    return base + (encoded >> 1 ^ -(encoded & 1));
}

/* The checksum is of numbers, not bytes, so that keeping it up costs almost nothing. */
static inline uint64_t checksum_add(uint64_t sum, uint64_t number)
{
    return (sum + number + 1) * 0x9e3779b97f4a7c15;
}

static inline uint64_t checksum_start(const struct chunk_header *chunk)
{
    uint64_t sum = checksum_add(checksum_add(0, chunk->source), chunk->home);
    return checksum_add(checksum_add(checksum_add(sum, chunk->sequence), chunk->pid), chunk->run);
}

static inline uint64_t chunk_extent(uint64_t bytes, uint64_t sum)
{
    return bytes | sum >> 32 << 32;
}

#endif
