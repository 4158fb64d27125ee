/* cmocka, after the headers that it needs, and a seeded generator. */
#ifndef TESTS_INTERNAL_UNIT_H
#define TESTS_INTERNAL_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

static inline uint64_t random_below(unsigned *seed, uint64_t limit)
{
    return (uint64_t)rand_r(seed) % limit;
}

#endif
