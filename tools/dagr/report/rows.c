#include "report/rows.h"

#include "read/sort.h"

void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)MIN(count, INT64_MAX)));
}

void add_count(json_t *object, const char *key, uint64_t count)
{
    set_count(object, key, (uint64_t)json_integer_value(json_object_get(object, key)) + count);
}

void set_ratio(json_t *object, const char *key, double numerator, double denominator)
{
    json_object_set_new(object, key,
                        denominator > 0 ? json_real(numerator / denominator) : json_null());
}

struct rows rows_begin(const char *qualifier_key)
{
    return (struct rows){qualifier_key,
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_ptr_array_new()};
}

uint32_t rows_find(struct rows *rows, const char *name, const char *qualifier)
{
    /* Neither holds this byte, being UTF-8. */
    char *key = g_strconcat(name, "\xff", rows->qualifier_key ? qualifier : "", NULL);
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(rows->index, key));
    if (found) {
        g_free(key);
        return found - 1;
    }
    json_t *row = json_pack("{ss}", "name", name);
    if (rows->qualifier_key)
        json_object_set_new(row, rows->qualifier_key, json_string(qualifier));
    g_ptr_array_add(rows->rows, row);
    g_hash_table_insert(rows->index, key, GUINT_TO_POINTER(rows->rows->len));
    return rows->rows->len - 1;
}

static int compare_rows(const void *a, const void *b, void *key)
{
    double x = number_in(*(json_t *const *)a, key), y = number_in(*(json_t *const *)b, key);
    return COMPARE(y, x);
}

json_t *rows_finish(struct rows *rows, const char *sort_key)
{
    g_ptr_array_sort_with_data(rows->rows, compare_rows, (void *)sort_key);
    json_t *array = json_array();
    for (size_t i = 0; i < rows->rows->len; i++)
        json_array_append_new(array, rows->rows->pdata[i]);
    g_ptr_array_unref(rows->rows);
    g_hash_table_unref(rows->index);
    return array;
}
