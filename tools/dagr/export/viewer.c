#include "export/viewer.h"

#include "console.h"
#include "read/words.h"

enum { CAUSES_NAMED = 8 };

/* An arrow is an edge that both of its tasks have a slice for, and that is the first between them.
 * Each task has a list of those that leave it. Edges are counted from 1 here, so that 0 is none. */
struct arrows {
    uint64_t first_id;
    uint32_t *last_out; /* by task */
    uint32_t *earlier;  /* by edge: the arrow before it from the same task */
    bool *is_arrow;     /* by edge */
};

static struct arrows find_arrows(const struct process *process, uint64_t first_id)
{
    struct arrows arrows = {first_id, g_new0(uint32_t, process->tasks->len),
                            g_new0(uint32_t, process->edges->len + 1),
                            g_new0(bool, process->edges->len + 1)};
    for (size_t i = 0; i < process->order->len; i++) {
        const struct task *task = TASK(process, INDEX_AT(process->order, i));
        uint32_t first = task->first_edge + 1, end = first + task->edge_count;
        for (uint32_t edge = first; edge < end && task->end; edge++) {
            uint32_t from = EDGE(process, edge - 1)->from, *last = &arrows.last_out[from];
            if (!TASK(process, from)->end || (*last >= first && *last < end))
                continue;
            arrows.is_arrow[edge] = true;
            arrows.earlier[edge] = *last;
            *last = edge;
        }
    }
    return arrows;
}

static void list_arrows(const struct process *process, const struct arrows *arrows,
                        struct annotated_slice *annotated)
{
    uint32_t index = annotated->slice->task;
    const struct task *task = TASK(process, index);
    for (uint32_t edge = task->first_edge + 1; edge <= task->first_edge + task->edge_count; edge++)
        if (arrows->is_arrow[edge])
            g_array_append_vals(annotated->arrows_in, &(uint64_t){arrows->first_id + edge}, 1);
    for (uint32_t edge = arrows->last_out[index]; edge; edge = arrows->earlier[edge])
        g_array_append_vals(annotated->arrows_out, &(uint64_t){arrows->first_id + edge}, 1);
}

/* Leaves out an empty text, and a number that is 0. */
static void add_argument(struct annotated_slice *annotated, const char *name, const char *text,
                         uint64_t number)
{
    if (text ? *text != '\0' : number != 0)
        annotated->arguments[annotated->argument_count++] = (struct argument){name, text, number};
}

static void annotate_task(const struct process *process, struct annotated_slice *annotated,
                          GString *follows)
{
    const struct task *task = TASK(process, annotated->slice->task);
    const struct task_type *type = TYPE(process, task->type);
    g_string_truncate(follows, 0);
    for (uint32_t i = 0; i < MIN(task->edge_count, CAUSES_NAMED); i++) {
        const struct edge *edge = EDGE(process, task->first_edge + i);
        g_string_append_printf(follows, "%s%" G_GUINT64_FORMAT " (", i ? ", " : "",
                               id_of(process, edge->from));
        append_cause(follows, process, edge);
        g_string_append_c(follows, ')');
    }
    g_string_append(follows, task->edge_count > CAUSES_NAMED ? " and more" : "");
    add_argument(annotated, "id", NULL, id_of(process, annotated->slice->task));
    add_argument(annotated, "queue", NAME(process, type->queue)->text, 0);
    add_argument(annotated, "device", NAME(process, type->device)->text, 0);
    add_argument(annotated, "tag", NAME(process, type->tag)->path, 0);
    add_argument(annotated, "bytes", NULL, bytes_of(type));
    add_argument(annotated, "follows", follows->str, 0);
    add_argument(annotated, "status", task->outcome ? outcome_word(task) : "", 0);
    add_argument(annotated, "critical", NULL, task->is_critical);
}

static void show_lane(const struct process *process, const struct lane *lane,
                      const struct arrows *arrows, const struct viewer *viewer, void *state)
{
    g_autoptr(GString) follows = g_string_new(NULL);
    g_autoptr(GArray) arrows_in = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) arrows_out = g_array_new(false, false, sizeof(uint64_t));
    viewer->begin_lane(state, process, lane);
    for (size_t i = 0; i < lane->slices->len; i++) {
        progress_show(lane->track->kind == TRACK_THREAD ? "Writing a thread" : "Writing a track", i,
                      lane->slices->len);
        const struct slice *slice = &g_array_index(lane->slices, struct slice, i);
        struct annotated_slice annotated = {.slice = slice,
                                            .title = slice_title(process, slice),
                                            .category = slice_kind_word(process, slice),
                                            .arrows_in = g_array_set_size(arrows_in, 0),
                                            .arrows_out = g_array_set_size(arrows_out, 0)};
        if (slice->task != NO_TASK)
            annotate_task(process, &annotated, follows);
        else if (SPAN(process, slice->span)->kind == SPAN_ITT_TASK)
            add_argument(&annotated, "domain", domain_of(process, SPAN(process, slice->span)), 0);
        if (slice->has_arrows)
            list_arrows(process, arrows, &annotated);
        viewer->add_slice(state, process, &annotated);
    }
    if (viewer->end_lane)
        viewer->end_lane(state);
}

void show_to_viewer(const struct recording *recording, const struct viewer *viewer, void *state)
{
    uint64_t first_id = 0;
    for (size_t p = 0; p < recording->processes->len; p++) {
        const struct process *process = recording->processes->pdata[p];
        g_autoptr(GPtrArray) lanes = timeline_lay_out(process);
        struct arrows arrows = find_arrows(process, first_id);
        first_id += process->edges->len;
        viewer->begin_process(state, process);
        for (size_t i = 0; i < lanes->len; i++)
            show_lane(process, lanes->pdata[i], &arrows, viewer, state);
        g_free(arrows.last_out);
        g_free(arrows.earlier);
        g_free(arrows.is_arrow);
    }
}
