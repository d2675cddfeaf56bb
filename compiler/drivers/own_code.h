/* Inside a worker: collecting the code that the driver has compiled for its own use. */
#ifndef KILN_COMPILER_DRIVERS_OWN_CODE_H
#define KILN_COMPILER_DRIVERS_OWN_CODE_H

#include "compiler/worker/session.h"

/* Answers a REQUEST_DRIVER_CODE, in a worker that has made its context and done nothing else. */
void serve_driver_code(struct reply *reply, const struct session *session,
                       struct kiln_arena *arena);

#endif
