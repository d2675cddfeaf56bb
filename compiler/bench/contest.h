/* Measuring several ways to start one library on one device, in turns. */
#ifndef KILN_COMPILER_BENCH_CONTEST_H
#define KILN_COMPILER_BENCH_CONTEST_H

#include "compiler/bench/statistics.h"
#include "compiler/print.h"
#include "compiler/worker/pool.h"

struct contender {
    const char *name;
    const char *description;
    enum method method;
    bool warm;            /* it starts with the driver cache of an earlier source run */
    bool slow;            /* it compiles, so it runs once a round; the others run several times */
    const char *binaries; /* the bundle for METHOD_BINARIES */

    /* The results, in seconds */
    size_t runs;
    struct spread startup, steady, context;
    struct kiln_texts differing; /* launches whose results are not the first contender's */
};

struct contest {
    const char *bundle;
    const struct device *device;
    unsigned rounds;
    bool quiet;
    struct {
        struct contender *items;
        size_t count;
    } contenders; /* one is named "kiln" */

    struct measurement workload; /* its counts, once the contest has run */
    const char *file_system;     /* where the driver caches were */
};

/* Each run is a new process with a driver cache of its own. */
kiln_status contest_run(struct contest *contest, struct pool *pool, struct kiln_arena *arena,
                        kiln_error **error);

void contest_print(const struct contest *contest);
json_t *contest_json(const struct contest *contest);

#endif
