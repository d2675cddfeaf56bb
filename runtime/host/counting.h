/*
 * Counting a program's hits and misses, for `kiln status`. All is done inside the call that built,
 * and no failure reaches a caller. Counts go where the local cache is, and only when that may be
 * written.
 */
#ifndef KILN_RUNTIME_HOST_COUNTING_H
#define KILN_RUNTIME_HOST_COUNTING_H

#include "runtime/core/resolve/resolve.h"

/* Off with KILN_STATS=0, which Kiln's own workers have. */
#define KILN_STATS_VARIABLE "KILN_STATS"
bool kiln_counting_is_on(void);

/* One build that has ended. */
struct kiln_counted {
    const kiln_report *report;
    kiln_status status;               /* as for kiln_resolver_log() */
    const struct kiln_wanted *wanted; /* NULL if it was not looked up */
    struct kiln_hits hits;            /* as resolving left them; may be empty for a miss */
};

/* The first of its devices, or one of no known driver. */
const struct kiln_device *kiln_counted_device(const struct kiln_counted *build);

/* In the resolver's local cache, if it has one that this thread may write. */
void kiln_count_in_cache(const struct kiln_resolver *resolver, const struct kiln_counted *build);

/* In a folder that the caller has found to be allowed just now. */
void kiln_count_in_folder(const char *folder, const struct kiln_counted *build);

/* libkiln's `count`, for its table. */
void kiln_count_for_library(const struct kiln_resolver *resolver, const kiln_report *report,
                            kiln_status status, const struct kiln_wanted *wanted,
                            const struct kiln_hits *hits);

#endif
