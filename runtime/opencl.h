/* The OpenCL calls that libkiln, the layer and the command share. */
#ifndef KILN_RUNTIME_OPENCL_H
#define KILN_RUNTIME_OPENCL_H

#include "cache/arena.h"

#include <CL/cl.h>
#include <kiln/error.h>

#define KILN_CALLS(X)            \
    X(clGetPlatformInfo)         \
    X(clGetDeviceInfo)           \
    X(clCreateProgramWithSource) \
    X(clCreateProgramWithBinary) \
    X(clRetainProgram)           \
    X(clReleaseProgram)          \
    X(clBuildProgram)            \
    X(clGetProgramInfo)          \
    X(clGetProgramBuildInfo)     \
    X(clCreateKernel)            \
    X(clCreateKernelsInProgram)  \
    X(clReleaseKernel)           \
    X(clGetKernelInfo)           \
    X(clGetKernelArgInfo)        \
    X(clGetKernelWorkGroupInfo)

/* Calls go through a table, as the layer must call the next layer down. */
struct kiln_calls {
#define KILN_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    KILN_CALLS(KILN_MEMBER)
#undef KILN_MEMBER
};

/* Those of the loader. */
extern const struct kiln_calls kiln_loader;

/* The build log, or "" if it cannot be had. */
const char *kiln_build_log(const struct kiln_calls *cl, cl_program program, cl_device_id device,
                           struct kiln_arena *arena);

/* Creates and builds a program. `subject` names it in the message of a KILN_ERROR_BUILD. */
kiln_status kiln_build_source(cl_program *out, const struct kiln_calls *cl, cl_context context,
                              cl_device_id device, const char *source, const char *options,
                              const char *subject, kiln_error **error);

/* The same from binaries, one for each device. Returns NULL with `*code` set if they are refused.
 */
cl_program kiln_build_binaries(const struct kiln_calls *cl, cl_context context, cl_uint count,
                               const cl_device_id *devices, const size_t *sizes,
                               const unsigned char **binaries, const char *options, cl_int *code);

/* Creates and releases every kernel: some drivers compile, or notice a bad binary, only then. */
cl_int kiln_try_kernels(const struct kiln_calls *cl, cl_program program);

#endif
