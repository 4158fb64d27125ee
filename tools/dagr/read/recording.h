/* A trace, in memory. Everything is held in arrays and named by its index, to fit 10^7 tasks in
 * well under a gigabyte. */
#ifndef DAGR_TOOL_RECORDING_H
#define DAGR_TOOL_RECORDING_H

#include "trace/format.h"

#include <glib.h>
#include <stdbool.h>

#define NO_TASK UINT32_MAX

/* Name 0 is none. Its strings are valid UTF-8, and interned, so equal ones are identical. */
struct name {
    const char *text;
    const char *path; /* with its parents' texts before it, and no number to tell it apart */
    uint32_t parent;
    bool is_buffer;
    uint64_t number;
};

enum track_kind { TRACK_THREAD, TRACK_STREAM, TRACK_QUEUE };

struct track {
    enum track_kind kind;
    uint32_t subject; /* a thread's id, or a name */
    const char *label;
};

/* What many tasks have in common. Type 0 is that of a task that the trace knows only by its id. */
struct task_type {
    uint64_t amount;
    uint32_t kind;
    uint32_t follows_its_queue;
    uint32_t name, queue, tag, device, source_device; /* names */
    uint32_t submitter;                               /* a track */
};

struct task {
    uint64_t submit, start, end; /* `end` is 0 if it never finished */
    uint32_t type;
    uint32_t first_edge, edge_count;
    uint32_t track : 25;
    uint32_t place : 3;
    uint32_t outcome : 2;
    uint32_t is_critical : 1;
};

struct edge {
    uint32_t from;
    uint32_t cause : CAUSE_BITS;
    uint32_t buffer : 32 - CAUSE_BITS;
};

/* Two tasks that commute on the same elements. */
struct turn {
    uint64_t submit; /* of the task */
    uint32_t task, other, buffer;
};

enum { SPAN_SHARE = SPAN_KINDS }; /* a thread's part in a range */

struct span {
    uint64_t start, end;
    uint32_t subject; /* a name or a task */
    uint32_t track : 25;
    uint32_t kind : 4;
    uint32_t gave_up : 1;
};

/* Tasks lie in pages of consecutive ids, so some places in the array are empty. */
enum { TASKS_PER_PAGE = 16 };

struct process {
    size_t number; /* from 1, in order of starting */
    uint32_t pid;
    const char *program;
    GArray *names, *tracks, *types, *tasks, *edges, *turns, *spans;
    GArray *page_ids;               /* uint64_t: the id of the first place in each page */
    GArray *order;                  /* uint32_t: the tasks, in order of submission */
    uint64_t begin, end;            /* of its work: from the first submit to the last end */
    uint64_t first_time, last_time; /* of anything */
};

struct recording {
    const char *path;
    GPtrArray *processes;
    GPtrArray *warnings;
};

/* The one copy of a text, which is never freed. */
const char *intern(const char *text);
const char *intern_and_free(char *text);

/* Prints the warnings, and dies if the file cannot be read. `only_process` is a process's number,
 * or 0 for them all. */
struct recording *recording_load(const char *path, int only_process);
void recording_free(struct recording *recording);

#define NAME(process, index) (&g_array_index((process)->names, struct name, index))
#define TRACK(process, index) (&g_array_index((process)->tracks, struct track, index))
#define TYPE(process, index) (&g_array_index((process)->types, struct task_type, index))
#define TASK(process, index) (&g_array_index((process)->tasks, struct task, index))
#define EDGE(process, index) (&g_array_index((process)->edges, struct edge, index))
#define SPAN(process, index) (&g_array_index((process)->spans, struct span, index))
#define INDEX_AT(array, position) g_array_index(array, uint32_t, position)

#define FOR_EACH_EDGE(at, process, task)                                                           \
    for (struct edge * (at) = first_edge_of(process, task), *end_ = (at) + (task)->edge_count;     \
         (at) != end_; (at)++)

static inline struct edge *first_edge_of(const struct process *process, const struct task *task)
{
    static struct edge none;
    return task->edge_count ? EDGE(process, task->first_edge) : &none;
}

static inline uint64_t id_of(const struct process *process, uint32_t task)
{
    return g_array_index(process->page_ids, uint64_t, task / TASKS_PER_PAGE) +
           task % TASKS_PER_PAGE;
}

static inline uint64_t duration_of(const struct task *task)
{
    return task->end - task->start;
}

/* The program's own work, as opposed to Dagr's. */
static inline bool runs_code(const struct task_type *type)
{
    return type->kind <= KIND_COPY;
}

static inline bool is_transfer(const struct task_type *type)
{
    return type->kind >= KIND_UPLOAD && type->kind <= KIND_LOCAL_COPY;
}

/* What a run is measured from and to. */
static inline bool is_work(const struct task_type *type)
{
    return runs_code(type) || is_transfer(type);
}

/* Its subject is a task, not a name. */
static inline bool is_of_task(const struct span *span)
{
    return span->kind == SPAN_SHARE || span->kind == SPAN_TASK_WAIT ||
           span->kind == SPAN_START_WAIT;
}

static inline bool is_wait(const struct span *span)
{
    return span->kind >= SPAN_QUEUE_WAIT && span->kind < SPAN_KINDS;
}

/* `to` less `from`, or 0 if that would be negative. */
static inline uint64_t time_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

#endif
