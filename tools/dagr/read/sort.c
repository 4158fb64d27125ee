#include "read/sort.h"

#include <stdint.h>

struct times {
    const char *first;
    size_t stride;
};

static uint64_t time_at(struct times times, uint32_t index)
{
    return *(const uint64_t *)(times.first + index * times.stride);
}

static size_t end_of_run(const uint32_t *indices, size_t from, size_t count, struct times times)
{
    size_t end = MIN(from + 1, count);
    while (end < count && time_at(times, indices[end - 1]) <= time_at(times, indices[end]))
        end++;
    return end;
}

/* Merges each pair of runs, and returns how many pairs there were. */
static size_t merge_runs(const uint32_t *from, uint32_t *to, size_t count, struct times times)
{
    size_t pairs = 0;
    for (size_t begin = 0; begin < count; pairs++) {
        size_t middle = end_of_run(from, begin, count, times);
        size_t end = end_of_run(from, middle, count, times);
        for (size_t left = begin, right = middle; begin < end; begin++) {
            gboolean takes_left =
                right == end ||
                (left < middle && time_at(times, from[left]) <= time_at(times, from[right]));
            to[begin] = from[takes_left ? left++ : right++];
        }
    }
    return pairs;
}

void sort_indices(GArray *indices, GArray *items, size_t time_offset)
{
    if (!indices->len)
        return;
    struct times times = {items->data + time_offset, g_array_get_element_size(items)};
    g_autofree uint32_t *merged = g_new(uint32_t, indices->len);
    for (size_t runs = 2; runs > 1;) {
        runs = merge_runs((const uint32_t *)indices->data, merged, indices->len, times);
        memcpy(indices->data, merged, indices->len * sizeof *merged);
    }
}
