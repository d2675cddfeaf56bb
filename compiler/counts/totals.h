/* Reading and resetting the counts that a local cache has for this user. */
#ifndef KILN_COMPILER_COUNTS_TOTALS_H
#define KILN_COMPILER_COUNTS_TOTALS_H

#include "runtime/host/counts_file.h"

#include <kiln/error.h>

struct totals {
    struct kiln_counts all;
    struct {
        struct kiln_counts *items; /* the most time saved first, and the one with no name last */
        size_t count;
    } applications;
};

uint64_t counts_hits(const struct kiln_counts *counts);
uint64_t counts_misses(const struct kiln_counts *counts);

/* In nanoseconds. Below zero if the hits took longer than compiling would have. */
int64_t counts_saved(const struct kiln_counts *counts);

/* Of one application, or with NULL of all. What is missing or damaged has no counts. */
kiln_status totals_read(struct totals *out, const char *folder, const char *application,
                        struct kiln_arena *arena, kiln_error **error);

/* Removes one application's counts, or with NULL all. The compile times stay. */
kiln_status totals_reset(const char *folder, const char *application, kiln_error **error);

#endif
