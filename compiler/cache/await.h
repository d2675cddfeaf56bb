/* Waiting for background jobs, which are no children of the command. Neither call signals one. */
#ifndef KILN_COMPILER_CACHE_AWAIT_H
#define KILN_COMPILER_CACHE_AWAIT_H

#include "runtime/core/local/folder.h"

/* Until a cache has no job. False if a signal that ends commands comes first, while it is blocked.
 */
bool await_cache_jobs(const struct kiln_local *local);

/* Gives the jobs of the machine-wide layer a few seconds to end. Returns how many are left. */
size_t await_machine_jobs(void);

#endif
