#include "report/durations.h"

#include "console.h"
#include "read/words.h"

#include <dagr/dagr.h>

#define NO_ROW UINT32_MAX

/* ---- Percentiles ---- */

/* Hoare's selection. The pivot is random, so that no order of durations makes it quadratic. */
static uint64_t nth_smallest(uint64_t *values, size_t count, size_t n)
{
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        uint64_t pivot = values[g_random_int_range((gint32)low, (gint32)high + 1)];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                uint64_t swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < (ptrdiff_t)n ? left : low;
        high = (ptrdiff_t)n < left ? right : high;
    }
    return values[n];
}

/* The least duration that this share of them do not exceed. */
static uint64_t percentile(GArray *durations, size_t percent)
{
    size_t count = durations->len;
    return count
               ? nth_smallest((uint64_t *)durations->data, count, (count * percent + 99) / 100 - 1)
               : 0;
}

/* ---- Durations by row ---- */

static GPtrArray *begin_lists(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void add_duration(GPtrArray *lists, uint32_t list, uint64_t duration)
{
    while (lists->len <= list)
        g_ptr_array_add(lists, g_array_new(false, false, sizeof duration));
    g_array_append_val(lists->pdata[list], duration);
}

/* The lists are of the rows from `first` on. */
static void finish_lists(GPtrArray *lists, struct rows *rows, uint32_t first)
{
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; first + i < rows->rows->len; i++) {
        GArray *durations = i < lists->len ? lists->pdata[i] : none;
        json_t *row = rows->rows->pdata[first + i];
        uint64_t total = 0;
        for (size_t j = 0; j < durations->len; j++)
            total += g_array_index(durations, uint64_t, j);
        set_count(row, "count", durations->len);
        set_count(row, "total_ns", total);
        set_count(row, "median_ns", percentile(durations, 50));
        set_count(row, "p99_ns", percentile(durations, 99));
    }
    g_ptr_array_unref(lists);
}

/* Of the tasks that ran. No type has a row before `first`. */
static void time_tasks(const struct process *process, const uint32_t *row_of_type,
                       struct rows *rows, uint32_t first)
{
    GPtrArray *lists = begin_lists();
    for (size_t i = 0; i < process->tasks->len && first < rows->rows->len; i++) {
        progress_show("Adding up", i, process->tasks->len);
        const struct task *task = TASK(process, i);
        if (row_of_type[task->type] != NO_ROW && task->end && task->outcome <= OUTCOME_FAILED)
            add_duration(lists, row_of_type[task->type] - first, duration_of(task));
    }
    finish_lists(lists, rows, first);
}

/* ---- The tables ---- */

json_t *time_kernels(const struct process *process, const struct path *path)
{
    struct rows rows = rows_begin("device");
    g_autofree uint32_t *row_of_type = g_new(uint32_t, process->types->len);
    for (size_t i = 0; i < process->types->len; i++) {
        const struct task_type *type = TYPE(process, i);
        row_of_type[i] = runs_code(type) ? rows_find(&rows, NAME(process, type->name)->text,
                                                     NAME(process, type->device)->text)
                                         : NO_ROW;
    }
    time_tasks(process, row_of_type, &rows, 0);
    for (size_t i = 0; i < process->types->len; i++)
        if (row_of_type[i] != NO_ROW)
            add_count(rows.rows->pdata[row_of_type[i]], "submitting_ns", path->submitting_ns[i]);
    return rows_finish(&rows, "total_ns");
}

/* The tag around this one, or itself, that is at that depth; or 0. */
static uint32_t tag_at_depth(const struct process *process, uint32_t tag, uint64_t depth)
{
    while (tag && NAME(process, tag)->number > depth)
        tag = NAME(process, tag)->parent;
    return tag && NAME(process, tag)->number == depth ? tag : 0;
}

json_t *time_tags(const struct process *process, const struct path *path)
{
    struct rows all = rows_begin(NULL);
    g_autofree uint32_t *row_of_type = g_new(uint32_t, process->types->len);
    /* A depth at a time, so that each task's duration is held once. */
    for (uint64_t depth = 1; depth <= DAGR_MAX_TAG_DEPTH; depth++) {
        uint32_t first = all.rows->len;
        g_hash_table_remove_all(all.index); /* a name with a slash may look like a deeper path */
        for (size_t i = 0; i < process->types->len; i++) {
            const struct task_type *type = TYPE(process, i);
            uint32_t tag = runs_code(type) ? tag_at_depth(process, type->tag, depth) : 0;
            row_of_type[i] = tag ? rows_find(&all, NAME(process, tag)->path, NULL) : NO_ROW;
        }
        if (all.rows->len == first)
            break;
        time_tasks(process, row_of_type, &all, first);
        for (size_t i = 0; i < process->types->len; i++)
            if (row_of_type[i] != NO_ROW)
                add_count(all.rows->pdata[row_of_type[i]], "critical_ns", path->types[i].ns);
    }
    return rows_finish(&all, "total_ns");
}

static json_t *time_spans(const struct process *process, bool of_waits)
{
    struct rows rows = rows_begin(of_waits ? NULL : "domain");
    GPtrArray *lists = begin_lists();
    uint64_t last_key = UINT64_MAX;
    uint32_t row = 0;
    for (size_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        if (of_waits ? !is_wait(span) : span->kind != SPAN_ITT_TASK)
            continue;
        /* Spans that are alike come in runs, and finding a row is slow. */
        uint64_t key =
            (uint64_t)(is_of_task(span) ? TASK(process, span->subject)->type : span->subject) *
                SPAN_KINDS +
            span->kind;
        if (key != last_key)
            row = rows_find(&rows, span_title(process, span),
                            of_waits ? NULL : domain_of(process, span));
        last_key = key;
        add_duration(lists, row, span->end - span->start);
    }
    finish_lists(lists, &rows, 0);
    return rows_finish(&rows, "total_ns");
}

json_t *time_itt_tasks(const struct process *process)
{
    return time_spans(process, false);
}

json_t *time_waits(const struct process *process)
{
    return time_spans(process, true);
}
