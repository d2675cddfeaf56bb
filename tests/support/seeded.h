/* Repeatable random choices, for property tests. */
#ifndef KILN_TESTS_SUPPORT_SEEDED_H
#define KILN_TESTS_SUPPORT_SEEDED_H

#include "cache/arena.h"

#include <stdint.h>
#include <stdlib.h>

/* SplitMix64: any state will do as a seed. */
static inline uint64_t seeded_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static inline unsigned seeded_below(uint64_t *state, size_t bound)
{
    return (unsigned)(seeded_next(state) % bound);
}

#define SEEDED_PICK(state, array) ((array)[seeded_below(state, KILN_COUNT(array))])

/* How many cases a property gets: TEST_SCALE=100 makes a longer run. */
static inline unsigned seeded_rounds(unsigned usual)
{
    const char *scale = getenv("TEST_SCALE");
    return scale ? usual * (unsigned)strtoul(scale, NULL, 10) : usual;
}

#endif
