/* A table of text, for a terminal or a page. The first row is the header. */
#ifndef DAGR_TOOL_TABLE_H
#define DAGR_TOOL_TABLE_H

#include <glib.h>
#include <stdio.h>

struct table {
    size_t columns;
    size_t text_columns; /* the rest hold numbers, and are aligned on the right */
    GPtrArray *cells;    /* row by row */
};

struct table *table_create(size_t columns, size_t text_columns);
void table_free(struct table *table);

/* Takes the string. */
void table_add(struct table *table, char *cell);

void table_print(const struct table *table, FILE *file);
void table_print_html(const struct table *table, FILE *file);

#endif
