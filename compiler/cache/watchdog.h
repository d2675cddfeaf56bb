/*
 * A thread that holds a background job to its caps, by watching the other processes of its session.
 * Limits on address space would not do: GPU drivers reserve far more than they use.
 */
#ifndef KILN_COMPILER_CACHE_WATCHDOG_H
#define KILN_COMPILER_CACHE_WATCHDOG_H

#include "runtime/core/local/folder.h"

struct caps {
    uint64_t memory;   /* bytes, for all the workers together */
    uint64_t scratch;  /* bytes of drivers' caches and temporary files */
    unsigned step;     /* seconds for one entry; waiting for a processor does not count */
    unsigned lifetime; /* seconds by the clock, after which the job is interrupted */

    /* Its control groups. The workers get half of the memory that all else there leaves free. */
    struct kiln_texts groups;

    bool for_machine; /* its lifetime is over as soon as Kiln is off for the machine */
};

/* It runs until the process ends, and keeps `local`. */
bool watchdog_start(struct caps caps, const struct kiln_local *local);

/* Whether the control groups have enough memory left to try a compiler. */
bool watchdog_allows_start(void);

/* Starts a step, whose files lie in `scratch`. Past a cap, workers are killed until it ends. */
void watchdog_begin(const char *scratch);

/* Returns which cap the step went past, or NULL. */
const char *watchdog_end(void);

#endif
