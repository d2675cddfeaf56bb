#include "tests/support/probe.h"

#include <string.h>

enum {
    MOST_PLATFORMS = 16
};

static cl_int first_device(cl_device_id *out, cl_platform_id platform, const char *wanted)
{
    char name[1024] = "";
    const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, out, NULL);
    if (code != CL_SUCCESS || !*wanted)
        return code;
    clGetDeviceInfo(*out, CL_DEVICE_NAME, sizeof name, name, NULL);
    return strstr(name, wanted) ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int probe_open(struct probe_device *out)
{
    return probe_open_named(out, "");
}

cl_int probe_open_named(struct probe_device *out, const char *name)
{
    *out = (struct probe_device){0};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (!(code = first_device(&out->id, platforms[i], name)))
            break;
    if (code == CL_SUCCESS)
        out->context = clCreateContext(NULL, 1, &out->id, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        out->queue = clCreateCommandQueue(out->context, out->id, 0, &code);
    return code;
}

void probe_close(struct probe_device *device)
{
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->context)
        clReleaseContext(device->context);
}

cl_int probe_run(cl_int *answer, const struct probe_device *device, cl_kernel kernel)
{
    const size_t one = 1;
    cl_int code;
    *answer = -1;
    cl_mem buffer =
        clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, sizeof *answer, answer, &code);
    if (!buffer)
        return code;
    code = clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueReadBuffer(device->queue, buffer, CL_TRUE, 0, sizeof *answer, answer, 0,
                                   NULL, NULL);
    clReleaseMemObject(buffer);
    return code;
}
