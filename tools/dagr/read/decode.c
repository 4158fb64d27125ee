#include "read/decode.h"

#include "console.h"

enum { MOST_TRACKS = 1 << 24, MOST_NAMES = 1 << (32 - CAUSE_BITS), MOST_TASKS = 1 << 30 };
enum { PAGES_CACHED = 1024, EDGES_COMPARED = 8 };

struct decoder {
    struct process *process;
    GHashTable *types;   /* a set of numbered_type */
    GHashTable *threads; /* tid -> track + 1 */
    GArray *unended;     /* spans that their writers left open */

    /* Of the source. */
    uint32_t source;
    GHashTable *names;   /* key -> name */
    GHashTable *streams; /* name -> track + 1 */
    GHashTable *pages;   /* id / TASKS_PER_PAGE -> page + 1 */
    struct {
        uint64_t key;
        uint32_t page_plus_one;
    } recent_pages[PAGES_CACHED];

    /* Of the writer. */
    uint32_t home, sequence, track;
    uint64_t last_submit;
    GArray *open_spans;

    /* Of the chunk. */
    const uint8_t *at, *end;
    uint64_t sum, id, time;
    struct task_type context;
    uint32_t last_type; /* 0 if the context has changed since */
    bool has_thread, ran_out, is_senseless;
};

#define LOOK_UP(table, key) GPOINTER_TO_UINT(g_hash_table_lookup(table, GSIZE_TO_POINTER(key)))
#define ENTER(table, key, value)                                                                   \
    g_hash_table_insert(table, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(value))

/* ---- Numbers and texts ---- */

static inline uint64_t take_number(struct decoder *decoder)
{
    uint64_t number = 0;
    for (unsigned shift = 0; decoder->at < decoder->end && shift < 64; shift += 7) {
        uint8_t byte = *decoder->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            decoder->sum = checksum_add(decoder->sum, number);
            return number;
        }
    }
    decoder->ran_out = true;
    return 0;
}

static uint64_t take_next(struct decoder *decoder, uint64_t *last)
{
    return *last = difference_decode(take_number(decoder), *last);
}

static uint64_t below(struct decoder *decoder, uint64_t number, uint64_t limit)
{
    decoder->is_senseless |= number >= limit;
    return number < limit ? number : 0;
}

static const char *take_text(struct decoder *decoder)
{
    char bytes[TRACE_LONGEST_TEXT];
    size_t length = below(decoder, take_number(decoder), TRACE_LONGEST_TEXT + 1);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)take_number(decoder);
    g_autofree char *valid = g_utf8_make_valid(length ? bytes : "", (gssize)length);
    return intern(valid);
}

/* ---- Things, made at their first mention ---- */

static void check_room(size_t count, size_t most, const char *things)
{
    if (count >= most)
        die("a process in the trace has more than %zu %s, which is the limit", most, things);
}

static uint32_t name_for(struct decoder *decoder, uint64_t key)
{
    uint32_t index = key ? LOOK_UP(decoder->names, key) : 0;
    if (index || !key)
        return index;
    GArray *names = decoder->process->names;
    check_room(names->len, MOST_NAMES, "names");
    ENTER(decoder->names, key, names->len);
    g_array_append_val(names, ((struct name){.text = intern("(name lost)")}));
    return names->len - 1;
}

static uint32_t take_name(struct decoder *decoder)
{
    return name_for(decoder, take_number(decoder));
}

static uint32_t track_for(struct decoder *decoder, GHashTable *known, struct track track)
{
    GArray *tracks = decoder->process->tracks;
    uint32_t found = LOOK_UP(known, track.subject);
    if (found)
        return found - 1;
    check_room(tracks->len, MOST_TRACKS, "threads");
    g_array_append_val(tracks, track);
    ENTER(known, track.subject, tracks->len);
    return tracks->len - 1;
}

