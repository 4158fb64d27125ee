/* Random choices that a seed repeats. */
#ifndef TESTS_DICE_H
#define TESTS_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct dice {
    uint64_t state;
} dice;

static inline dice seeded_dice(uint64_t seed)
{
    return (dice){seed * 0x9e3779b97f4a7c15U};
}

/* A number below the bound, from the high bits of a linear congruential sequence. */
static inline size_t below(dice *self, size_t bound)
{
    self->state = self->state * 6364136223846793005U + 1442695040888963407U;
    return bound > 1 ? (size_t)(self->state >> 33) % bound : 0;
}

static inline bool chance(dice *self, unsigned percent)
{
    return below(self, 100) < percent;
}

#endif
