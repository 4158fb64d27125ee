/* Perfetto's protobuf. Traces of one packet each, written one after another, are one trace. */
#include "export/formats.h"
#include "export/viewer.h"
#include "perfetto.pb-c.h"

struct perfetto {
    ProtobufCBuffer sink;
    FILE *file;
    uint64_t process_track, track; /* ids, which count up */
    GArray *open_ends;             /* uint64_t */
};

static void write_bytes(ProtobufCBuffer *sink, size_t size, const uint8_t *bytes)
{
    fwrite_unlocked(bytes, 1, size, ((struct perfetto *)sink)->file);
}

static void write_packet(struct perfetto *out, Pf__Packet *packet)
{
    Pf__Trace trace = PF__TRACE__INIT;
    packet->sequence = 1;
    trace.n_packet = 1;
    trace.packet = &packet;
    pf__trace__pack_to_buffer(&trace, &out->sink);
}

static void write_track(struct perfetto *out, Pf__Track *track)
{
    Pf__Packet packet = PF__PACKET__INIT;
    track->id = ++out->track;
    packet.track = track;
    write_packet(out, &packet);
}

static void write_event(struct perfetto *out, Pf__Event *event, uint64_t time)
{
    Pf__Packet packet = PF__PACKET__INIT;
    event->track = out->track;
    packet.has_timestamp = true;
    packet.timestamp = time;
    packet.event = event;
    write_packet(out, &packet);
}

static void begin_process(void *state, const struct process *process)
{
    struct perfetto *out = state;
    Pf__Process described = PF__PROCESS__INIT;
    described.pid = (int32_t)process->pid;
    described.name = (char *)process->program;
    Pf__Track track = PF__TRACK__INIT;
    track.process = &described;
    write_track(out, &track);
    out->process_track = out->track;
}

static void begin_lane(void *state, const struct process *process, const struct lane *lane)
{
    struct perfetto *out = state;
    Pf__Thread thread = PF__THREAD__INIT;
    Pf__Track track = PF__TRACK__INIT;
    if (lane->is_first && lane->track->kind == TRACK_THREAD) {
        thread.pid = (int32_t)process->pid;
        thread.tid = (int32_t)lane->track->subject;
        thread.name = (char *)lane->track->label;
        track.thread = &thread;
    } else {
        track.name = (char *)lane->track->label;
        track.has_parent = true;
        track.parent = out->process_track;
    }
    write_track(out, &track);
}

static void end_slices(struct perfetto *out, size_t depth)
{
    for (GArray *ends = out->open_ends; ends->len > depth; g_array_set_size(ends, ends->len - 1)) {
        Pf__Event event = PF__EVENT__INIT;
        event.type = PF__EVENT__TYPE__END;
        write_event(out, &event, g_array_index(ends, uint64_t, ends->len - 1));
    }
}

static void add_slice(void *state, const struct process *process,
                      const struct annotated_slice *annotated)
{
    (void)process;
    struct perfetto *out = state;
    Pf__Argument arguments[MOST_ARGUMENTS], *pointers[MOST_ARGUMENTS];
    for (size_t i = 0; i < annotated->argument_count; i++) {
        const struct argument *argument = &annotated->arguments[i];
        pf__argument__init(pointers[i] = &arguments[i]);
        arguments[i].name = (char *)argument->name;
        arguments[i].text = (char *)argument->text;
        arguments[i].has_number = !argument->text;
        arguments[i].number = argument->number;
    }
    Pf__Event event = PF__EVENT__INIT;
    event.type = PF__EVENT__TYPE__BEGIN;
    event.name = (char *)annotated->title;
    event.category = (char *)annotated->category;
    event.n_arguments = annotated->argument_count;
    event.arguments = pointers;
    event.n_flows = annotated->arrows_out->len;
    event.flows = (uint64_t *)annotated->arrows_out->data;
    event.n_ending_flows = annotated->arrows_in->len;
    event.ending_flows = (uint64_t *)annotated->arrows_in->data;
    end_slices(out, annotated->slice->depth);
    write_event(out, &event, annotated->slice->start);
    g_array_append_vals(out->open_ends, &annotated->slice->end, 1);
}

static void end_lane(void *state)
{
    end_slices(state, 0);
}

void write_perfetto(const struct recording *recording, FILE *file)
{
    g_autoptr(GArray) open_ends = g_array_new(false, false, sizeof(uint64_t));
    struct perfetto out = {.sink = {write_bytes}, .file = file, .open_ends = open_ends};
    show_to_viewer(recording, &(struct viewer){begin_process, begin_lane, add_slice, end_lane},
                   &out);
}