static uint32_t page_for(struct decoder *decoder, uint64_t key)
{
    struct process *process = decoder->process;
    uint32_t found = LOOK_UP(decoder->pages, key);
    if (found)
        return found - 1;
    check_room(process->tasks->len, MOST_TASKS, "tasks");
    uint64_t first_id = key * TASKS_PER_PAGE;
    g_array_append_val(process->page_ids, first_id);
    g_array_set_size(process->tasks, process->tasks->len + TASKS_PER_PAGE);
    ENTER(decoder->pages, key, process->page_ids->len);
    return process->page_ids->len - 1;
}

/* This may move the tasks. */
static uint32_t task_for(struct decoder *decoder, uint64_t id)
{
    uint64_t key = id / TASKS_PER_PAGE;
    size_t slot = key % PAGES_CACHED;
    if (decoder->recent_pages[slot].key != key || !decoder->recent_pages[slot].page_plus_one) {
        decoder->recent_pages[slot].key = key;
        decoder->recent_pages[slot].page_plus_one = page_for(decoder, key) + 1;
    }
    return (decoder->recent_pages[slot].page_plus_one - 1) * TASKS_PER_PAGE + id % TASKS_PER_PAGE;
}

struct numbered_type {
    struct task_type type;
    uint32_t index;
};

static guint hash_type(const void *data)
{
    const struct task_type *type = data;
    const uint64_t fields[] = {type->amount, type->kind,   type->name,     type->queue,
                               type->tag,    type->device, type->submitter};
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        hash = (hash + fields[i]) * 0x9e3779b97f4a7c15;
    return (guint)(hash >> 32);
}

static gboolean types_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct task_type)) == 0;
}

static uint32_t type_for(struct decoder *decoder, uint32_t name)
{
    if (decoder->last_type && decoder->context.name == name)
        return decoder->last_type;
    decoder->context.name = name;
    decoder->context.submitter = decoder->track;
    struct numbered_type *found = g_hash_table_lookup(decoder->types, &decoder->context);
    if (!found) {
        found = g_new(struct numbered_type, 1);
        *found = (struct numbered_type){decoder->context, decoder->process->types->len};
        g_hash_table_add(decoder->types, found);
        g_array_append_val(decoder->process->types, decoder->context);
    }
    return decoder->last_type = found->index;
}

/* ---- Records ---- */

static void abandon_spans(struct decoder *decoder)
{
    g_array_append_vals(decoder->unended, decoder->open_spans->data, decoder->open_spans->len);
    g_array_set_size(decoder->open_spans, 0);
}

static void decode_thread(struct decoder *decoder)
{
    struct track thread = {TRACK_THREAD, (uint32_t)take_number(decoder), NULL};
    thread.label = take_text(decoder);
    const char *program = take_text(decoder);
    if (decoder->ran_out)
        return;
    uint32_t track = track_for(decoder, decoder->threads, thread);
    if (track != decoder->track)
        abandon_spans(decoder);
    decoder->process->program = program;
    decoder->track = track;
    decoder->has_thread = true;
    decoder->last_type = 0;
}

static void decode_name(struct decoder *decoder)
{
    uint32_t index = take_name(decoder), parent = take_name(decoder);
    uint64_t number = take_number(decoder);
    const char *text = take_text(decoder);
    struct name *name = NAME(decoder->process, index);
    if (index && !decoder->ran_out)
        *name = (struct name){text, NULL, parent, name->is_buffer, number};
}

static void decode_context(struct decoder *decoder, uint64_t detail)
{
    struct task_type *context = &decoder->context;
    context->kind = (uint32_t)below(decoder, detail & ~(uint64_t)FOLLOWS_ITS_QUEUE, TASK_KINDS);
    context->follows_its_queue = (detail & FOLLOWS_ITS_QUEUE) != 0;
    context->queue = take_name(decoder);
    context->tag = take_name(decoder);
    context->device = take_name(decoder);
    context->source_device = take_name(decoder);
    context->amount = take_number(decoder);
    decoder->last_type = 0;
}

/* Several cells of a buffer may give the same edge, and a queue's order may add nothing to one. */
static bool is_repeat(const struct process *process, const struct task *task, struct edge edge)
{
    for (uint32_t i = task->edge_count; i-- && task->edge_count - i <= EDGES_COMPARED;) {
        const struct edge *known = EDGE(process, task->first_edge + i);
        if (known->from == edge.from &&
            (edge.cause == CAUSE_QUEUE ||
             (known->cause == edge.cause && known->buffer == edge.buffer)))
            return true;
    }
    return false;
}

