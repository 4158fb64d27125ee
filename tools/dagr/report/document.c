#include "report/document.h"

#include "console.h"
#include "report/rows.h"

enum { LINE_WIDTH = 100, MOST_COLUMNS = 10 };

static const size_t most_rows[] = {[DETAIL_BRIEF] = 6, [DETAIL_FULL] = 20, [DETAIL_PAGE] = 200};
static const size_t most_processes[] = {[DETAIL_BRIEF] = 2, [DETAIL_FULL] = 8, [DETAIL_PAGE] = 32};

/* ---- The tables ---- */

enum style { TEXT, COUNT, DURATION, BYTES, RATE, PERCENT, RATIO };

struct layout {
    const char *heading, *key;
    struct column {
        const char *header, *key;
        enum style style;
    } columns[MOST_COLUMNS]; /* text first */
};

#define COUNT_AND_TOTAL                                                                            \
    {"Count", "count", COUNT},                                                                     \
    {                                                                                              \
        "Total", "total_ns", DURATION                                                              \
    }
#define DURATIONS                                                                                  \
    COUNT_AND_TOTAL, {"Median", "median_ns", DURATION},                                            \
    {                                                                                              \
        "p99", "p99_ns", DURATION                                                                  \
    }
#define CHANGE                                                                                     \
    {"Before", "before_ns", DURATION}, {"After", "after_ns", DURATION},                            \
    {                                                                                              \
        "Ratio", "ratio", RATIO                                                                    \
    }
#define CHANGES                                                                                    \
    CHANGE, {"Count before", "before_count", COUNT}, {"after", "after_count", COUNT},              \
        {"Median before", "before_median_ns", DURATION},                                           \
    {                                                                                              \
        "after", "after_median_ns", DURATION                                                       \
    }

static const struct layout brief_tables[] = {
    {"Kernels", "kernels", {{"Kernel", "name", TEXT}, {"Device", "device", TEXT}, DURATIONS}},
    {"Tags", "tags", {{"Tag", "name", TEXT}, DURATIONS, {"On the path", "critical_ns", DURATION}}},
    {"Other libraries' ITT tasks",
     "itt_tasks",
     {{"Task", "name", TEXT}, {"Domain", "domain", TEXT}, DURATIONS}},
    {"Devices",
     "devices",
     {{"Device", "name", TEXT},
      {"Threads", "threads", COUNT},
      {"Busy", "busy_ns", DURATION},
      {"Idle", "idle_ns", DURATION},
      {"Used", "utilisation", PERCENT},
      {"In", "bytes_in", BYTES},
      {"at", "in_bytes_per_second", RATE},
      {"Out", "bytes_out", BYTES},
      {"at", "out_bytes_per_second", RATE}}},
};

static const struct layout further_tables[] = {
    {"Buffers that moved",
     "buffers",
     {{"Buffer", "name", TEXT},
      {"Size", "bytes", BYTES},
      {"Uploads", "uploads", COUNT},
      {"Downloads", "downloads", COUNT},
      {"Peer copies", "peer_copies", COUNT},
      {"Moved", "bytes_moved", BYTES},
      {"Total", "total_ns", DURATION}}},
    {"Waits", "waits", {{"Wait", "name", TEXT}, DURATIONS}},
};

static const struct layout path_tables[] = {
    {"On the critical path",
     "steps",
     {{"Task", "name", TEXT}, {"Device", "device", TEXT}, COUNT_AND_TOTAL}},
    {"Why each of its tasks follows the one before",
     "links",
     {{"Cause", "cause", TEXT}, {"Name", "name", TEXT}, COUNT_AND_TOTAL}},
};

static const struct layout comparison_tables[] = {
    {"In all", "totals", {{"Time in", "name", TEXT}, CHANGE}},
    {"Kernels", "kernels", {{"Kernel", "name", TEXT}, {"Device", "device", TEXT}, CHANGES}},
    {"Tags", "tags", {{"Tag", "name", TEXT}, CHANGES}},
    {"Other libraries' ITT tasks",
     "itt_tasks",
     {{"Task", "name", TEXT}, {"Domain", "domain", TEXT}, CHANGES}},
};

static bool is_blank(const json_t *row, const struct column *column)
{
    if (column->style == TEXT)
        return !*text_in(row, column->key);
    return !json_is_number(json_object_get(row, column->key)) ||
           (column->style == BYTES && number_in(row, column->key) == 0);
}

