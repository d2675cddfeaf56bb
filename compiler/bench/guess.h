/* Inside a worker: arguments for the launches that describe none. */
#ifndef KILN_COMPILER_BENCH_GUESS_H
#define KILN_COMPILER_BENCH_GUESS_H

#include "compiler/bench/workload.h"
#include "compiler/worker/session.h"

/* The launch of each step. One with no `args` gets zeros, unless it takes an image or a struct. */
struct kiln_launches guess_launches(struct workload steps, const struct session *session,
                                    struct kiln_arena *arena);

#endif
