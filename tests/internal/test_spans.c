/* The set of address ranges, against a search of them all. */
#include "base/spans.h"
#include "unit.h"

#include <stdbool.h>

enum { SPANS = 200, ADDRESSES = 4000, LONGEST = 60, STEPS = 20000 };

static bool overlaps(const struct span *span, uintptr_t begin, uintptr_t end)
{
    return span->begin < end && begin < span->end;
}

static void an_overlap_is_found_exactly_when_there_is_one(void **state)
{
    (void)state;
    static struct span spans[SPANS];
    bool present[SPANS] = {0};
    struct span *set = NULL;
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        uintptr_t begin = random_below(&seed, ADDRESSES);
        uintptr_t end = begin + 1 + random_below(&seed, LONGEST);
        bool expected = false;
        for (size_t i = 0; i < SPANS; i++)
            expected |= present[i] && overlaps(&spans[i], begin, end);
        const struct span *found = spans_find(set, begin, end);
        assert_int_equal(found != NULL, expected);
        assert_true(!found || (present[found - spans] && overlaps(found, begin, end)));

        size_t changed = random_below(&seed, SPANS);
        if (present[changed]) {
            spans_remove(&set, &spans[changed]);
        } else {
            spans[changed] = (struct span){.begin = begin, .end = end};
            spans_insert(&set, &spans[changed]);
        }
        present[changed] = !present[changed];
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overlap_is_found_exactly_when_there_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
