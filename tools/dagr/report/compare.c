#include "report/compare.h"

#include "console.h"
#include "report/rows.h"

static const char *const sides[] = {"before", "after"};

static json_t *longest_process(const json_t *report)
{
    json_t *process, *longest = NULL;
    FOR_EACH_ROW (process, report, "processes")
        if (!longest || number_in(process, "wall_ns") > number_in(longest, "wall_ns"))
            longest = process;
    if (!longest)
        die("'%s' holds nothing to compare", text_in(report, "file"));
    json_object_set(longest, "file", json_object_get(report, "file"));
    json_object_set(longest, "warnings", json_object_get(report, "warnings"));
    return longest;
}

static void set_sided(json_t *row, size_t side, const char *key, double value)
{
    g_autofree char *sided = g_strconcat(sides[side], "_", key, NULL);
    set_count(row, sided, (uint64_t)value);
}

static void set_change(json_t *row)
{
    double before = number_in(row, "before_ns"), after = number_in(row, "after_ns");
    set_count(row, "difference_ns", (uint64_t)ABS(after - before));
    set_ratio(row, "ratio", after, before);
}

static json_t *compare_tables(json_t *const processes[2], const char *table, const char *qualifier)
{
    struct rows rows = rows_begin(qualifier);
    for (size_t side = 0; side < 2; side++) {
        const json_t *own;
        FOR_EACH_ROW (own, processes[side], table) {
            json_t *row = rows_get(&rows, text_in(own, "name"), text_in(own, qualifier));
            set_sided(row, side, "count", number_in(own, "count"));
            set_sided(row, side, "ns", number_in(own, "total_ns"));
            set_sided(row, side, "median_ns", number_in(own, "median_ns"));
        }
    }
    for (size_t i = 0; i < rows.rows->len; i++)
        set_change(rows.rows->pdata[i]);
    return rows_finish(&rows, "difference_ns");
}

static double sum_of(const json_t *process, const char *table, const char *key)
{
    const json_t *row;
    double sum = 0;
    FOR_EACH_ROW (row, process, table)
        sum += number_in(row, key);
    return sum;
}

static json_t *compare_totals(json_t *const processes[2])
{
    static const char *const names[] = {"run", "critical path", "tasks", "transfers"};
    json_t *rows = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        json_t *row = json_pack("{ss}", "name", names[i]);
        for (size_t side = 0; side < 2; side++) {
            const json_t *process = processes[side];
            const double totals[] = {
                number_in(process, "wall_ns"),
                number_in(json_object_get(process, "critical_path"), "length_ns"),
                sum_of(process, "kernels", "total_ns"), sum_of(process, "buffers", "total_ns")};
            set_sided(row, side, "ns", totals[i]);
        }
        set_change(row);
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *compare_reports(json_t *before, json_t *after)
{
    json_t *const processes[] = {longest_process(before), longest_process(after)};
    json_t *comparison = json_object();
    set_ratio(comparison, "speedup", number_in(processes[0], "wall_ns"),
              number_in(processes[1], "wall_ns"));
    json_object_set_new(comparison, "totals", compare_totals(processes));
    json_object_set_new(comparison, "kernels", compare_tables(processes, "kernels", "device"));
    json_object_set_new(comparison, "tags", compare_tables(processes, "tags", NULL));
    json_object_set_new(comparison, "itt_tasks", compare_tables(processes, "itt_tasks", "domain"));
    for (size_t side = 0; side < 2; side++)
        json_object_set(comparison, sides[side], processes[side]);
    json_decref(before);
    json_decref(after);
    return comparison;
}
