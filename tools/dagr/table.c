#include "table.h"

#include "console.h"

enum { WIDEST_PADDING = 60 }; /* so that one long name does not push every row out */

struct table *table_create(size_t columns, size_t text_columns)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){columns, text_columns, g_ptr_array_new_with_free_func(g_free)};
    return table;
}

void table_free(struct table *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void table_add(struct table *table, char *cell)
{
    g_ptr_array_add(table->cells, printable(cell));
    g_free(cell);
}

static int width_on_terminal(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
    }
    return MIN(width, WIDEST_PADDING);
}

void table_print(const struct table *table, FILE *file)
{
    g_autofree int *widths = g_new0(int, table->columns);
    for (size_t i = 0; i < table->cells->len; i++) {
        int *width = &widths[i % table->columns];
        *width = MAX(*width, width_on_terminal(table->cells->pdata[i]));
    }
    for (size_t i = 0; i < table->cells->len; i++) {
        const char *cell = table->cells->pdata[i];
        size_t column = i % table->columns;
        int padding = widths[column] - width_on_terminal(cell);
        if (column < table->text_columns)
            fprintf(file, "  %s%*s", cell, padding, "");
        else
            fprintf(file, "  %*s%s", padding, "", cell);
        if (column + 1 == table->columns)
            fputc('\n', file);
    }
}

void table_print_html(const struct table *table, FILE *file)
{
    fputs("<table>", file);
    for (size_t i = 0; i < table->cells->len; i++) {
        size_t column = i % table->columns;
        g_autofree char *text = g_markup_escape_text(table->cells->pdata[i], -1);
        fprintf(file, "%s<%s%s>%s", column ? "" : "\n<tr>", i < table->columns ? "th" : "td",
                column < table->text_columns ? "" : " class=number", text);
    }
    fputs("</table>\n", file);
}
