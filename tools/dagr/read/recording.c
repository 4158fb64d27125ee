#include "read/recording.h"

#include "console.h"
#include "read/chunks.h"
#include "read/decode.h"
#include "read/settle.h"
#include "read/sort.h"

#define NEW_ARRAY(type) g_array_new(false, true, sizeof(type))

/* GLib's own interning takes quadratic memory. */
const char *intern(const char *text)
{
    static GStringChunk *texts;
    texts = texts ? texts : g_string_chunk_new(TRACE_CHUNK_SIZE);
    return g_string_chunk_insert_const(texts, text);
}

const char *intern_and_free(char *text)
{
    const char *interned = intern(text);
    g_free(text);
    return interned;
}

static struct process *create_process(uint32_t pid)
{
    struct process *process = g_new(struct process, 1);
    *process = (struct process){.pid = pid,
                                .program = "",
                                .names = NEW_ARRAY(struct name),
                                .tracks = NEW_ARRAY(struct track),
                                .types = NEW_ARRAY(struct task_type),
                                .tasks = NEW_ARRAY(struct task),
                                .edges = NEW_ARRAY(struct edge),
                                .turns = NEW_ARRAY(struct turn),
                                .spans = NEW_ARRAY(struct span),
                                .page_ids = NEW_ARRAY(uint64_t),
                                .order = NEW_ARRAY(uint32_t)};
    g_array_append_val(process->names, ((struct name){.text = "", .path = ""}));
    g_array_append_val(process->types, ((struct task_type){.kind = TASK_KINDS}));
    return process;
}

static void free_process(void *data)
{
    struct process *process = data;
    GArray *arrays[] = {process->names, process->tracks,   process->types,
                        process->tasks, process->edges,    process->turns,
                        process->spans, process->page_ids, process->order};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(process);
}

/* Reads the chunks from *next on that belong to one process. */
static struct process *read_process(struct chunks *chunks, size_t *next)
{
    const struct chunk_entry *first = chunk_at(chunks, *next);
    struct process *process = create_process(first->pid);
    struct decoder *decoder = decoder_create(process);
    for (; *next < chunks->entries->len; ++*next) {
        const struct chunk_entry *entry = chunk_at(chunks, *next);
        if (entry->pid != first->pid || entry->run != first->run)
            break;
        progress_show("Reading", *next, chunks->entries->len);
        const struct chunk *chunk = chunks_read(chunks, entry);
        const char *fault = chunk ? decode_chunk(decoder, chunk) : NULL;
        if (fault)
            die("'%s' is corrupt: chunk %u %s", chunks->path, entry->index, fault);
    }
    decoder_finish(decoder);
    settle_process(process);
    return process;
}

static int compare_starts(const void *a, const void *b)
{
    const struct process *const *x = a, *const *y = b;
    return COMPARE((*x)->first_time, (*y)->first_time);
}

static void keep_only(struct recording *recording, int process_number)
{
    GPtrArray *processes = recording->processes;
    if (process_number < 1 || (guint)process_number > processes->len)
        die("there is no process %d: '%s' has %u", process_number, recording->path, processes->len);
    struct process *kept = g_ptr_array_steal_index(processes, (guint)process_number - 1);
    g_ptr_array_set_size(processes, 0);
    g_ptr_array_add(processes, kept);
}

struct recording *recording_load(const char *path, int only_process)
{
    struct recording *recording = g_new(struct recording, 1);
    *recording = (struct recording){path, g_ptr_array_new_with_free_func(free_process),
                                    g_ptr_array_new_with_free_func(g_free)};
    struct chunks *chunks = chunks_open(path, recording->warnings);
    for (size_t next = 0; next < chunks->entries->len;) {
        struct process *process = read_process(chunks, &next);
        if (process->order->len || process->spans->len)
            g_ptr_array_add(recording->processes, process);
        else
            free_process(process);
    }
    chunks_close(chunks);

    g_ptr_array_sort(recording->processes, compare_starts);
    for (size_t i = 0; i < recording->processes->len; i++)
        ((struct process *)recording->processes->pdata[i])->number = i + 1;
    for (size_t i = 0; i < recording->warnings->len; i++)
        complain("warning: %s", (char *)recording->warnings->pdata[i]);
    if (only_process)
        keep_only(recording, only_process);
    return recording;
}

void recording_free(struct recording *recording)
{
    g_ptr_array_unref(recording->processes);
    g_ptr_array_unref(recording->warnings);
    g_free(recording);
}
