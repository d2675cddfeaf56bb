/* Inside a worker: the device that it serves. */
#ifndef KILN_COMPILER_WORKER_SESSION_H
#define KILN_COMPILER_WORKER_SESSION_H

#include "compiler/memory.h"
#include "compiler/worker/messages.h"
#include "runtime/core/opencl/build.h"
#include "runtime/core/opencl/target.h"

/* Starts zeroed, and lasts as long as the process. */
struct session {
    struct kiln_arena arena;
    const char *cache; /* the driver's cache folder */
    struct kiln_device device;
    cl_context context;
};

struct platforms {
    cl_platform_id *items;
    size_t count;
};

struct found_devices {
    struct kiln_device *items;
    size_t count;
};

/* A loader with no platform is normal, and so is having no loader. */
struct platforms session_platforms(struct kiln_arena *arena);

/* Every device of every platform that can be described. */
struct found_devices session_find_devices(struct kiln_arena *arena);

/* One of them, and all of them, as the command sees them. */
struct device session_describe(const struct kiln_device *found);
struct devices session_list_devices(struct kiln_arena *arena);

/* Makes a device's context, with the property `flag` set unless that is 0. NULL, or else why not.
 */
const char *session_start(struct session *session, const struct kiln_device *device,
                          cl_context_properties flag);

/* Finds the first device of a target, and makes its context. Returns NULL, or else why not. */
const char *session_open(struct session *session, struct kiln_key target);

/* What session_open() returns if no device has that target. */
extern const char session_no_device[];

/* Such as "clBuildProgram failed with CL_OUT_OF_RESOURCES (-5)". */
const char *opencl_problem(const char *call, cl_int code, struct kiln_arena *arena);

#endif
