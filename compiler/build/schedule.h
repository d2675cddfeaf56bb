/* Taking jobs through the workers: each is compiled by one, waits for its probe, and is checked by
 * another. */
#ifndef KILN_COMPILER_BUILD_SCHEDULE_H
#define KILN_COMPILER_BUILD_SCHEDULE_H

#include "compiler/build/results.h"

/* Returns early if the results fails, or the command is interrupted; then only free the pool. */
void schedule_run(struct build_results *results, struct jobs jobs, const struct kiln_map *tunings,
                  struct pool *pool, const struct build_settings *settings);

/* The jobs of one library. */
struct batch {
    struct build_results results;
    struct jobs jobs;
};

/* Takes each job through one REQUEST_DIAGNOSE and nothing else. It too may be interrupted. */
void schedule_diagnose(struct batch *batches, size_t count, struct pool *pool,
                       const struct build_settings *settings);

#endif