static void decode_edge(struct decoder *decoder, uint32_t index)
{
    struct process *process = decoder->process;
    uint64_t from = decoder->id - difference_decode(take_number(decoder), 0);
    uint64_t cause = take_number(decoder);
    if (decoder->ran_out)
        return;
    struct edge edge = {.from = task_for(decoder, from),
                        .cause = below(decoder, cause % (1 << CAUSE_BITS), CAUSES),
                        .buffer = name_for(decoder, cause >> CAUSE_BITS)};
    NAME(process, edge.buffer)->is_buffer = edge.buffer != 0;
    struct task *task = TASK(process, index);
    if (edge.cause == CAUSE_TURN) {
        g_array_append_val(process->turns,
                           ((struct turn){task->submit, index, edge.from, edge.buffer}));
    } else if (!is_repeat(process, task, edge)) {
        g_array_append_val(process->edges, edge);
        task->edge_count++;
    }
}

static void decode_task(struct decoder *decoder, uint64_t edge_count)
{
    struct process *process = decoder->process;
    uint64_t id = take_next(decoder, &decoder->id), time = take_next(decoder, &decoder->time);
    uint32_t name = take_name(decoder);
    if (decoder->ran_out)
        return;
    uint32_t index = task_for(decoder, id);
    struct task *task = TASK(process, index);
    if (!task->type) {
        task->type = type_for(decoder, name);
        task->submit = decoder->last_submit = MAX(time, decoder->last_submit);
        task->first_edge = process->edges->len;
        g_array_append_val(process->order, index);
    }
    /* A task's later records must follow its first at once. */
    if (task->first_edge + task->edge_count != process->edges->len)
        decoder->is_senseless = true;
    else
        for (uint64_t i = below(decoder, edge_count, TRACE_EDGES_PER_RECORD + 1); i; i--)
            decode_edge(decoder, index);
}

/* Its subject is the task. */
static struct span take_interval(struct decoder *decoder)
{
    uint64_t id = take_next(decoder, &decoder->id), start = take_next(decoder, &decoder->time);
    uint64_t duration = below(decoder, take_number(decoder), INT64_MAX);
    return (struct span){.start = below(decoder, start, INT64_MAX),
                         .end = start + duration,
                         .subject = task_for(decoder, id),
                         .track = decoder->track,
                         .kind = SPAN_SHARE};
}

static void decode_run(struct decoder *decoder, uint64_t detail)
{
    enum run_place place = below(decoder, detail % (1 << RUN_PLACE_BITS), RUN_PLACES);
    struct span ran = take_interval(decoder);
    uint32_t stream = place == RAN_ON_STREAM ? take_name(decoder) : 0;
    if (decoder->ran_out)
        return;
    struct task *task = TASK(decoder->process, ran.subject);
    task->start = ran.start;
    task->end = ran.end;
    task->place = place;
    task->outcome = below(decoder, detail >> RUN_PLACE_BITS, OUTCOMES);
    task->track = place == RAN_ON_STREAM ? track_for(decoder, decoder->streams,
                                                     (struct track){TRACK_STREAM, stream, NULL})
                                         : ran.track;
}

static void decode_share(struct decoder *decoder)
{
    struct span share = take_interval(decoder);
    if (!decoder->ran_out)
        g_array_append_val(decoder->process->spans, share);
}

static void decode_begin(struct decoder *decoder, uint64_t detail)
{
    struct span span = {.kind = below(decoder, detail, SPAN_KINDS), .track = decoder->track};
    span.start = take_next(decoder, &decoder->time);
    uint64_t subject = take_number(decoder);
    span.subject = is_of_task(&span) ? task_for(decoder, subject) : name_for(decoder, subject);
    if (!decoder->ran_out)
        g_array_append_val(decoder->open_spans, span);
}

