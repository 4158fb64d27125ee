#include "entries.h"

#include "errors.h"

#include <math.h>
#include <stdlib.h>

/* A product such as B D B^T is symmetric only up to rounding. The triangles may differ by this much
 * of sqrt(a_ii a_jj), which is also the scale of the factorisation's own error in a_ij. */
static const double symmetry_tolerance = 1e-14;

bool entries_append(struct entries *entries, struct entry entry)
{
    if (entries->count == entries->capacity) {
        size_t capacity = 2 * entries->capacity + 1024;
        struct entry *items = reallocarray(entries->items, capacity, sizeof *items);
        if (!items)
            return FAIL("%s:%zu: out of memory", entries->path, entry.line);
        entries->items = items;
        entries->capacity = capacity;
    }
    entries->items[entries->count++] = entry;
    return true;
}

void entries_free(struct entries *entries)
{
    free(entries->items);
    *entries = (struct entries){0};
}

static struct entry in_lower_triangle(struct entry entry)
{
    if (entry.row >= entry.column)
        return entry;
    return (struct entry){entry.column, entry.row, entry.value, entry.line};
}

/* The same for an entry and its mirror image, and ascending down each column in turn. */
static uint64_t position(const struct entry *entry)
{
    struct entry lower = in_lower_triangle(*entry);
    return (uint64_t)lower.column << 32 | lower.row;
}

static int by_position_then_line(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (position(a) != position(b))
        return position(a) < position(b) ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

/* In this function and the next, `same` holds all the entries at one position, in file order. */
static bool check_not_repeated(const struct entries *entries, const struct entry *same,
                               size_t count)
{
    for (const struct entry *later = same + 1; later < same + count; later++) {
        for (const struct entry *earlier = same; earlier < later; earlier++) {
            if (later->row == earlier->row)
                return FAIL("%s:%zu: malformed file: entry (%u, %u) is a duplicate of line %zu",
                            entries->path, later->line, later->row + 1, later->column + 1,
                            earlier->line);
            if (!entries->both_triangles)
                return FAIL("%s:%zu: malformed file: entry (%u, %u) is a duplicate of its mirror "
                            "image on line %zu; a file with both triangles must say 'general'",
                            entries->path, later->line, later->row + 1, later->column + 1,
                            earlier->line);
        }
    }
    return true;
}

static bool check_symmetric(const struct entries *entries, const struct entry *same, size_t count,
                            const double *root_of_diagonal)
{
    const struct entry *last = &same[count - 1];
    if (!entries->both_triangles || last->row == last->column)
        return true;

    double mirror = count == 2 ? same->value : 0;
    double scale = root_of_diagonal[last->row] * root_of_diagonal[last->column];
    if (fabs(last->value - mirror) <= symmetry_tolerance * scale)
        return true;
    return FAIL(
        "%s:%zu: the matrix is not symmetric: entry (%u, %u) is %.15g but (%u, %u) is %.15g",
        entries->path, last->line, last->row + 1, last->column + 1, last->value, last->column + 1,
        last->row + 1, mirror);
}

static bool fold_sorted(struct entries *entries, const double *root_of_diagonal)
{
    size_t kept = 0;
    for (size_t first = 0, count; first < entries->count; first += count) {
        const struct entry *same = &entries->items[first];
        count = 1;
        while (first + count < entries->count && position(&same[count]) == position(same))
            count++;
        if (!check_not_repeated(entries, same, count) ||
            !check_symmetric(entries, same, count, root_of_diagonal))
            return false;
        entries->items[kept++] = in_lower_triangle(*same);
    }
    entries->count = kept;
    entries->both_triangles = false;
    return true;
}

bool entries_fold_to_lower(struct entries *entries)
{
    if (entries->count == 0)
        return true;
    double *root_of_diagonal = calloc(entries->order, sizeof *root_of_diagonal);
    if (!root_of_diagonal)
        return FAIL("%s: out of memory", entries->path);
    for (const struct entry *e = entries->items; e < entries->items + entries->count; e++)
        if (e->row == e->column)
            root_of_diagonal[e->row] = sqrt(fabs(e->value));

    qsort(entries->items, entries->count, sizeof *entries->items, by_position_then_line);
    bool ok = fold_sorted(entries, root_of_diagonal);
    free(root_of_diagonal);
    return ok;
}
