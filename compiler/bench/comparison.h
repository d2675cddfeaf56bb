/* Measuring several ways to start one library on one device, in turns. */
#ifndef KILN_COMPILER_BENCH_COMPARISON_H
#define KILN_COMPILER_BENCH_COMPARISON_H

#include "compiler/bench/sides.h"
#include "compiler/print.h"

struct comparison {
    const char *bundle;
    const struct device *device;
    struct sides sides; /* one is named "kiln" */
    bool quiet;

    /* How often a side runs: one that compiles or starts after boot, and any other. */
    unsigned slow_runs, quick_runs;
    double seconds_each; /* a side whose runs have taken this long runs no more; 0 for no limit */

    struct measurement workload; /* its counts, once the comparison has run */
    const char *file_system;     /* where the driver caches were */
};

/* Each run is a new process with a driver cache of its own. A launch that fails ends it. */
kiln_status comparison_run(struct comparison *comparison, struct pool *pool,
                           struct kiln_arena *arena, kiln_error **error);

bool comparison_results_equal(const struct comparison *comparison);

void comparison_print(const struct comparison *comparison);
json_t *comparison_json(const struct comparison *comparison);

#endif
