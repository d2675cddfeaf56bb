/* The worker's side: answering requests. Each handler sets `reply->problem` if it fails. */
#ifndef KILN_COMPILER_WORKER_SERVE_H
#define KILN_COMPILER_WORKER_SERVE_H

#include "compiler/worker/session.h"

/* Call this first in any program that uses a pool. In a worker it never returns. */
void serve_if_worker(int argc, char **argv);

/* Points every known driver's cache at a folder. Call it before the first OpenCL call. */
void isolate_drivers(const char *cache);

void serve_compile(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena);
void serve_check(struct reply *reply, const struct session *session, const struct request *request,
                 struct kiln_arena *arena);

#endif
