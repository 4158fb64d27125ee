/* A row for each task, and then for each span. */
#include "console.h"
#include "export/formats.h"
#include "read/words.h"

struct row {
    uint64_t id;
    const char *kind, *name, *device, *queue, *tag, *track;
    uint64_t submit, start, end, bytes;
    const char *status;
    bool is_critical;
    const char *follows;
};

/* An apostrophe keeps a spreadsheet from taking the text for a formula. */
static void write_text(const char *text, FILE *file)
{
    text = text ? text : "";
    bool quoted = strpbrk(text, ",\"\r\n"), disarmed = *text && strchr("=+-@\t\r", *text);
    fputs(quoted ? ",\"" : ",", file);
    fputs(disarmed ? "'" : "", file);
    for (; *text; text++) {
        if (*text == '"')
            fputc_unlocked('"', file);
        fputc_unlocked(*text, file);
    }
    fputs(quoted ? "\"" : "", file);
}

static void write_number(uint64_t number, bool is_known, FILE *file)
{
    if (is_known)
        fprintf(file, ",%" G_GUINT64_FORMAT, number);
    else
        fputc(',', file);
}

static void write_row(const struct process *process, const struct row *row, FILE *file)
{
    fprintf(file, "%zu,%u", process->number, process->pid);
    write_number(row->id, row->id, file);
    const char *const texts[] = {row->kind,  row->name, row->device,
                                 row->queue, row->tag,  row->track};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        write_text(texts[i], file);
    write_number(row->submit, row->submit, file);
    write_number(row->start, row->end, file);
    write_number(row->end, row->end, file);
    write_number(row->end - row->start, row->end, file);
    write_number(row->bytes, row->bytes, file);
    write_text(row->status, file);
    write_number(row->is_critical, row->status, file);
    write_text(row->follows, file);
    fputc('\n', file);
}

static void write_task(const struct process *process, uint32_t index, GString *follows, FILE *file)
{
    const struct task *task = TASK(process, index);
    const struct task_type *type = TYPE(process, task->type);
    g_string_truncate(follows, 0);
    FOR_EACH_EDGE (edge, process, task) {
        g_string_append_printf(follows, "%s%" G_GUINT64_FORMAT " ", follows->len ? "; " : "",
                               id_of(process, edge->from));
        append_cause(follows, process, edge);
    }
    struct row row = {.id = id_of(process, index),
                      .kind = kind_word(type),
                      .name = NAME(process, type->name)->text,
                      .device = NAME(process, type->device)->text,
                      .queue = NAME(process, type->queue)->text,
                      .tag = NAME(process, type->tag)->path,
                      .track = task->place > RAN_NOWHERE && task->place != RAN_IN_SHARES
                                   ? TRACK(process, task->track)->label
                                   : NULL,
                      .submit = task->submit,
                      .start = task->start,
                      .end = task->end,
                      .bytes = bytes_of(type),
                      .status = outcome_word(task),
                      .is_critical = task->is_critical,
                      .follows = follows->str};
    write_row(process, &row, file);
}

static void write_span(const struct process *process, const struct span *span, FILE *file)
{
    struct row row = {.id = is_of_task(span) ? id_of(process, span->subject) : 0,
                      .kind = span_kind_word(span),
                      .name = span_title(process, span),
                      .track = TRACK(process, span->track)->label,
                      .start = span->start,
                      .end = span->end};
    if (span->kind == SPAN_TAG || span->kind == SPAN_ITT_TASK)
        row.tag = NAME(process, NAME(process, span->subject)->parent)->path;
    write_row(process, &row, file);
}

void write_csv(const struct recording *recording, FILE *file)
{
    g_autoptr(GString) follows = g_string_new(NULL);
    fputs(
        "process,pid,id,kind,name,device,queue,tag,track,submit_ns,start_ns,end_ns,duration_ns,bytes,"
        "status,critical,follows\n",
        file);
    for (size_t p = 0; p < recording->processes->len; p++) {
        const struct process *process = recording->processes->pdata[p];
        for (size_t i = 0; i < process->order->len; i++) {
            progress_show("Writing", i, process->order->len);
            write_task(process, INDEX_AT(process->order, i), follows, file);
        }
        for (size_t i = 0; i < process->spans->len; i++)
            write_span(process, SPAN(process, i), file);
    }
}