static char *format_cell(const json_t *row, const struct column *column)
{
    double number = number_in(row, column->key);
    if (is_blank(row, column))
        return g_strdup("-");
    switch (column->style) {
    case TEXT:
        return g_strdup(text_in(row, column->key));
    case COUNT:
        return format_count((guint64)number);
    case DURATION:
        return format_duration(number);
    case BYTES:
        return g_format_size((guint64)number);
    case RATE:
        return g_strdup_printf("%.3g GB/s", number / 1e9);
    case PERCENT:
        return g_strdup_printf("%.0f%%", 100 * number);
    default:
        return g_strdup_printf("%.2f", number);
    }
}

/* ---- Blocks ---- */

static void free_block(void *data)
{
    struct block *block = data;
    g_free(block->text);
    if (block->table)
        table_free(block->table);
    g_free(block);
}

static struct block *add_block(GPtrArray *document, enum block_kind kind)
{
    struct block *block = g_new0(struct block, 1);
    block->kind = kind;
    g_ptr_array_add(document, block);
    return block;
}

static void add_text(GPtrArray *document, enum block_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

static void add_text(GPtrArray *document, enum block_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_block(document, kind)->text = printable(text);
}

static struct table *tabulate(const json_t *rows, size_t count, const struct column *all)
{
    const struct column *kept[MOST_COLUMNS];
    size_t columns = 0, texts = 0;
    for (const struct column *column = all; column < all + MOST_COLUMNS && column->header;
         column++) {
        size_t blanks = 0;
        while (blanks < count && is_blank(json_array_get(rows, blanks), column))
            blanks++;
        if (blanks < count) {
            kept[columns++] = column;
            texts += column->style == TEXT;
        }
    }
    struct table *table = table_create(columns, texts);
    for (size_t c = 0; c < columns; c++)
        table_add(table, g_strdup(kept[c]->header));
    for (size_t r = 0; r < count; r++)
        for (size_t c = 0; c < columns; c++)
            table_add(table, format_cell(json_array_get(rows, r), kept[c]));
    return table;
}

/* Leaves out a table with no rows, and a column with nothing in it. */
static void add_table(GPtrArray *document, const json_t *object, const struct layout *layout,
                      enum detail detail)
{
    const json_t *rows = json_object_get(object, layout->key);
    size_t count = json_array_size(rows), shown = MIN(count, most_rows[detail]);
    if (!count)
        return;
    if (shown < count)
        add_text(document, BLOCK_HEADING, "%s (the top %zu of %zu)", layout->heading, shown, count);
    else
        add_text(document, BLOCK_HEADING, "%s", layout->heading);
    add_block(document, BLOCK_TABLE)->table = tabulate(rows, shown, layout->columns);
}

static void add_warnings(GPtrArray *document, const json_t *object)
{
    const json_t *warning;
    FOR_EACH_ROW (warning, object, "warnings")
        add_text(document, BLOCK_WARNING, "Warning: %s.", json_string_value(warning));
}

static void add_mishaps(GPtrArray *document, const json_t *process, const char *prefix)
{
    double failed = number_in(process, "failed"), skipped = number_in(process, "skipped");
    double unfinished = number_in(process, "unfinished");
    if (failed > 0)
        add_text(document, BLOCK_FINDING, "%sTasks that failed: %.0f. The first was '%s'.", prefix,
                 failed, text_in(process, "first_failed"));
    if (skipped > 0)
        add_text(document, BLOCK_FINDING, "%sTasks that were skipped or cancelled: %.0f.", prefix,
                 skipped);
    if (unfinished > 0)
        add_text(
            document, BLOCK_FINDING,
            "%sTasks that had not finished when the trace ended, and whose time is left out: %.0f. The first was '%s'.",
            prefix, unfinished, text_in(process, "first_unfinished"));
}

static void add_findings(GPtrArray *document, const json_t *process, const char *prefix)
{
    const json_t *finding, *findings = json_object_get(process, "findings");
    add_mishaps(document, process, prefix);
    FOR_EACH_ROW (finding, process, "findings")
        add_text(document, BLOCK_FINDING, "%s%s", prefix, text_in(finding, "text"));
    if (json_is_null(findings))
        add_text(document, BLOCK_TEXT,
                 "%sPart of the trace is missing, so it is not searched for bottlenecks.", prefix);
    else if (!json_array_size(findings))
        add_text(document, BLOCK_TEXT, "%sNo bottleneck stands out.", prefix);
}

/* ---- A report ---- */

static void add_verdict(GPtrArray *document, const json_t *process)
{
    const json_t *path = json_object_get(process, "critical_path");
    const json_t *speedup = json_object_get(process, "speedup");
    double length = number_in(path, "length_ns"), tasks = number_in(path, "tasks");
    add_findings(document, process, "");
    if (length == 0 || json_is_null(speedup))
        return;
    g_autofree char *duration = format_duration(length), *count = format_count((guint64)tasks);
    add_text(
        document, BLOCK_TEXT,
        "The critical path takes %s, %.0f%% of the run: %.0f%% in %s task%s, %.0f%% in transfers "
        "and %.0f%% on the submitting thread. Twice the cores could make the run up to %.2f times "
        "as fast, and any number of them %.2f times.",
        duration, 100 * length / number_in(process, "wall_ns"),
        100 * number_in(path, "tasks_ns") / length, count, tasks == 1 ? "" : "s",
        100 * number_in(path, "transfers_ns") / length,
        100 * (number_in(path, "program_ns") + number_in(path, "mappings_ns")) / length,
        number_in(speedup, "twice_the_cores"), number_in(speedup, "unlimited_cores"));
}

static void add_process(GPtrArray *document, const json_t *processes, size_t index,
                        enum detail detail)
{
    const json_t *process = json_array_get(processes, index);
    double tasks = number_in(process, "tasks");
    g_autofree char *wall = format_duration(number_in(process, "wall_ns"));
    g_autofree char *count = format_count((guint64)tasks);
    g_autofree char *which =
        json_array_size(processes) > 1 ? g_strdup_printf("Process %zu, ", index + 1) : g_strdup("");
    add_text(document, BLOCK_TITLE, "%s%s (pid %.0f): %s Dagr task%s in %s", which,
             text_in(process, "program"), number_in(process, "pid"), count, tasks == 1 ? "" : "s",
             wall);
    if (tasks > 0)
        add_verdict(document, process);
    add_block(document, BLOCK_TIMELINE)->process = index;
    for (size_t i = 0; i < G_N_ELEMENTS(brief_tables); i++)
        add_table(document, process, &brief_tables[i], detail);
    if (detail == DETAIL_BRIEF)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(further_tables); i++)
        add_table(document, process, &further_tables[i], detail);
    for (size_t i = 0; i < G_N_ELEMENTS(path_tables); i++)
        add_table(document, json_object_get(process, "critical_path"), &path_tables[i], detail);
}

