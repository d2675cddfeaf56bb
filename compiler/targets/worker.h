/* Inside a worker: requests that name a target. */
#ifndef KILN_COMPILER_TARGETS_WORKER_H
#define KILN_COMPILER_TARGETS_WORKER_H

#include "compiler/worker/session.h"

/* Answers a REQUEST_TARGETS. With no compiler, the list is empty. */
void serve_targets(struct reply *reply, const struct session *session,
                   const struct request *request, struct kiln_arena *arena);

/* Answers any other request that has a `family`. */
void serve_family(struct reply *reply, struct session *session, const struct request *request,
                  struct kiln_arena *arena);

#endif
