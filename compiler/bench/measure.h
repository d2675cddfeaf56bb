/* Inside a worker: one start-up run. */
#ifndef KILN_COMPILER_BENCH_MEASURE_H
#define KILN_COMPILER_BENCH_MEASURE_H

#include "compiler/worker/session.h"

/* `start` is when the worker began to open its session. */
void serve_measure(struct reply *reply, const struct session *session,
                   const struct request *request, uint64_t start, struct kiln_arena *arena);

#endif
