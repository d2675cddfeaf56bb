/*
 * How a module came into the process: someone named it in a variable (named.c), or it is the
 * machine-wide layer (machine/). A module is linked with one of the two.
 */
#ifndef KILN_RUNTIME_LAYER_PRESENCE_H
#define KILN_RUNTIME_LAYER_PRESENCE_H

#include <CL/cl_icd.h>
#include <stdbool.h>

#define KILN_LAYERS_VARIABLE "OPENCL_LAYERS"

/* Whether this process is served by the machine-wide layer, which its user did not ask for. */
bool kiln_machine_wide(void);

/* Each time a loader starts the module: leaves OPENCL_LAYERS as child processes should get it. */
void kiln_presence_restore_list(void);

/* Once: starts the module, if it is wanted here. */
void kiln_presence_start(cl_icd_dispatch *hooks);

#endif
