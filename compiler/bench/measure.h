/* Inside a worker: one start-up run. */
#ifndef KILN_COMPILER_BENCH_MEASURE_H
#define KILN_COMPILER_BENCH_MEASURE_H

#include "compiler/worker/session.h"

/* Opens the session and closes it again, so a process can serve only one such request. */
void serve_measure(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena);

#endif
