/* A timeline's data are script elements that do not run: one for each row of slices, and then one
 * of JSON that names the rows and the styles. page.js draws them. */
#include "page/page.h"

#include "console.h"
#include "read/timeline.h"
#include "read/words.h"
#include "report/document.h"

/* A browser's strings end at about 2^29 characters, and a slice takes 32. */
enum { MOST_SLICES = 15 * 1000 * 1000 };

static const unsigned char style_sheet[] = {
#include "page_css.inc"
    0};
static const unsigned char script[] = {
#include "page_js.inc"
    0};

/* ---- Styles: what slices have in common ---- */

struct styles {
    json_t *list;
    GHashTable *of_tasks, *of_spans; /* by type and outcome, and by kind and name; plus one */
};

static json_t *describe_style(const struct process *process, const struct slice *slice)
{
    g_autofree char *title = printable(slice_title(process, slice));
    json_t *style = json_pack("{ssss}", "name", title, "kind", slice_kind_word(process, slice));
    if (slice->task == NO_TASK)
        return style;
    const struct task *task = TASK(process, slice->task);
    const struct task_type *type = TYPE(process, task->type);
    json_object_update_new(
        style, json_pack("{sssssssIss}", "device", NAME(process, type->device)->text, "queue",
                         NAME(process, type->queue)->text, "tag", NAME(process, type->tag)->path,
                         "bytes", (json_int_t)bytes_of(type), "status", outcome_word(task)));
    return style;
}

static uint32_t style_of(struct styles *styles, const struct process *process,
                         const struct slice *slice)
{
    const struct task *task = slice->task == NO_TASK ? NULL : TASK(process, slice->task);
    GHashTable *known = task ? styles->of_tasks : styles->of_spans;
    gsize key = task ? (gsize)task->type * OUTCOMES + task->outcome
                     : GPOINTER_TO_SIZE(slice_title(process, slice)) * SPAN_KINDS +
                           SPAN(process, slice->span)->kind;
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(known, GSIZE_TO_POINTER(key)));
    if (!found) {
        json_array_append_new(styles->list, describe_style(process, slice));
        found = (guint)json_array_size(styles->list);
        g_hash_table_insert(known, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(found));
    }
    return found - 1;
}

/* ---- Rows: slices of one lane and depth ---- */

/* As page.js reads it. */
struct drawn {
    double start, id;
    float duration;
    uint32_t style; /* doubled, plus one if it is on the critical path */
};

static GArray *row_at(GPtrArray *rows, size_t depth)
{
    while (rows->len <= depth)
        g_ptr_array_add(rows, g_array_new(false, false, sizeof(struct drawn)));
    return rows->pdata[depth];
}

/* In base64, so that no name can end the element. */
static void write_data(const void *bytes, size_t size, FILE *file)
{
    g_autofree char *encoded = g_base64_encode(bytes, size);
    fprintf(file, "<script type=text/plain>%s</script>\n", encoded);
}

static void write_row(const GArray *row, const char *label, json_t *labels, FILE *file)
{
    g_autofree char *safe = printable(label);
    write_data(row->data, row->len * sizeof(struct drawn), file);
    json_array_append_new(labels, json_string(safe));
}

static void write_lane(const struct process *process, const struct lane *lane,
                       struct styles *styles, json_t *labels, FILE *file)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < lane->slices->len; i++) {
        progress_show("Writing", i, lane->slices->len);
        const struct slice *slice = &g_array_index(lane->slices, struct slice, i);
        bool is_task = slice->task != NO_TASK;
        struct drawn drawn = {(double)time_between(process->first_time, slice->start),
                              is_task ? (double)id_of(process, slice->task) : 0,
                              (float)(slice->end - slice->start),
                              2 * style_of(styles, process, slice) +
                                  (is_task && TASK(process, slice->task)->is_critical)};
        g_array_append_val(row_at(rows, slice->depth), drawn);
    }
    for (size_t depth = 0; depth < rows->len; depth++)
        write_row(rows->pdata[depth], depth || !lane->is_first ? "" : lane->track->label, labels,
                  file);
}

static void write_timeline(const struct process *process, FILE *file)
{
    struct styles styles = {json_array(), g_hash_table_new(NULL, NULL),
                            g_hash_table_new(NULL, NULL)};
    json_t *labels = json_array();
    g_autoptr(GPtrArray) lanes = timeline_lay_out(process);
    fputs("<figure class=timeline>\n", file);
    for (size_t i = 0; i < lanes->len; i++)
        write_lane(process, lanes->pdata[i], &styles, labels, file);

    json_t *index = json_pack("{sososfsfsf}", "labels", labels, "styles", styles.list, "begin",
                              (double)(process->begin - process->first_time), "end",
                              (double)(process->end - process->first_time), "last",
                              (double)(process->last_time - process->first_time));
    g_autofree char *json = json_dumps(index, JSON_COMPACT);
    write_data(json, strlen(json), file);
    fputs("</figure>\n", file);
    json_decref(index);
    g_hash_table_unref(styles.of_tasks);
    g_hash_table_unref(styles.of_spans);
}

/* ---- The page ---- */

static void write_block(const struct block *block, const struct recording *recording, FILE *file)
{
    static const char *const elements[][2] = {[BLOCK_TITLE] = {"h1", "h1"},
                                              [BLOCK_HEADING] = {"section><h2", "h2"},
                                              [BLOCK_TEXT] = {"p", "p"},
                                              [BLOCK_FINDING] = {"p class=finding", "p"},
                                              [BLOCK_WARNING] = {"p class=warning", "p"}};
    if (block->kind == BLOCK_TIMELINE) {
        write_timeline(recording->processes->pdata[block->process], file);
    } else if (block->kind == BLOCK_TABLE) {
        table_print_html(block->table, file);
        fputs("</section>\n", file);
    } else {
        g_autofree char *text = g_markup_escape_text(block->text, -1);
        fprintf(file, "<%s>%s</%s>\n", elements[block->kind][0], text, elements[block->kind][1]);
    }
}

static void check_size(const GPtrArray *document, const struct recording *recording)
{
    size_t slices = 0;
    for (size_t i = 0; i < document->len; i++) {
        const struct block *block = document->pdata[i];
        if (block->kind == BLOCK_TIMELINE) {
            const struct process *process = recording->processes->pdata[block->process];
            slices += process->order->len + process->spans->len;
        }
    }
    if (slices > MOST_SLICES)
        die("a page can show %d tasks and waits, and '%s' has %zu", MOST_SLICES, recording->path,
            slices);
}

void page_write(const char *path, const GPtrArray *document, const struct recording *recording)
{
    check_size(document, recording);
    FILE *file = output_open(path);
    fprintf(file,
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta name=viewport content=\"width=device-width\">\n"
            "<title>Dagr report</title>\n<style>\n%s</style>\n<main>\n",
            style_sheet);
    for (size_t i = 0; i < document->len; i++)
        write_block(document->pdata[i], recording, file);
    fprintf(file, "</main>\n<script>\n%s</script>\n</html>\n", script);
    output_close(file, path);
}
