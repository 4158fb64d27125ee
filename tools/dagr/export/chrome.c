/* Chrome's trace-event JSON. Its times are microseconds, counted here from the start of the trace
 * so that a double holds every nanosecond. */
#include "export/formats.h"
#include "export/viewer.h"

#include <inttypes.h>
#include <jansson.h>

enum { ABOVE_ANY_THREAD_ID = 1 << 23 };

struct chrome {
    FILE *file;
    uint64_t origin;
    json_int_t pid, tid, made_up_threads;
    bool has_events;
};

static double microseconds(uint64_t ns)
{
    return (double)ns / 1000;
}

/* Takes the event, and gives it the current process and thread. */
static void write_event(struct chrome *out, json_t *event)
{
    json_object_set_new(event, "pid", json_integer(out->pid));
    json_object_set_new(event, "tid", json_integer(out->tid));
    fputs(out->has_events ? ",\n" : "\n", out->file);
    json_dumpf(event, out->file, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    out->has_events = true;
}

static void write_name(struct chrome *out, const char *of_what, const char *name)
{
    write_event(out, json_pack("{sssss{ss}}", "ph", "M", "name", of_what, "args", "name", name));
}

static void begin_process(void *state, const struct process *process)
{
    struct chrome *out = state;
    out->pid = out->tid = process->pid;
    write_name(out, "process_name", process->program);
}

static void begin_lane(void *state, const struct process *process, const struct lane *lane)
{
    (void)process;
    struct chrome *out = state;
    bool is_thread = lane->is_first && lane->track->kind == TRACK_THREAD;
    out->tid = is_thread ? lane->track->subject : ABOVE_ANY_THREAD_ID + out->made_up_threads++;
    write_name(out, "thread_name", lane->track->label);
}

/* Each end of an arrow belongs to the slice that is open at its time. These are most of the events,
 * and hold only numbers. */
static void write_arrows(struct chrome *out, const GArray *ids, char phase, uint64_t ns)
{
    for (size_t i = 0; i < ids->len; i++)
        fprintf(out->file,
                ",\n{\"ph\":\"%c\",\"bp\":\"e\",\"cat\":\"dagr\",\"name\":\"dependency\","
                "\"id\":%" PRIu64 ",\"ts\":%" PRIu64 ".%03" PRIu64 ",\"pid\":%lld,\"tid\":%lld}",
                phase, g_array_index(ids, uint64_t, i), ns / 1000, ns % 1000, out->pid, out->tid);
}

static void add_slice(void *state, const struct process *process,
                      const struct annotated_slice *annotated)
{
    (void)process;
    struct chrome *out = state;
    const struct slice *slice = annotated->slice;
    json_t *arguments = json_object();
    for (size_t i = 0; i < annotated->argument_count; i++) {
        const struct argument *argument = &annotated->arguments[i];
        json_object_set_new(arguments, argument->name,
                            argument->text ? json_string(argument->text)
                                           : json_integer((json_int_t)argument->number));
    }
    uint64_t start = time_between(out->origin, slice->start);
    write_event(out, json_pack("{sssssssfsfso}", "ph", "X", "name", annotated->title, "cat",
                               annotated->category, "ts", microseconds(start), "dur",
                               microseconds(slice->end - slice->start), "args", arguments));
    write_arrows(out, annotated->arrows_in, 'f', start);
    write_arrows(out, annotated->arrows_out, 's', start);
}

void write_chrome(const struct recording *recording, FILE *file)
{
    const struct process *first = recording->processes->len ? recording->processes->pdata[0] : NULL;
    struct chrome out = {.file = file, .origin = first ? first->first_time : 0};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
    show_to_viewer(recording, &(struct viewer){begin_process, begin_lane, add_slice, NULL}, &out);
    fputs("\n]}\n", file);
}
