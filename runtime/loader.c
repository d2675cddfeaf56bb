/* Apart from opencl.c, so that the layer links with no reference to the loader. */
#include "runtime/opencl.h"

#define OWN(name) name,
const struct kiln_calls kiln_loader = {KILN_CALLS(OWN)};
