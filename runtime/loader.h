/* The calls of the OpenCL loader. Shared code takes a table, as the layer must call the next one.
 */
#ifndef KILN_RUNTIME_LOADER_H
#define KILN_RUNTIME_LOADER_H

#include <CL/cl_icd.h>

/* Holds the calls that shared code makes. */
extern const cl_icd_dispatch kiln_loader;

#endif
