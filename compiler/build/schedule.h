/* Taking jobs through the workers: each is compiled by one, waits for its probe, and is checked by
 * another. */
#ifndef KILN_COMPILER_BUILD_SCHEDULE_H
#define KILN_COMPILER_BUILD_SCHEDULE_H

#include "compiler/build/ledger.h"

/* Returns early if the ledger fails, or the command is interrupted; then only free the pool. */
void schedule_run(struct ledger *ledger, struct jobs jobs, const struct kiln_map *tunings,
                  struct pool *pool, const struct build_settings *settings);

#endif
