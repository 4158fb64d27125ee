#include "options.h"

#include "errors.h"
#include "parse.h"
#include "tiled_matrix.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>

void options_print_help(void)
{
    printf("Usage: cholesky [--device D] [--size N] [--tile T] [--budget B] [FILE.mtx]\n"
           "Factors a symmetric positive definite matrix as A = L L^T, tile by tile.\n"
           "\n"
           "  FILE.mtx        a real Matrix Market file; without one, the Lehmer matrix is used\n"
           "  -d, --device D  cpu, cuda, cuda:N, or a list to take the first of, as in cuda,cpu;\n"
           "                  or several at once, as in cuda+cpu or all;\n"
           "                  the default is DAGR_DEVICE, or else the best device there is\n"
           "  -n, --size N    the order of the Lehmer matrix, up to %d\n"
           "  -t, --tile T    the order of a tile, with up to %d tiles along a side\n"
           "  -b, --budget B  the most bytes to keep on a GPU, with an optional K, M or G\n"
           "  -h, --help      show this help\n"
           "\n"
           "The default size and tile suit the device. `seconds` and `gflops` time the\n"
           "factorisation alone: the data is on the device as far as it fits, and a GPU's\n"
           "libraries are warm.\n",
           MAX_ORDER, MAX_TILES_PER_SIDE);
}

static bool parse_order(const char *option, const char *text, size_t *order)
{
    if (parse_count(text, order) && *order >= 1 && *order <= MAX_ORDER)
        return true;
    return FAIL("%s takes a whole number from 1 to %d, not '%s'", option, MAX_ORDER, text);
}

static bool parse_budget(const char *text, size_t *bytes)
{
    static const char units[] = "KMG";
    char *end;
    const size_t count = strtoul(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    const size_t scale = unit ? (size_t)1 << 10 * (unit - units + 1) : 1;
    *bytes = count * scale;
    if (isdigit((unsigned char)*text) && !end[unit != NULL] && count > 0 &&
        count < SIZE_MAX / scale)
        return true;
    return FAIL("--budget takes a number of bytes such as 1000000, 512M or 4G, not '%s'", text);
}

static bool parse_option(int letter, struct options *options)
{
    switch (letter) {
    case 'd':
        options->device = optarg;
        return true;
    case 'n':
        return parse_order("--size", optarg, &options->order);
    case 't':
        return parse_order("--tile", optarg, &options->tile);
    case 'b':
        return parse_budget(optarg, &options->budget);
    case 'h':
        options->help = true;
        return true;
    default: /* getopt has named the fault */
        return FAIL("--help lists the options");
    }
}

bool options_parse(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'}, {"size", required_argument, NULL, 'n'},
        {"tile", required_argument, NULL, 't'},   {"budget", required_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    *options = (struct options){0};
    for (int letter; (letter = getopt_long(argc, argv, "d:n:t:b:h", known, NULL)) != -1;)
        if (!parse_option(letter, options))
            return false;

    if (argc - optind > 1)
        return FAIL("one file at a time: '%s' follows '%s'", argv[optind + 1], argv[optind]);
    options->path = argv[optind];
    if (options->path && options->order)
        return FAIL("--size is for the generated matrix: '%s' has its own order", options->path);
    return true;
}
