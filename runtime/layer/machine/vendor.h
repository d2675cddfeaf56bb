/*
 * The way into ocl-icd 2.3.0 and 2.3.1, which read no folder of layers. They load the drivers
 * first, and read OPENCL_LAYERS after. So this module is also listed as a driver, with no platform,
 * and puts itself in that variable until the loader has started it as a layer. With no
 * platform at all the loader never reads the variable, and the module stays in it.
 *
 * Later releases, and Khronos's loader, read the layer file. Both files name one library, so it is
 * loaded once. `TEST_LOADER=FILE tests/run build machine learn` tries any loader.
 */
#ifndef KILN_RUNTIME_LAYER_MACHINE_VENDOR_H
#define KILN_RUNTIME_LAYER_MACHINE_VENDOR_H

#include <CL/cl_icd.h>

/* Puts in the hook that makes a driver with no platform harmless. Even an idle layer needs it. */
void kiln_vendor_hook(cl_icd_dispatch *hooks);

#endif
