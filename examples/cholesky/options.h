/* The command line. */
#ifndef CHOLESKY_OPTIONS_H
#define CHOLESKY_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

/* What was not given is zero. */
struct options {
    const char *device;
    const char *path;
    size_t order;
    size_t tile;
    size_t budget; /* in bytes */
    bool help;
};

bool options_parse(int argc, char **argv, struct options *options);
void options_print_help(void);

#endif
