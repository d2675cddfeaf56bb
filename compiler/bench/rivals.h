/* The standard ways to start a library. */
#ifndef KILN_COMPILER_BENCH_RIVALS_H
#define KILN_COMPILER_BENCH_RIVALS_H

#include "compiler/bench/contest.h"
#include "compiler/library/library.h"

enum rival {
    RIVAL_SOURCE,
    RIVAL_PLAIN,
    RIVAL_WARM,
    RIVAL_FLOOR,
    RIVAL_KILN,
    RIVAL_PRELOAD,
    RIVAL_COUNT
};

extern const struct contender rivals[RIVAL_COUNT];

/* Builds a contender's binaries into the bundle `path`. With no finishing they are plain. */
kiln_status rivals_build(const char *path, struct library *library, struct device *device,
                         enum finishing finishing, struct pool *pool, unsigned jobs,
                         kiln_error **error);

#endif