/* One that began before the trace did is passed over. */
static void decode_end(struct decoder *decoder, uint64_t detail)
{
    GArray *open = decoder->open_spans;
    uint64_t time = take_next(decoder, &decoder->time);
    if (!open->len || decoder->ran_out)
        return;
    struct span span = g_array_index(open, struct span, open->len - 1);
    g_array_set_size(open, open->len - 1);
    span.end = MAX(time, span.start);
    span.gave_up = detail != 0;
    g_array_append_val(decoder->process->spans, span);
}

static void decode_record(struct decoder *decoder)
{
    uint64_t first = take_number(decoder), detail = first >> RECORD_TYPE_BITS;
    uint64_t type = first % (1 << RECORD_TYPE_BITS);
    switch (decoder->has_thread || type == RECORD_THREAD ? type : UINT64_MAX) {
    case RECORD_THREAD:
        decode_thread(decoder);
        break;
    case RECORD_NAME:
        decode_name(decoder);
        break;
    case RECORD_CONTEXT:
        decode_context(decoder, detail);
        break;
    case RECORD_TASK:
        decode_task(decoder, detail);
        break;
    case RECORD_RUN:
        decode_run(decoder, detail);
        break;
    case RECORD_SHARE:
        decode_share(decoder);
        break;
    case RECORD_BEGIN:
        decode_begin(decoder, detail);
        break;
    case RECORD_END:
        decode_end(decoder, detail);
        break;
    default:
        decoder->is_senseless = true;
    }
}

/* ---- Chunks ---- */

static void turn_to(struct decoder *decoder, const struct chunk *chunk)
{
    const struct chunk_header *header = &chunk->header;
    if (header->source != decoder->source) {
        g_hash_table_remove_all(decoder->names);
        g_hash_table_remove_all(decoder->streams);
        g_hash_table_remove_all(decoder->pages);
        memset(decoder->recent_pages, 0, sizeof decoder->recent_pages);
    }
    if (header->home != decoder->home || header->sequence != decoder->sequence + 1) {
        abandon_spans(decoder);
        decoder->last_submit = 0;
    }
    decoder->source = header->source;
    decoder->home = header->home;
    decoder->sequence = header->sequence;
    decoder->at = chunk->records;
    decoder->end = chunk->records + chunk->size;
    decoder->sum = checksum_start(header);
    decoder->id = decoder->time = 0;
    decoder->context = (struct task_type){0};
    decoder->last_type = 0;
    decoder->has_thread = decoder->ran_out = false;
}

const char *decode_chunk(struct decoder *decoder, const struct chunk *chunk)
{
    turn_to(decoder, chunk);
    while (decoder->at < decoder->end && !decoder->ran_out && !decoder->is_senseless)
        decode_record(decoder);
    if (decoder->is_senseless)
        return "has a record that makes no sense";
    bool is_cut_off = chunk->size < (uint32_t)chunk->header.extent;
    bool adds_up =
        !decoder->ran_out && chunk_extent(chunk->size, decoder->sum) == chunk->header.extent;
    return is_cut_off || adds_up ? NULL : "has the wrong checksum";
}

struct decoder *decoder_create(struct process *process)
{
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->process = process;
    decoder->types = g_hash_table_new_full(hash_type, types_equal, g_free, NULL);
    decoder->threads = g_hash_table_new(NULL, NULL);
    decoder->names = g_hash_table_new(NULL, NULL);
    decoder->streams = g_hash_table_new(NULL, NULL);
    decoder->pages = g_hash_table_new(NULL, NULL);
    decoder->unended = g_array_new(false, false, sizeof(struct span));
    decoder->open_spans = g_array_new(false, false, sizeof(struct span));
    return decoder;
}

void decoder_finish(struct decoder *decoder)
{
    abandon_spans(decoder);
    g_array_append_vals(decoder->process->spans, decoder->unended->data, decoder->unended->len);
    GHashTable *tables[] = {decoder->types, decoder->threads, decoder->names, decoder->streams,
                            decoder->pages};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(decoder->unended);
    g_array_unref(decoder->open_spans);
    g_free(decoder);
}
