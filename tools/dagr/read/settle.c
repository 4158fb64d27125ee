#include "read/settle.h"

#include "console.h"
#include "read/sort.h"

#include <dagr/dagr.h>

/* Threads' clocks in a trace agree to some tens of nanoseconds. More than this is no such error. */
enum { LARGEST_NUDGE_NS = 1000 };

/* ---- Names and tracks ---- */

static void number_like_buffers(struct process *process)
{
    for (size_t i = 1; i < process->types->len; i++) {
        const struct task_type *type = TYPE(process, i);
        NAME(process, type->name)->is_buffer |= type->name && type->kind > KIND_EMPTY;
    }
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (size_t i = 1; i < process->names->len; i++) {
        struct name *name = NAME(process, i);
        if (!name->is_buffer)
            continue;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name->text)) + 1;
        g_hash_table_insert(counts, (void *)name->text, GUINT_TO_POINTER(count));
        if (count > 1)
            name->text = intern_and_free(g_strdup_printf("%s #%u", name->text, count));
    }
}

static void spell_paths(struct process *process)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t i = 1; i < process->names->len; i++) {
        struct name *name = NAME(process, i);
        name->path = name->text;
        if (!name->parent)
            continue;
        g_string_assign(path, name->text);
        uint32_t parent = name->parent;
        for (int depth = 1; parent && depth < DAGR_MAX_TAG_DEPTH; depth++) {
            g_string_prepend(g_string_prepend_c(path, '/'), NAME(process, parent)->text);
            parent = NAME(process, parent)->parent;
        }
        name->path = intern(path->str);
        name->parent = parent ? 0 : name->parent; /* a cycle, which no program wrote */
    }
}

/* What ran on no thread or stream goes on a track of its queue's. */
static void add_queue_tracks(struct process *process)
{
    g_autofree uint32_t *tracks = g_new0(uint32_t, process->names->len); /* plus one */
    for (size_t i = 0; i < process->order->len; i++) {
        struct task *task = TASK(process, INDEX_AT(process->order, i));
        uint32_t queue = TYPE(process, task->type)->queue;
        if (task->place != RAN_NOWHERE || !task->end)
            continue;
        if (!tracks[queue]) {
            g_array_append_val(process->tracks, ((struct track){TRACK_QUEUE, queue, NULL}));
            tracks[queue] = process->tracks->len;
        }
        task->track = tracks[queue] - 1;
    }
}

static char *label_of(const struct process *process, const struct track *track)
{
    if (track->kind == TRACK_THREAD)
        return g_strdup_printf("%s %u", track->subject == process->pid ? "main" : track->label,
                               track->subject);
    const struct name *name = NAME(process, track->subject);
    if (track->kind == TRACK_QUEUE)
        return g_strdup_printf("queue %s", name->text);
    return g_strdup_printf("%s stream %" G_GUINT64_FORMAT, NAME(process, name->parent)->text,
                           name->number);
}

/* ---- Edges ---- */

static void drop_edges_from_unknown_tasks(struct process *process, struct task *task)
{
    uint32_t kept = 0;
    FOR_EACH_EDGE (edge, process, task) {
        const struct task_type *from = TYPE(process, TASK(process, edge->from)->type);
        if (edge->cause == CAUSE_MEMORY && is_transfer(from))
            *edge = (struct edge){edge->from, CAUSE_TRANSFER, from->name};
        if (TASK(process, edge->from)->type)
            *EDGE(process, task->first_edge + kept++) = *edge;
    }
    task->edge_count = kept;
}

static void add_edge(struct process *process, struct task *task, struct edge edge)
{
    g_array_append_val(process->edges, edge);
    task->edge_count++;
}

