/* Follows programs that are made from IL, and their specialisation constants. */
#ifndef KILN_RUNTIME_LAYER_IL_H
#define KILN_RUNTIME_LAYER_IL_H

#include "runtime/layer/objects.h"

/* Gives a unit a copy of the module and its constants. Returns why it cannot be keyed, or NULL. */
const char *kiln_il_describe(struct kiln_unit *unit, const struct kiln_il *il,
                             struct kiln_arena *arena);

void kiln_il_hook(cl_icd_dispatch *hooks);

/* The hook for clGetExtensionFunctionAddressForPlatform(), for a module that has more to wrap. */
void *CL_API_CALL kiln_il_get_function(cl_platform_id platform, const char *name);

#endif
