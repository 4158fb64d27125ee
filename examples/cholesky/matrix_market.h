/* Reads real square matrices in the Matrix Market exchange format. */
#ifndef CHOLESKY_MATRIX_MARKET_H
#define CHOLESKY_MATRIX_MARKET_H

#include "entries.h"

#include <stdio.h>

enum { MATRIX_MARKET_MAX_WORDS = 5 }; /* the header's; no line has more */

struct matrix_market {
    const char *path;
    size_t order;
    size_t entry_count;
    bool is_array, is_integer, is_general;

    FILE *stream;
    char *text; /* the current line, cut into words */
    size_t text_capacity;
    size_t line;
    char *word[MATRIX_MARKET_MAX_WORDS];
    size_t word_count; /* counts those that did not fit too; 0 at the end of the file */
};

/* Reads no further than the size, so that a matrix too large to factor can be refused at once.
 * Close the file whether or not this succeeds. */
bool matrix_market_open(struct matrix_market *file, const char *path);

/* Reads the rest. Free the entries whether or not this succeeds. */
bool matrix_market_read(struct matrix_market *file, struct entries *entries);

void matrix_market_close(struct matrix_market *file);

#endif
