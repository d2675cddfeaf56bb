/* Putting source builds in the local cache, on a background thread. No failure reaches a caller. */
#ifndef KILN_RUNTIME_RESOLVE_STORE_H
#define KILN_RUNTIME_RESOLVE_STORE_H

#include "cache/local/cached.h"
#include "runtime/catalog/catalog.h"

/*
 * Queues a program that missed for `reason` and was then built from source for `device`. It does
 * nothing if the cache is off or the build cannot be keyed. The arguments are copied, and `program`
 * is retained until its binary has been read. With a NULL `program` only the source is stored.
 */
void kiln_store_program(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted, cl_program program, kiln_reason reason);

/* The same for a build that the driver failed. Finishing it then stores the failure, to be served.
 */
void kiln_store_failure(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted);

/*
 * Lets go of a queued program, whose source is still stored. Call it before a program is built
 * again: otherwise the new binary could be stored under the old key. NULL means every program.
 */
void kiln_store_withdraw(cl_program program);

/* Waits for the queue, until half a second after the last addition at most. */
void kiln_store_wait(void);

/* Waits like that, and then leaves the drivers alone. Exit does it too. */
void kiln_store_stop(void);

/* ---- For a resolver's `learn`, which takes those builds in their stead -----------------------*/

struct kiln_miss {
    const struct kiln_device *device;
    const struct kiln_wanted *wanted;
    bool refused; /* an entry that is there may be the one that failed */
    bool failed;
};

/* Adds its target and its library. */
void kiln_store_describe(struct kiln_cached *cached, const struct kiln_miss *miss);

/* Work for the background thread. The first member of the caller's own struct. */
struct kiln_chore {
    void (*run)(struct kiln_chore *self);
    void (*destroy)(struct kiln_chore *self);
    const cl_icd_dispatch *cl;
    cl_program program; /* retained, or NULL if there is nothing to export; guarded by the queue */
    struct kiln_chore *next;
};

/* Takes the chore. Chores run in order; one that cannot be queued is only destroyed. */
void kiln_store_later(struct kiln_chore *chore);

#endif
