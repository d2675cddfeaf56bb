/* Writing to /var/cache/kiln, which one update at a time may do. Readers take no lock. */
#ifndef KILN_COMPILER_MACHINE_STORE_H
#define KILN_COMPILER_MACHINE_STORE_H

#include "compiler/machine/index.h"

/* Makes the folder, or mends it, and opens its lock. Only root can, so no user can hold it. */
kiln_status store_open(int *lock, kiln_error **error);

/*
 * Waits for the lock, then removes what a killed update left, and whatever cannot be trusted. Where
 * the file system has no locks it takes a turn, for the caller to end; otherwise `*turn` is NULL.
 */
kiln_status store_lock(const char **turn, int lock, bool quiet, struct kiln_arena *arena,
                       kiln_error **error);

/* Whether the folder has been removed, as by a purge. An update then stops, and writes no more. */
bool store_is_gone(int lock);

/* Whether a build might fail for lack of room. A driver's failure seldom names that cause. */
bool store_is_nearly_full(void);

/* Removes all that the index does not name. Returns how many builds that was. */
size_t store_sweep(const struct machine_index *index);

#endif
