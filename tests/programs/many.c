/*
 * many MODE COUNT: an OpenCL program that builds and launches the kernel `k` COUNT times.
 *
 *   sources   each from a source of its own, released before the next
 *   options   each with options of its own, released before the next
 *   rebuilds  the same, all in one program object
 *   held      the same, and none is released until the end
 *   names     each from a source with a kernel name of its own
 *
 * Several pairs are done in order.
 */
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_context context;
static cl_command_queue queue;
static cl_mem buffer;

static void check(cl_int code, const char *what)
{
    if (code == CL_SUCCESS)
        return;
    fprintf(stderr, "%s failed with %d\n", what, code);
    exit(1);
}

static void build_and_launch(cl_program program, const char *options, const char *name)
{
    cl_int code;
    check(clBuildProgram(program, 0, NULL, options, NULL, NULL), "a build");
    cl_kernel kernel = clCreateKernel(program, name, &code);
    check(code, "clCreateKernel");
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL),
          "a launch");
    check(clFinish(queue), "clFinish");
    clReleaseKernel(kernel);
}

static void repeat(const char *mode, size_t count)
{
    const bool rebuilds = !strcmp(mode, "rebuilds"), held = !strcmp(mode, "held");
    const bool names = !strcmp(mode, "names"), sources = names || !strcmp(mode, "sources");
    cl_program *programs = calloc(count, sizeof(cl_program));
    for (size_t i = 0; i < count; i++) {
        char name[32] = "k", value[32] = "V", options[32] = "", text[160];
        if (names)
            snprintf(name, sizeof name, "k%zu", i);
        if (sources)
            snprintf(value, sizeof value, "%zu", i);
        else
            snprintf(options, sizeof options, "-DV=%zu", i);
        snprintf(text, sizeof text, "kernel void %s(global int *out) { out[0] = %s; }\n", name,
                 value);
        cl_program *program = &programs[rebuilds ? 0 : i];
        if (!*program)
            *program = clCreateProgramWithSource(context, 1, (const char *[]){text}, NULL, NULL);
        build_and_launch(*program, options, name);
        if (!rebuilds && !held) {
            clReleaseProgram(*program);
            *program = NULL;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (programs[i])
            clReleaseProgram(programs[i]);
    free(programs);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int code;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, NULL);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_int), NULL, NULL);
    for (int i = 1; i + 1 < argc; i += 2)
        repeat(argv[i], strtoul(argv[i + 1], NULL, 10));
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
