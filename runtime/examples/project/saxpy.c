/* Computes y = 2x + y with a prebuilt kernel, and checks the result. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef EMBEDDED
#include "saxpy_bundle.h"
#endif

enum {
    COUNT = 1024,
    GROUP = 64,
    MOST_PLATFORMS = 16
};

static void check(cl_int code)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "saxpy: OpenCL error %d\n", code);
        exit(EXIT_FAILURE);
    }
}

static cl_device_id first_device(void)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    cl_device_id device;
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
            return device;
    fputs("saxpy: there is no OpenCL device\n", stderr);
    exit(EXIT_FAILURE);
}

/* With no path the bundle is the embedded one, or else those in KILN_BUNDLE. */
static cl_kernel load_kernel(const char *path, cl_context context, cl_device_id device)
{
    kiln_runtime *runtime;
    kiln_error *error;
    cl_kernel kernel = NULL;
    kiln_status status;
#ifdef EMBEDDED
    if (!path)
        status = kiln_open_memory(&runtime, saxpy_bundle, saxpy_bundle_size, context, device, NULL,
                                  &error);
    else
#endif
        status = kiln_open(&runtime, path, context, device, NULL, &error);
    if (status == KILN_OK)
        status = kiln_create_kernel(&kernel, runtime, "saxpy", "-DT=float", &error);
    kiln_close(runtime);
    if (status != KILN_OK) {
        fprintf(stderr, "saxpy: %s\n%s", kiln_error_message(error), kiln_error_log(error));
        exit(EXIT_FAILURE);
    }
    return kernel;
}

static void run(cl_kernel kernel, cl_context context, cl_device_id device, float a, float *x,
                float *y)
{
    const size_t global = COUNT, local = GROUP, bytes = COUNT * sizeof *x;
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    check(code);
    cl_mem x_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, x, &code);
    check(code);
    cl_mem y_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, y, &code);
    check(code);
    check(clSetKernelArg(kernel, 0, sizeof a, &a));
    check(clSetKernelArg(kernel, 1, sizeof x_buffer, &x_buffer));
    check(clSetKernelArg(kernel, 2, sizeof y_buffer, &y_buffer));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, bytes, y, 0, NULL, NULL));
    clReleaseMemObject(x_buffer);
    clReleaseMemObject(y_buffer);
    clReleaseCommandQueue(queue);
}

int main(int argc, char **argv)
{
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
    cl_int code;
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code);
    cl_kernel kernel = load_kernel(argc > 1 ? argv[1] : NULL, context, device);
    run(kernel, context, device, 2, x, y);
    clReleaseKernel(kernel);
    clReleaseContext(context);

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += y[i] != 2 * x[i] + 1;
    printf("%d of %d results are right\n", COUNT - wrong, COUNT);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
