/* Progress on standard error: a bar on a terminal, and plain lines elsewhere. */
#ifndef KILN_COMPILER_PROGRESS_H
#define KILN_COMPILER_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

struct progress {
    size_t done, total;
    bool quiet, terminal;
};

struct progress progress_start(size_t total, bool quiet);

/* Counts one step. `what` describes it. */
void progress_step(struct progress *progress, const char *what);

/* Wipes the bar. Call it before printing anything else, and at the end. */
void progress_clear(const struct progress *progress);

#endif
