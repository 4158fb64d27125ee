/* A report for people: headings, sentences and tables, ready for a terminal or a page. */
#ifndef DAGR_TOOL_DOCUMENT_H
#define DAGR_TOOL_DOCUMENT_H

#include "table.h"

#include <jansson.h>

enum detail { DETAIL_BRIEF, DETAIL_FULL, DETAIL_PAGE };

enum block_kind {
    BLOCK_TITLE,
    BLOCK_HEADING,
    BLOCK_TEXT,
    BLOCK_FINDING,
    BLOCK_WARNING, /* which a terminal has been shown already */
    BLOCK_TABLE,
    BLOCK_TIMELINE, /* only a page has one */
};

struct block {
    enum block_kind kind;
    char *text; /* printable */
    struct table *table;
    size_t process; /* a timeline's place among the recording's */
};

/* Each returns an array of blocks. */
GPtrArray *document_from_report(const json_t *report, enum detail detail);
GPtrArray *document_from_comparison(const json_t *comparison, enum detail detail);

void document_print(const GPtrArray *document, FILE *file);

#endif
