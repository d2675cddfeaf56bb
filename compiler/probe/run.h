/* Inside a new worker: launching the probe, from source or as a hit. */
#ifndef KILN_COMPILER_PROBE_RUN_H
#define KILN_COMPILER_PROBE_RUN_H

#include "compiler/worker/session.h"

/* Answers a REQUEST_PROBE, with one text in `observed` for each shape of launch. */
void serve_probe(struct reply *reply, const struct session *session, const struct request *request,
                 struct kiln_arena *arena);

#endif
