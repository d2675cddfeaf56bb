/* Working through the jobs, one launch at a time so that no timing disturbs another. */
#ifndef KILN_COMPILER_TUNE_RUN_H
#define KILN_COMPILER_TUNE_RUN_H

#include "compiler/tune/jobs.h"
#include "compiler/worker/pool.h"

struct tuning_run {
    struct tuning_jobs jobs;
    struct kiln_tunings tunings;
    const char *path; /* of the tuning file */
    kiln_tuning_level level;
    uint64_t budget; /* in seconds; 0 for none */
    bool quiet;
};

/*
 * Tunes the launches that are left, and saves after each. A launch that fails costs only itself:
 * an error means that the file could not be saved.
 */
kiln_status tuning_run_jobs(struct tuning_run *run, struct pool *pool, struct kiln_arena *arena,
                            kiln_error **error);

#endif