/* `earlier` chains each task to the one before it on its queue, back to the last such barrier. */
static void follow_queue(struct process *process, uint32_t index, uint32_t *earlier)
{
    struct task *task = TASK(process, index), before = *task;
    task->first_edge = process->edges->len;
    task->edge_count = 0;
    for (uint32_t i = 0; i < before.edge_count; i++)
        if (EDGE(process, before.first_edge + i)->cause != CAUSE_QUEUE)
            add_edge(process, task, *EDGE(process, before.first_edge + i));
    for (uint32_t from = earlier[index]; from != NO_TASK; from = earlier[from])
        add_edge(process, task, (struct edge){.from = from, .cause = CAUSE_QUEUE});
    earlier[index] = NO_TASK;
}

static bool is_chore(const struct task_type *type)
{
    return is_transfer(type) || type->kind == KIND_JOIN || type->kind == KIND_ALLOCATION;
}

static void add_edges_of_barriers(struct process *process)
{
    bool has_any = false;
    for (size_t i = 0; i < process->types->len; i++)
        has_any |= TYPE(process, i)->follows_its_queue;
    if (!has_any)
        return;
    g_autofree uint32_t *earlier = g_new(uint32_t, process->tasks->len);
    g_autofree uint32_t *newest = g_new0(uint32_t, process->names->len); /* plus one */
    for (size_t i = 0; i < process->order->len; i++) {
        uint32_t index = INDEX_AT(process->order, i);
        const struct task_type *type = TYPE(process, TASK(process, index)->type);
        if (is_chore(type))
            continue;
        earlier[index] = newest[type->queue] - 1;
        newest[type->queue] = index + 1;
        if (type->follows_its_queue)
            follow_queue(process, index, earlier);
    }
}

/* ---- Times ---- */

static void settle_times(struct process *process, struct task *task)
{
    uint64_t earliest = task->submit;
    bool follows_unfinished = false;
    FOR_EACH_EDGE (edge, process, task) {
        uint64_t end = TASK(process, edge->from)->end;
        earliest = edge->cause == CAUSE_PARENT ? earliest : MAX(earliest, end);
        follows_unfinished |= edge->cause != CAUSE_PARENT && !end;
    }
    if (TYPE(process, task->type)->kind == KIND_RIDING_BARRIER && !follows_unfinished)
        task->start = task->end = earliest;
    if (task->end && time_between(task->start, earliest) <= LARGEST_NUDGE_NS) {
        task->start = MAX(task->start, earliest);
        task->end = MAX(task->end, earliest);
    }
}

static void widen(uint64_t *begin, uint64_t *end, uint64_t from, uint64_t to)
{
    *begin = *end ? MIN(*begin, from) : from;
    *end = MAX(*end, MAX(from, to));
}

static void settle_spans(struct process *process)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        if (span->kind != SPAN_SHARE || TASK(process, span->subject)->type) {
            widen(&process->first_time, &process->last_time, span->start, span->end);
            *SPAN(process, kept++) = *span;
        }
    }
    g_array_set_size(process->spans, (guint)kept);
    for (size_t i = 0; i < kept; i++) {
        struct span *span = SPAN(process, i);
        span->gave_up |= !span->end;
        span->end = span->end ? span->end : process->last_time;
    }
    if (!process->end)
        widen(&process->begin, &process->end, process->first_time, process->last_time);
}

void settle_process(struct process *process)
{
    sort_indices(process->order, process->tasks, offsetof(struct task, submit));
    add_edges_of_barriers(process);
    for (size_t i = 0; i < process->order->len; i++) {
        progress_show("Ordering", i, process->order->len);
        struct task *task = TASK(process, INDEX_AT(process->order, i));
        const struct task_type *type = TYPE(process, task->type);
        drop_edges_from_unknown_tasks(process, task);
        settle_times(process, task);
        widen(&process->first_time, &process->last_time, task->submit, task->end);
        if (is_work(type))
            widen(&process->begin, &process->end, task->submit, task->end);
    }
    settle_spans(process);
    spell_paths(process);
    number_like_buffers(process);
    add_queue_tracks(process);
    for (size_t i = 0; i < process->tracks->len; i++)
        TRACK(process, i)->label = intern_and_free(label_of(process, TRACK(process, i)));
}
