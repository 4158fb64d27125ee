#include "report/traffic.h"

#include "read/sort.h"
#include "report/path.h"

static const double NS_PER_SECOND = 1e9;

/* By type, of the tasks that finished. A shared range counts for the time of all its threads. */
static struct tally *tally_types(const struct process *process)
{
    struct tally *types = g_new0(struct tally, process->types->len);
    for (size_t i = 0; i < process->tasks->len; i++) {
        const struct task *task = TASK(process, i);
        types[task->type].count += task->end != 0;
        types[task->type].ns += task->place == RAN_IN_SHARES ? 0 : duration_of(task);
    }
    for (size_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        if (span->kind == SPAN_SHARE)
            types[TASK(process, span->subject)->type].ns += span->end - span->start;
    }
    return types;
}

static bool crosses_memories(const struct task_type *type)
{
    return is_transfer(type) && type->kind != KIND_LOCAL_COPY;
}

/* ---- Devices ---- */

/* Streams overlap, so a device with them is busy while any one is. */
static uint64_t time_on_streams(const struct process *process, const char *device)
{
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(uint32_t));
    for (size_t i = 0; i < process->order->len; i++) {
        uint32_t index = INDEX_AT(process->order, i);
        const struct task *task = TASK(process, index);
        if (task->place == RAN_ON_STREAM &&
            NAME(process, TYPE(process, task->type)->device)->text == device)
            g_array_append_val(tasks, index);
    }
    sort_indices(tasks, process->tasks, offsetof(struct task, start));
    uint64_t busy = 0, covered = 0;
    for (size_t i = 0; i < tasks->len; i++) {
        const struct task *task = TASK(process, INDEX_AT(tasks, i));
        busy += time_between(MAX(task->start, covered), task->end);
        covered = MAX(covered, task->end);
    }
    return busy;
}

static json_t *device_row(struct rows *rows, const struct name *device)
{
    static const char *const counts[] = {"tasks", "busy_ns",   "bytes_in",
                                         "in_ns", "bytes_out", "out_ns"};
    json_t *row = rows_get(rows, device->text, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        add_count(row, counts[i], 0);
    if ((double)device->number > number_in(row, "threads"))
        set_count(row, "threads", device->number);
    return row;
}

static void add_flow(json_t *row, bool inward, uint64_t bytes, uint64_t ns)
{
    add_count(row, inward ? "bytes_in" : "bytes_out", bytes);
    add_count(row, inward ? "in_ns" : "out_ns", ns);
}

static void add_to_devices(struct rows *rows, const struct process *process,
                           const struct task_type *type, struct tally tally)
{
    json_t *row = device_row(rows, NAME(process, type->device));
    uint64_t bytes = type->amount * tally.count;
    if (runs_code(type)) {
        add_count(row, "tasks", tally.count);
        add_count(row, "busy_ns", tally.ns);
    } else if (crosses_memories(type)) {
        add_flow(row, type->kind != KIND_DOWNLOAD, bytes, tally.ns);
    }
    if (type->source_device)
        add_flow(device_row(rows, NAME(process, type->source_device)), false, bytes, tally.ns);
}

/* Host tasks have as many threads as they need, so nothing of theirs is idle. */
static void complete_device(json_t *row, const struct process *process)
{
    const char *name = text_in(row, "name");
    double threads = number_in(row, "threads");
    if (g_str_equal(name, "host"))
        return;
    if (threads == 0)
        set_count(row, "busy_ns", time_on_streams(process, intern(name)));
    double capacity =
        MIN((double)(process->end - process->begin) * MAX(threads, 1), (double)INT64_MAX);
    double busy = MIN(number_in(row, "busy_ns"), capacity);
    set_count(row, "idle_ns", (uint64_t)(capacity - busy));
    set_ratio(row, "utilisation", busy, capacity);
    set_ratio(row, "in_bytes_per_second", number_in(row, "bytes_in") * NS_PER_SECOND,
              number_in(row, "in_ns"));
    set_ratio(row, "out_bytes_per_second", number_in(row, "bytes_out") * NS_PER_SECOND,
              number_in(row, "out_ns"));
}

static json_t *describe_devices(const struct process *process, const struct tally *types)
{
    struct rows rows = rows_begin(NULL);
    for (size_t i = 1; i < process->types->len; i++)
        if (TYPE(process, i)->device)
            add_to_devices(&rows, process, TYPE(process, i), types[i]);
    for (size_t i = 0; i < rows.rows->len; i++)
        complete_device(rows.rows->pdata[i], process);
    return rows_finish(&rows, "busy_ns");
}

/* ---- Buffers ---- */

/* A buffer has made as many round trips as there are whole copies of it that two memories have each
 * received. So one that goes once in tiles has made one, and one that is broadcast, none. */
static void count_round_trips(struct rows *buffers, struct rows *arrivals)
{
    json_t *largest_first = rows_finish(arrivals, "bytes");
    g_autofree guint *memories = g_new0(guint, buffers->rows->len);
    for (size_t i = 0; i < json_array_size(largest_first); i++) {
        const json_t *arrival = json_array_get(largest_first, i);
        uint32_t index = rows_find(buffers, text_in(arrival, "name"), NULL);
        json_t *row = buffers->rows->pdata[index];
        if (++memories[index] == 2)
            set_count(row, "round_trips",
                      (uint64_t)(number_in(arrival, "bytes") / MAX(number_in(row, "bytes"), 1)));
    }
    json_decref(largest_first);
}

static json_t *describe_buffers(const struct process *process, const struct tally *types)
{
    struct rows rows = rows_begin(NULL), arrivals = rows_begin("memory");
    for (size_t i = 1; i < process->types->len; i++) {
        const struct task_type *type = TYPE(process, i);
        if (!crosses_memories(type) || !types[i].count)
            continue;
        json_t *row = rows_get(&rows, NAME(process, type->name)->text, NULL);
        set_count(row, "bytes", NAME(process, type->name)->number);
        add_count(row, "uploads", type->kind == KIND_UPLOAD ? types[i].count : 0);
        add_count(row, "downloads", type->kind == KIND_DOWNLOAD ? types[i].count : 0);
        add_count(row, "peer_copies", type->kind == KIND_PEER_COPY ? types[i].count : 0);
        add_count(row, "bytes_moved", type->amount * types[i].count);
        add_count(row, "total_ns", types[i].ns);
        set_count(row, "round_trips", 0);
        const char *memory =
            type->kind == KIND_DOWNLOAD ? "host" : NAME(process, type->device)->text;
        add_count(rows_get(&arrivals, text_in(row, "name"), memory), "bytes",
                  type->amount * types[i].count);
    }
    count_round_trips(&rows, &arrivals);
    return rows_finish(&rows, "total_ns");
}

/* ---- Both ---- */

void add_traffic(json_t *summary, const struct process *process)
{
    g_autofree struct tally *types = tally_types(process);
    json_object_set_new(summary, "devices", describe_devices(process, types));
    json_object_set_new(summary, "buffers", describe_buffers(process, types));
}
