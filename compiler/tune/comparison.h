/* Inside a worker: checking and timing candidates for a program's tuned macros. */
#ifndef KILN_COMPILER_TUNE_COMPARISON_H
#define KILN_COMPILER_TUNE_COMPARISON_H

#include "compiler/worker/session.h"

/*
 * The request's `candidates` have complete options, and launches that fit those of the first, which
 * is the default. Each request ends with one of them being checked against the default's results:
 *
 * - of the default alone, `doubt` says why its results could not expose a wrong candidate;
 * - at the level none, the last is checked;
 * - at any other level all are timed, and the `winner` is checked.
 *
 * A candidate that disagrees is a `problem`, so that its worker, which it may have damaged, ends.
 * With `guess`, buffers of zeros get test data, and there is a second, rough set of it.
 */
void serve_comparison(struct reply *reply, const struct session *session,
                      const struct request *request, struct kiln_arena *arena);

#endif
