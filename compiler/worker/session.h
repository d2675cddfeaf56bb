/* Inside a worker: the device that it serves. */
#ifndef KILN_COMPILER_WORKER_SESSION_H
#define KILN_COMPILER_WORKER_SESSION_H

#include "compiler/memory.h"
#include "compiler/worker/messages.h"
#include "runtime/build.h"
#include "runtime/target.h"

/* Starts zeroed, and lasts as long as the process. */
struct session {
    struct kiln_arena arena;
    const char *cache; /* the driver's cache folder */
    struct kiln_device device;
    cl_context context;
};

/* Every device of every platform that can be described. */
struct devices session_list_devices(struct kiln_arena *arena);

/* Finds the first device of a target, and makes its context. Returns NULL, or else why not. */
const char *session_open(struct session *session, struct kiln_key target);

/* Such as "clBuildProgram failed with OpenCL error -5". */
const char *opencl_problem(const char *call, cl_int code, struct kiln_arena *arena);

#endif
