#include "read/timeline.h"

#include "console.h"
#include "read/sort.h"
#include "read/words.h"

/* An overlap this small is an error of the clocks, and is trimmed away. */
enum { LARGEST_TRIM_NS = 1000, LANES_TRIED = 64 };

/* ---- Gathering each track's slices ---- */

static void add_slice(GPtrArray *tracks, uint32_t track, struct slice slice)
{
    g_array_append_val(tracks->pdata[track], slice);
}

/* By task: the first of its shares, plus one. */
static uint32_t *find_first_shares(const struct process *process)
{
    uint32_t *first = g_new0(uint32_t, process->tasks->len);
    for (uint32_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        uint32_t *best = span->kind == SPAN_SHARE ? &first[span->subject] : NULL;
        if (best && (!*best || span->start < SPAN(process, *best - 1)->start))
            *best = i + 1;
    }
    return first;
}

static void gather_tasks(const struct process *process, const uint32_t *first_shares,
                         GPtrArray *tracks)
{
    g_autofree uint64_t *starts = g_new0(uint64_t, process->tasks->len);
    for (size_t i = 0; i < process->order->len; i++) {
        uint32_t index = INDEX_AT(process->order, i), track = TASK(process, index)->track;
        const struct task *task = TASK(process, index);
        struct slice slice = {task->start, task->end, index, NO_SPAN, .has_arrows = true};
        if (first_shares[index]) {
            const struct span *share = SPAN(process, slice.span = first_shares[index] - 1);
            slice.start = share->start;
            slice.end = share->end;
            track = share->track;
        }
        if (!slice.end)
            continue;
        FOR_EACH_EDGE (edge, process, task)
            slice.start = MAX(slice.start, starts[edge->from] + 1);
        slice.end = MAX(slice.end, slice.start);
        starts[index] = slice.start;
        add_slice(tracks, track, slice);
    }
}

static GPtrArray *gather_slices(const struct process *process)
{
    GPtrArray *tracks = g_ptr_array_new();
    for (size_t i = 0; i < process->tracks->len; i++)
        g_ptr_array_add(tracks, g_array_new(false, false, sizeof(struct slice)));
    g_autofree uint32_t *first_shares = find_first_shares(process);
    gather_tasks(process, first_shares, tracks);
    for (uint32_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        uint32_t task = span->kind == SPAN_SHARE ? span->subject : NO_TASK;
        if (task == NO_TASK || first_shares[task] != i + 1)
            add_slice(tracks, span->track,
                      (struct slice){span->start, span->end, task, i, 0, false});
    }
    return tracks;
}

/* ---- Nesting ---- */

struct open_lane {
    struct lane *lane;
    GArray *stack; /* positions of the slices that are open */
};

static struct slice *innermost(struct open_lane *open, uint64_t time)
{
    for (GArray *stack = open->stack; stack->len; g_array_set_size(stack, stack->len - 1)) {
        struct slice *top =
            &g_array_index(open->lane->slices, struct slice, INDEX_AT(stack, stack->len - 1));
        if (top->end > time)
            return top;
    }
    return NULL;
}

static bool try_lane(struct open_lane *open, struct slice slice)
{
    for (struct slice *top; (top = innermost(open, slice.start)) && slice.end > top->end;) {
        uint64_t inside = top->end - slice.start, outside = slice.end - top->end;
        if (MIN(inside, outside) > LARGEST_TRIM_NS)
            return false;
        if (inside <= outside)
            top->end = slice.start;
        else
            slice.end = top->end;
    }
    slice.depth = open->stack->len;
    g_array_append_val(open->stack, open->lane->slices->len);
    g_array_append_val(open->lane->slices, slice);
    return true;
}

static int compare_slices(const void *a_slice, const void *b_slice)
{
    const struct slice *a = a_slice, *b = b_slice;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->end, a->end);
}

/* Puts the slice in the first of the newest lanes where it nests, or else in a new one. */
static void place_slice(const struct track *track, struct slice slice, GArray *open,
                        GPtrArray *lanes)
{
    for (size_t i = open->len > LANES_TRIED ? open->len - LANES_TRIED : 0; i < open->len; i++)
        if (try_lane(&g_array_index(open, struct open_lane, i), slice))
            return;
    struct lane *lane = g_new(struct lane, 1);
    *lane = (struct lane){track, !open->len, g_array_new(false, false, sizeof(struct slice))};
    struct open_lane fresh = {lane, g_array_new(false, false, sizeof(uint32_t))};
    try_lane(&fresh, slice);
    g_ptr_array_add(lanes, lane);
    g_array_append_val(open, fresh);
}

static void nest_track(const struct track *track, GArray *slices, GPtrArray *lanes)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct open_lane));
    g_array_sort(slices, compare_slices);
    for (size_t i = 0; i < slices->len; i++) {
        progress_show("Laying out", i, slices->len);
        place_slice(track, g_array_index(slices, struct slice, i), open, lanes);
    }
    for (size_t i = 0; i < open->len; i++)
        g_array_unref(g_array_index(open, struct open_lane, i).stack);
    g_array_unref(slices);
}

/* ---- The timeline ---- */

static void free_lane(void *lane)
{
    g_array_unref(((struct lane *)lane)->slices);
    g_free(lane);
}

static int compare_lanes(const void *a_lane, const void *b_lane)
{
    const struct track *a = (*(struct lane *const *)a_lane)->track,
                       *b = (*(struct lane *const *)b_lane)->track;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->kind == TRACK_THREAD ? COMPARE(a->subject, b->subject) : strcmp(a->label, b->label);
}

GPtrArray *timeline_lay_out(const struct process *process)
{
    GPtrArray *lanes = g_ptr_array_new_with_free_func(free_lane);
    g_autoptr(GPtrArray) tracks = gather_slices(process);
    for (size_t i = 0; i < tracks->len; i++)
        nest_track(TRACK(process, i), tracks->pdata[i], lanes);
    g_ptr_array_sort(lanes, compare_lanes);
    return lanes;
}

const char *slice_title(const struct process *process, const struct slice *slice)
{
    return slice->task == NO_TASK
               ? span_title(process, SPAN(process, slice->span))
               : type_title(process, TYPE(process, TASK(process, slice->task)->type));
}

const char *slice_kind_word(const struct process *process, const struct slice *slice)
{
    return slice->task == NO_TASK ? span_kind_word(SPAN(process, slice->span))
                                  : kind_word(TYPE(process, TASK(process, slice->task)->type));
}
