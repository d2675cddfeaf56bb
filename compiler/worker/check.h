/* Inside a worker: loading a binary, and comparing its kernels with the source build's. */
#ifndef KILN_COMPILER_WORKER_CHECK_H
#define KILN_COMPILER_WORKER_CHECK_H

#include "compiler/worker/session.h"

/* Answers a REQUEST_CHECK. */
void serve_check(struct reply *reply, const struct session *session, const struct request *request,
                 struct kiln_arena *arena);

#endif
