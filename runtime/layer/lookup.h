/* Finds the functions that a program would have called, had this module not been preloaded. */
#ifndef KILN_RUNTIME_LAYER_LOOKUP_H
#define KILN_RUNTIME_LAYER_LOOKUP_H

#include <CL/cl_icd.h>
#include <stdbool.h>

/* Fills in those that the modules use. Returns false if one from OpenCL 1.2 is missing. */
bool kiln_lookup_loader(cl_icd_dispatch *out);

#endif
