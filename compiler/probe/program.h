/* The tiny program that a probe builds and launches, with the features of a user's program. */
#ifndef KILN_COMPILER_PROBE_PROGRAM_H
#define KILN_COMPILER_PROBE_PROGRAM_H

#include "cache/unit/features.h"

/* Its kernel takes a buffer of PROBE_WORDS, and writes PROBE_MARK in the first. */
#define PROBE_KERNEL "kiln_probe"
#define PROBE_MARK 1802071150
/* What it prints, with KILN_FEATURE_PRINTF. */
#define PROBE_PRINTED "kiln probe: 11 words"

enum {
    PROBE_WORDS = 32
};

enum probe_shape {
    PROBE_DECLARED,
    PROBE_UNDECLARED,
    PROBE_UNSIZED,     /* of one item, so that the driver has only one local size to choose */
    PROBE_NON_UNIFORM, /* a driver may refuse it, if it does so for source too */
    PROBE_SHAPES
};

extern const struct kiln_launch probe_launches[PROBE_SHAPES];

/* The features of a unit that a probe can have together. */
uint32_t probe_features(const struct kiln_unit *unit);

struct kiln_unit probe_unit(uint32_t features, const struct kiln_target *target,
                            struct kiln_arena *arena);

/* Such as "a probe with a link and printf". */
const char *probe_label(uint32_t features, struct kiln_arena *arena);

#endif
