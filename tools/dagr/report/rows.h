/* Building and reading the report's JSON, whose tables are arrays of objects. */
#ifndef DAGR_TOOL_ROWS_H
#define DAGR_TOOL_ROWS_H

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

/* 0, "" or an empty array stands for what is missing. */
static inline double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

#define FOR_EACH_ROW(row, object, key)                                                             \
    for (size_t i_ = 0; ((row) = json_array_get(json_object_get(object, key), i_)); i_++)

void set_count(json_t *object, const char *key, uint64_t count);
void add_count(json_t *object, const char *key, uint64_t count);
void set_ratio(json_t *object, const char *key, double numerator, double denominator);

/* Rows being gathered, one for each name and, if they have one, device or domain. */
struct rows {
    const char *qualifier_key; /* such as "device", or NULL */
    GHashTable *index;
    GPtrArray *rows;
};

struct rows rows_begin(const char *qualifier_key);

/* The position of the row, which is added if it is new. */
uint32_t rows_find(struct rows *rows, const char *name, const char *qualifier);

static inline json_t *rows_get(struct rows *rows, const char *name, const char *qualifier)
{
    uint32_t position = rows_find(rows, name, qualifier);
    return rows->rows->pdata[position];
}

/* Returns them as an array, the largest under the key first. */
json_t *rows_finish(struct rows *rows, const char *sort_key);

#endif
