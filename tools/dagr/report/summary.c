#include "report/summary.h"

#include "read/words.h"
#include "report/durations.h"
#include "report/findings.h"
#include "report/traffic.h"

static void name_first(json_t *summary, const char *key, const struct process *process,
                       const struct task_type *type)
{
    if (!json_object_get(summary, key))
        json_object_set_new(summary, key, json_string(NAME(process, type->name)->text));
}

/* The first that is unfinished followed nothing unfinished: it was running, or about to. */
static void count_tasks(json_t *summary, const struct process *process)
{
    uint64_t tasks = 0, outcomes[OUTCOMES] = {0}, unfinished = 0;
    for (size_t i = 0; i < process->order->len; i++) {
        const struct task *task = TASK(process, INDEX_AT(process->order, i));
        const struct task_type *type = TYPE(process, task->type);
        if (!runs_code(type))
            continue;
        tasks++;
        outcomes[task->outcome]++;
        unfinished += !task->end;
        if (!task->end || task->outcome == OUTCOME_FAILED)
            name_first(summary, task->end ? "first_failed" : "first_unfinished", process, type);
    }
    set_count(summary, "tasks", tasks);
    set_count(summary, "failed", outcomes[OUTCOME_FAILED]);
    set_count(summary, "skipped", outcomes[OUTCOME_SKIPPED] + outcomes[OUTCOME_CANCELLED]);
    set_count(summary, "unfinished", unfinished);
}

static uint64_t time_building(const struct process *process)
{
    uint64_t building = 0;
    for (size_t i = 0; i < process->spans->len; i++) {
        const struct span *span = SPAN(process, i);
        if (span->kind == SPAN_BUILD)
            building +=
                time_between(MAX(span->start, process->begin), MIN(span->end, process->end));
    }
    return building;
}

/* ---- The critical path ---- */

static void add_tally(json_t *row, struct tally tally)
{
    add_count(row, "count", tally.count);
    add_count(row, "total_ns", tally.ns);
}

static json_t *list_links(const struct process *process, const struct path *path)
{
    struct rows links = rows_begin("cause");
    for (size_t i = 0; i < process->names->len; i++)
        if (path->names[i].count)
            add_tally(rows_get(&links, NAME(process, i)->text,
                               NAME(process, i)->is_buffer ? "buffer" : "queue"),
                      path->names[i]);
    for (enum cause cause = 0; cause < G_N_ELEMENTS(path->causes); cause++)
        if (path->causes[cause].count)
            add_tally(rows_get(&links, "", cause < CAUSES ? cause_word(cause) : "wait"),
                      path->causes[cause]);
    return rows_finish(&links, "total_ns");
}

static json_t *describe_path(const struct process *process, const struct path *path)
{
    struct rows steps = rows_begin("device");
    struct tally code = {0}, moving = {0}, mapped = {0};
    for (size_t i = 0; i < process->types->len; i++) {
        const struct task_type *type = TYPE(process, i);
        if (!path->types[i].count || (!type->device && type->kind != KIND_MAPPING))
            continue;
        add_tally(rows_get(&steps, type_title(process, type), NAME(process, type->device)->text),
                  path->types[i]);
        struct tally *part = runs_code(type) ? &code : type->device ? &moving : &mapped;
        part->count += path->types[i].count;
        part->ns += path->types[i].ns;
    }
    json_t *described = json_object();
    set_count(described, "length_ns", path->length_ns);
    set_count(described, "tasks", code.count);
    set_count(described, "tasks_ns", code.ns);
    set_count(described, "transfers_ns", moving.ns);
    set_count(described, "mappings_ns", mapped.ns);
    set_count(described, "program_ns", path->program_ns);
    json_object_set_new(described, "steps", rows_finish(&steps, "total_ns"));
    json_object_set_new(described, "links", list_links(process, path));
    return described;
}

static json_t *describe_commuting(const struct process *process, const struct path *path)
{
    json_t *row = json_pack("{ss}", "name", NAME(process, path->commuted_buffer)->text);
    add_tally(row, path->commuting);
    return row;
}

/* No run is shorter than its path, than its work shared evenly, or than its busiest device. */
static json_t *bound_speedup(const json_t *summary, const struct path *path)
{
    double wall = number_in(summary, "wall_ns"),
           least = (double)MAX(path->least_ns, path->commuting.ns), shared = 0;
    const json_t *device;
    FOR_EACH_ROW (device, summary, "devices") {
        if (number_in(device, "threads") > 0)
            shared = number_in(device, "busy_ns") / (2 * number_in(device, "threads"));
        else if (json_object_get(device, "idle_ns"))
            least = MAX(least, number_in(device, "busy_ns"));
    }
    json_t *speedup = json_object();
    set_ratio(speedup, "twice_the_cores", wall, CLAMP(MAX(least, shared), wall / 2, wall));
    set_ratio(speedup, "unlimited_cores", wall, MIN(least, wall));
    return speedup;
}

/* ---- All of it ---- */

static json_t *summarise_process(struct process *process, bool is_whole)
{
    json_t *summary = json_pack("{sIsIss}", "process", (json_int_t)process->number, "pid",
                                (json_int_t)process->pid, "program", process->program);
    count_tasks(summary, process);
    set_count(summary, "wall_ns", process->end - process->begin);
    set_count(summary, "building_ns", time_building(process));
    struct path *path = path_find(process);
    json_object_set_new(summary, "kernels", time_kernels(process, path));
    json_object_set_new(summary, "tags", time_tags(process, path));
    json_object_set_new(summary, "itt_tasks", time_itt_tasks(process));
    json_object_set_new(summary, "waits", time_waits(process));
    add_traffic(summary, process);
    json_object_set_new(summary, "critical_path", describe_path(process, path));
    json_object_set_new(summary, "commuting", describe_commuting(process, path));
    /* What is missing from a trace would look like idleness. */
    json_object_set_new(summary, "speedup", is_whole ? bound_speedup(summary, path) : json_null());
    json_object_set_new(summary, "findings", is_whole ? find_bottlenecks(summary) : json_null());
    path_free(path);
    return summary;
}

static json_t *any_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *summarise(struct recording *recording)
{
    json_t *warnings = json_array(), *processes = json_array();
    for (size_t i = 0; i < recording->warnings->len; i++)
        json_array_append_new(warnings, any_text(recording->warnings->pdata[i]));
    for (size_t i = 0; i < recording->processes->len; i++)
        json_array_append_new(processes, summarise_process(recording->processes->pdata[i],
                                                           !recording->warnings->len));
    return json_pack("{sososo}", "file", any_text(recording->path), "warnings", warnings,
                     "processes", processes);
}
