/* The two ways to the cubin of some PTX, and what else only NVIDIA's own interface gives. */
#ifndef KILN_COMPILER_DRIVERS_NVIDIA_H
#define KILN_COMPILER_DRIVERS_NVIDIA_H

#include "compiler/worker/session.h"

/* Takes it out of the driver's cache folder. Returns false if it is not there. */
bool nvidia_take_cubin(struct kiln_bytes *out, struct kiln_bytes ptx, const char *cache,
                       struct kiln_arena *arena);

/* Compiles it again. Returns NULL, or else why not. */
const char *nvidia_link_cubin(struct kiln_bytes *out, struct kiln_bytes ptx, const char *options,
                              cl_device_id device, struct kiln_arena *arena);

/* Asks libcuda for the GPU's compute mode, which OpenCL does not tell. */
const char *nvidia_why_not_shared(cl_device_id id);

#endif
