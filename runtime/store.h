/* Putting source builds in the local cache, on a background thread. No failure reaches a caller. */
#ifndef KILN_RUNTIME_STORE_H
#define KILN_RUNTIME_STORE_H

#include "runtime/catalog.h"

/*
 * Queues a program that missed for `reason` and was then built from source for `device`. It does
 * nothing if the cache is off or the build cannot be keyed. The arguments are copied, and `program`
 * is retained until its binary has been read. With a NULL `program` only the source is stored.
 */
void kiln_store_program(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted, cl_program program, kiln_reason reason);

/*
 * Lets go of a queued program, whose source is still stored. Call it before a program is built
 * again: otherwise the new binary could be stored under the old key. NULL means every program.
 */
void kiln_store_withdraw(cl_program program);

/* Waits for the queue, until half a second after the last addition at most. */
void kiln_store_wait(void);

/* Waits like that, and then leaves the drivers alone. Exit does it too. */
void kiln_store_stop(void);

#endif
