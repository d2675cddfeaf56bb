#include "tests/support/probe.h"

enum {
    MOST_PLATFORMS = 16
};

cl_int probe_open(struct probe_device *out)
{
    *out = (struct probe_device){0};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (!(code = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &out->id, NULL)))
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
