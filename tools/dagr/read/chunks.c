#include "read/chunks.h"

#include "console.h"
#include "read/sort.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* So that no count of anything in it overflows the 32 bits that index it. */
#define LARGEST_TRACE ((off_t)8 << 30)

static size_t read_at(const struct chunks *chunks, void *bytes, size_t size, off_t offset)
{
    ssize_t count = pread(chunks->descriptor, bytes, size, offset);
    if (count < 0)
        die("cannot read '%s': %s", chunks->path, g_strerror(errno));
    return (size_t)count;
}

bool is_trace(const char *path)
{
    char magic[sizeof TRACE_MAGIC] = "";
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is = pread(descriptor, magic, sizeof magic - 1, 0) > 0 && g_str_equal(magic, TRACE_MAGIC);
    close(descriptor);
    return is;
}

/* ---- The header ---- */

static void check_header(const struct chunks *chunks, struct trace_header *header)
{
    size_t size = read_at(chunks, header, sizeof *header, 0);
    if (memcmp(header->magic, TRACE_MAGIC, MIN(size, sizeof header->magic)) != 0)
        die("'%s' is not a Dagr trace", chunks->path);
    if (size && size < sizeof *header)
        die("'%s' is cut off inside its header, and holds nothing", chunks->path);
    if (size && header->version != TRACE_VERSION)
        die("'%s' is a trace of format version %u, and this Dagr reads version %d", chunks->path,
            header->version, TRACE_VERSION);
}

static void warn_of_losses(const struct trace_header *header, GPtrArray *warnings)
{
    g_autofree char *tasks = format_count(header->lost_tasks);
    g_autofree char *others = format_count(header->lost_others);
    g_ptr_array_add(warnings,
                    g_strdup_printf("the trace could not all be written (%s): %s tasks were lost, "
                                    "and %s other records such as the times of tasks",
                                    g_strerror((int)header->error), tasks, others));
}

/* ---- The chunks ---- */

static struct chunk_entry entry_of(const struct chunk_header *header, uint32_t index)
{
    return (struct chunk_entry){header->run,  header->pid,      header->source,
                                header->home, header->sequence, index};
}

static int compare_writers(const struct chunk_entry *a, const struct chunk_entry *b)
{
    return a->run != b->run         ? COMPARE(a->run, b->run)
           : a->pid != b->pid       ? COMPARE(a->pid, b->pid)
           : a->source != b->source ? COMPARE(a->source, b->source)
                                    : COMPARE(a->home, b->home);
}

static int compare_entries(const void *a_entry, const void *b_entry)
{
    const struct chunk_entry *a = a_entry, *b = b_entry;
    int order = compare_writers(a, b);
    return order                        ? order
           : a->sequence != b->sequence ? COMPARE(a->sequence, b->sequence)
                                        : COMPARE(a->index, b->index);
}

static void list_chunks(struct chunks *chunks, off_t file_size)
{
    struct chunk_header header;
    for (off_t offset = TRACE_CHUNK_SIZE; offset < file_size; offset += TRACE_CHUNK_SIZE) {
        uint32_t index = (uint32_t)(offset / TRACE_CHUNK_SIZE);
        progress_show("Opening", (size_t)offset, (size_t)file_size);
        if (read_at(chunks, &header, sizeof header, offset) < sizeof header || !header.extent)
            continue;
        if ((uint32_t)header.extent > TRACE_CHUNK_ROOM || !header.home || header.home > index)
            die("'%s' is corrupt: chunk %u has a header that makes no sense", chunks->path, index);
        struct chunk_entry entry = entry_of(&header, index);
        g_array_append_val(chunks->entries, entry);
    }
    g_array_sort(chunks->entries, compare_entries);
}

/* A process killed while it copied a chunk leaves the original, and part of the copy. Returns
 * whether any chunk is missing from among a writer's. */
static bool drop_copies(GArray *entries)
{
    struct chunk_entry *items = (struct chunk_entry *)entries->data;
    size_t kept = 0;
    bool has_gap = false;
    for (size_t i = 0; i < entries->len; i++) {
        const struct chunk_entry *last =
            kept && !compare_writers(&items[kept - 1], &items[i]) ? &items[kept - 1] : NULL;
        if (last && last->sequence == items[i].sequence && last->index == last->home)
            continue;
        has_gap |= items[i].sequence != (last ? last->sequence + 1 : 0);
        items[kept++] = items[i];
    }
    g_array_set_size(entries, (guint)kept);
    return has_gap;
}

struct chunks *chunks_open(const char *path, GPtrArray *warnings)
{
    struct chunks *chunks = g_new(struct chunks, 1);
    chunks->path = path;
    chunks->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    chunks->entries = g_array_new(false, false, sizeof(struct chunk_entry));
    struct stat status;
    if (chunks->descriptor < 0 || fstat(chunks->descriptor, &status))
        die("cannot read '%s': %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        die("'%s' is not a Dagr trace: it is not a regular file", path);
    struct trace_header header = {0};
    check_header(chunks, &header);
    if (status.st_size > LARGEST_TRACE)
        die("'%s' is larger than the limit of 8 GiB: trace part of the run with dagr_trace_start",
            path);

    list_chunks(chunks, status.st_size);
    bool has_gap = drop_copies(chunks->entries);
    bool is_short =
        header.last_chunk && status.st_size < (header.last_chunk + (off_t)1) * TRACE_CHUNK_SIZE;
    if (header.error)
        warn_of_losses(&header, warnings);
    else if (is_short || has_gap)
        g_ptr_array_add(warnings, g_strdup_printf("'%s' %s, so some tasks may be missing", path,
                                                  is_short ? "is truncated" : "has gaps"));
    return chunks;
}

void chunks_close(struct chunks *chunks)
{
    close(chunks->descriptor);
    g_array_unref(chunks->entries);
    g_free(chunks);
}

const struct chunk *chunks_read(struct chunks *chunks, const struct chunk_entry *entry)
{
    /* A live chunk's extent vouches only for bytes read after it, and before its next reuse. */
    struct chunk *chunk = &chunks->current;
    struct chunk_header after = {0};
    off_t offset = (off_t)entry->index * TRACE_CHUNK_SIZE;
    read_at(chunks, &chunk->header, sizeof after, offset);
    chunk->size =
        read_at(chunks, chunk->records, MIN((uint32_t)chunk->header.extent, TRACE_CHUNK_ROOM),
                offset + (off_t)sizeof after);
    read_at(chunks, &after, sizeof after, offset);
    return after.sequence == entry->sequence && chunk->header.extent ? chunk : NULL;
}
