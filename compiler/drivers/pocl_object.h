/* What a link would tell of an object of PoCL's, without the link. */
#ifndef KILN_COMPILER_DRIVERS_POCL_OBJECT_H
#define KILN_COMPILER_DRIVERS_POCL_OBJECT_H

#include "compiler/worker/session.h"

/* PoCL's `read_object`: see driver.h. */
bool pocl_read_object(struct kiln_kernels *out, cl_program object, const struct session *session,
                      struct kiln_arena *arena);

#endif
