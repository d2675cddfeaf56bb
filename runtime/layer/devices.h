/* The devices that a program has, and those that a call names. */
#ifndef KILN_RUNTIME_LAYER_DEVICES_H
#define KILN_RUNTIME_LAYER_DEVICES_H

#include "cache/arena.h"

#include <CL/cl.h>

struct kiln_device_ids {
    cl_device_id *items;
    size_t count;
};

bool kiln_device_ids_has(struct kiln_device_ids ids, cl_device_id device);

/* CL_PROGRAM_DEVICES. Empty if it cannot be had. */
struct kiln_device_ids kiln_program_devices(cl_program program, struct kiln_arena *arena);

/*
 * The program's devices that a build's list stands for, each once: all of them for no list. Empty
 * if the list is not valid, or memory runs out.
 */
struct kiln_device_ids kiln_build_devices(cl_program program, cl_uint count,
                                          const cl_device_id *list, struct kiln_arena *arena);

/* CL_CONTEXT_DEVICES. Empty if it cannot be had. */
struct kiln_device_ids kiln_context_devices(cl_context context, struct kiln_arena *arena);

/* CL_PROGRAM_BUILD_STATUS, or CL_BUILD_NONE if it cannot be had. */
cl_build_status kiln_build_status(cl_program program, cl_device_id device);

/* An extension's function in the device's driver, or NULL. */
void *kiln_device_function(cl_device_id device, const char *name);

#endif
