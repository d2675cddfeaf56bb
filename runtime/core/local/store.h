/*
 * Putting source builds in the local cache. All is done inside the call, on the caller's thread,
 * and no descriptor outlives it. No failure reaches a caller.
 */
#ifndef KILN_RUNTIME_CORE_LOCAL_STORE_H
#define KILN_RUNTIME_CORE_LOCAL_STORE_H

#include "runtime/core/catalog/catalog.h"
#include "runtime/core/local/mark.h"
#include "runtime/core/local/new_entry.h"

/*
 * Stores a program that missed for `reason` and was then built from source for `device`. It does
 * nothing if the cache is off or the build cannot be keyed. No other thread may be building
 * `program`. If that is NULL, only the source is stored.
 */
void kiln_store_program(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted, cl_program program, kiln_reason reason);

/* The same for a build that the driver failed. Finishing it then stores the failure, to be served.
 */
void kiln_store_failure(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted);

/* Whether this thread may change the cache just now: a sandbox could end the program for it. */
bool kiln_store_may_write(const struct kiln_resolver *resolver, const struct kiln_device *device);

/* As kiln_mark_begin(), in the resolver's cache and as far as that allows. */
bool kiln_store_mark(struct kiln_mark *out, const struct kiln_resolver *resolver,
                     const struct kiln_device *device, struct kiln_key key, bool eager);

/* Whether the target is sure to be the one that the driver has just built for. */
bool kiln_store_knows(const struct kiln_device *device);

/* Whether another build would leave an entry as it is. A warm-up's failure may have passed. */
static inline bool kiln_store_is_final(const struct kiln_entry *entry)
{
    return entry->state && (entry->state != KILN_ENTRY_FAILED ||
                            !kiln_key_equal(entry->recipe, (struct kiln_key){{0}}));
}

/* ---- For a resolver's `learn`, which takes those builds in their stead -----------------------*/

struct kiln_miss {
    const struct kiln_device *device;
    const struct kiln_wanted *wanted;
    const cl_icd_dispatch *cl;
    cl_program program; /* as the driver has built it, or NULL */
    bool refused;       /* an entry that is there may be the one that failed */
    bool failed;
};

/* Adds its target and its library. */
void kiln_store_describe(struct kiln_cached *cached, const struct kiln_miss *miss);

/* Writes an entry to the resolver's cache. Returns false, and logs why, if it could not. */
bool kiln_store_write(const struct kiln_cached *cached, const struct kiln_resolver *resolver);

#endif
