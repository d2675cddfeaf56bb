/* An ordinary OpenCL application, which knows nothing of Kiln: `scale [FACTOR]` multiplies 1024
 * numbers. The factor is a build option, so each one is another variant of the program. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 1024,
    MOST_PLATFORMS = 16
};

static void check(cl_int code)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "scale: OpenCL error %d\n", code);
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
    fputs("scale: there is no OpenCL device\n", stderr);
    exit(EXIT_FAILURE);
}

static cl_kernel build_kernel(cl_context context, cl_device_id device, cl_uint factor)
{
    const char *source = "kernel void scale(global uint *x) { x[get_global_id(0)] *= FACTOR; }\n";
    char options[32];
    snprintf(options, sizeof options, "-DFACTOR=%u", factor);
    cl_int code;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check(code);
    check(clBuildProgram(program, 1, &device, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "scale", &code);
    check(code);
    clReleaseProgram(program);
    return kernel;
}

static void run(cl_kernel kernel, cl_context context, cl_device_id device, cl_uint *x)
{
    const size_t global = COUNT, bytes = COUNT * sizeof *x;
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    check(code);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, x, &code);
    check(code);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, x, 0, NULL, NULL));
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
}

int main(int argc, char **argv)
{
    const cl_uint factor = argc > 1 ? (cl_uint)strtoul(argv[1], NULL, 10) : 2;
    cl_uint x[COUNT];
    for (cl_uint i = 0; i < COUNT; i++)
        x[i] = i;
    cl_int code;
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code);
    cl_kernel kernel = build_kernel(context, device, factor);
    run(kernel, context, device, x);
    clReleaseKernel(kernel);
    clReleaseContext(context);

    int wrong = 0;
    for (cl_uint i = 0; i < COUNT; i++)
        wrong += x[i] != factor * i;
    printf("%d of %d results are right\n", COUNT - wrong, COUNT);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
