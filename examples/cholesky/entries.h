/* A matrix as the list of entries that a file gives, and the checks that make it a symmetric one.
 */
#ifndef CHOLESKY_ENTRIES_H
#define CHOLESKY_ENTRIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct entry {
    uint32_t row, column; /* from 0 */
    double value;
    size_t line; /* of the file, for messages */
};

struct entries {
    const char *path; /* for messages */
    size_t order;
    bool both_triangles; /* if not, an entry stands for its mirror image too */
    struct entry *items;
    size_t count, capacity;
};

bool entries_append(struct entries *entries, struct entry entry);

/* Refuses repeated entries and triangles that differ by more than rounding. Otherwise leaves the
 * lower triangle alone in the list. */
bool entries_fold_to_lower(struct entries *entries);

void entries_free(struct entries *entries);

#endif