GPtrArray *document_from_report(const json_t *report, enum detail detail)
{
    GPtrArray *document = g_ptr_array_new_with_free_func(free_block);
    const json_t *processes = json_object_get(report, "processes");
    size_t count = json_array_size(processes), shown = MIN(count, most_processes[detail]);
    add_warnings(document, report);
    if (!count)
        add_text(document, BLOCK_TEXT, "'%s' holds no tasks, from Dagr or from ITT.",
                 text_in(report, "file"));
    if (shown < count)
        add_text(document, BLOCK_TEXT,
                 "These are the last %zu of %zu processes; --process chooses another.", shown,
                 count);
    for (size_t i = count - shown; i < count; i++)
        add_process(document, processes, i, detail);
    return document;
}

GPtrArray *document_from_comparison(const json_t *comparison, enum detail detail)
{
    GPtrArray *document = g_ptr_array_new_with_free_func(free_block);
    const json_t *before = json_object_get(comparison, "before"),
                 *after = json_object_get(comparison, "after");
    double speedup = number_in(comparison, "speedup");
    add_text(document, BLOCK_TITLE, "%s is %.2f times as %s as %s", text_in(after, "file"),
             speedup > 0 && speedup < 1 ? 1 / speedup : speedup, speedup < 1 ? "slow" : "fast",
             text_in(before, "file"));
    add_warnings(document, before);
    add_warnings(document, after);
    add_findings(document, before, "Before: ");
    add_findings(document, after, "After: ");
    for (size_t i = 0; i < G_N_ELEMENTS(comparison_tables); i++)
        add_table(document, comparison, &comparison_tables[i], detail);
    return document;
}

/* ---- On a terminal ---- */

static void print_wrapped(const char *text, const char *lead, FILE *file)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    long indent = (long)strlen(lead), column = indent;
    fputs(lead, file);
    for (char **word = words; *word; word++) {
        long width = g_utf8_strlen(*word, -1);
        bool breaks = word != words && column + 1 + width > LINE_WIDTH;
        if (breaks)
            fprintf(file, "\n%*s", (int)indent, "");
        fprintf(file, "%s%s", word == words || breaks ? "" : " ", *word);
        column = (breaks ? indent : column + (word != words)) + width;
    }
    fputc('\n', file);
}

void document_print(const GPtrArray *document, FILE *file)
{
    bool is_first = true;
    for (size_t i = 0; i < document->len; i++) {
        const struct block *block = document->pdata[i];
        if (block->kind == BLOCK_TABLE) {
            table_print(block->table, file);
        } else if (block->kind <= BLOCK_FINDING) {
            fputs(is_first ? "" : "\n", file);
            print_wrapped(block->text, block->kind == BLOCK_FINDING ? "* " : "", file);
            is_first = false;
        }
    }
}
