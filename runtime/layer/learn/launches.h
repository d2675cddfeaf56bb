/*
 * Notices the launches of programs that missed or came from the local cache, on drivers that
 * compile for each shape. The layer has no hook on launches: those drivers report them.
 */
#ifndef KILN_RUNTIME_LAYER_LEARN_LAUNCHES_H
#define KILN_RUNTIME_LAYER_LEARN_LAUNCHES_H

#include <CL/cl_icd.h>

/* Goes in front of the serving hooks that create kernels. */
void kiln_learn_hook(cl_icd_dispatch *hooks);

#endif
