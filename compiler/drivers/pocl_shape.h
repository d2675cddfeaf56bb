/* The shape that a declared launch has on PoCL. */
#ifndef KILN_COMPILER_DRIVERS_POCL_SHAPE_H
#define KILN_COMPILER_DRIVERS_POCL_SHAPE_H

#include "compiler/worker/session.h"

/* Such as "16-4-1-goffs0-smallgrid", for a launch that has a local size. */
const char *pocl_shape_name(const struct kiln_launch *launch, struct kiln_arena *arena);

/* Gives a launch the local size that PoCL would run it with. Returns NULL, or why it cannot run. */
const char *pocl_shape_complete(struct kiln_launch *launch, const struct kiln_kernel *kernel,
                                struct session *session);

#endif
