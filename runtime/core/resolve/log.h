/* The line of KILN_LOG=1 for one build. */
#ifndef KILN_RUNTIME_CORE_RESOLVE_LOG_H
#define KILN_RUNTIME_CORE_RESOLVE_LOG_H

#include "runtime/core/resolve/resolve.h"

/*
 * Writes the line for one hit or miss, if logging is on. `status` is how the build ended. `wanted`
 * and `program` tell its kernels, and either may be NULL. `hit` is the first device's, and is not
 * read for a miss.
 */
void kiln_resolver_log(const struct kiln_resolver *resolver, const kiln_report *report,
                       kiln_status status, const struct kiln_wanted *wanted, cl_program program,
                       const struct kiln_hit *hit);

#endif
