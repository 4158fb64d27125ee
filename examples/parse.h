/* Whole numbers, as command lines and Matrix Market files spell them. */
#ifndef EXAMPLES_PARSE_H
#define EXAMPLES_PARSE_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A number too large to hold becomes the largest there is, for the caller's limit to refuse. */
static inline bool parse_count(const char *text, size_t *count)
{
    char *end;
    *count = strtoul(text, &end, 10);
    return end != text && *end == '\0' && !strchr(text, '-');
}

#endif
