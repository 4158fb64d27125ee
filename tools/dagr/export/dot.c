/* The task graph, for Graphviz. */
#include "console.h"
#include "export/formats.h"
#include "read/words.h"

enum { LONGEST_LABEL = 200 };

/* In a label, Graphviz obeys backslashes and HTML's entities. */
static void write_escaped(const char *text, FILE *file)
{
    g_autofree char *safe = printable(text);
    size_t characters = 0;
    for (const char *at = safe; *at; at++) {
        if ((*at & 0xc0) != 0x80 && characters++ == LONGEST_LABEL) {
            fputs("...", file);
            return;
        }
        if (*at == '"' || *at == '\\')
            fputc('\\', file);
        fputc(*at, file);
        if (*at == '&')
            fputs("amp;", file);
    }
}

static void write_node_name(const struct process *process, uint32_t task, FILE *file)
{
    fprintf(file, "p%zut%" G_GUINT64_FORMAT, process->number, id_of(process, task));
}

static void write_node(const struct process *process, uint32_t index, FILE *file)
{
    const struct task *task = TASK(process, index);
    const struct task_type *type = TYPE(process, task->type);
    g_autofree char *duration = format_duration((double)duration_of(task));
    fputs("  ", file);
    write_node_name(process, index, file);
    fputs(" [label=\"", file);
    write_escaped(type_title(process, type), file);
    fprintf(file, "\\n#%" G_GUINT64_FORMAT ", %s\"%s%s];\n", id_of(process, index),
            task->end && !task->outcome ? duration : outcome_word(task),
            runs_code(type) ? "" : " style=dashed",
            task->is_critical ? " color=red penwidth=2" : "");
}

static void write_edges(const struct process *process, uint32_t index, GString *cause, FILE *file)
{
    FOR_EACH_EDGE (edge, process, TASK(process, index)) {
        append_cause(g_string_truncate(cause, 0), process, edge);
        fputs("  ", file);
        write_node_name(process, edge->from, file);
        fputs(" -> ", file);
        write_node_name(process, index, file);
        fputs(" [label=\"", file);
        write_escaped(cause->str, file);
        fputs(edge->buffer ? "\"];\n" : "\" style=dashed];\n", file);
    }
}

void write_dot(const struct recording *recording, FILE *file)
{
    g_autoptr(GString) cause = g_string_new(NULL);
    fputs(
        "digraph dagr {\n  node [shape=box fontname=sans];\n  edge [fontname=sans fontsize=10];\n",
        file);
    for (size_t p = 0; p < recording->processes->len; p++) {
        const struct process *process = recording->processes->pdata[p];
        for (size_t i = 0; i < process->order->len; i++) {
            progress_show("Writing", i, process->order->len);
            write_node(process, INDEX_AT(process->order, i), file);
            write_edges(process, INDEX_AT(process->order, i), cause, file);
        }
    }
    fputs("}\n", file);
}
