/*
 * Launches a kernel only through a command buffer, and prints its last element. Where the driver
 * can change a command, it then does so twice, with the kernel released. Exits with 77 if the
 * driver has no command buffers.
 */
#include "tests/support/probe.h"

#include <stdio.h>
#include <string.h>

enum {
    ITEMS = 60,
    BUFFER_FLAGS = 0x1293,
    BUFFER_IS_MUTABLE = 2
};

struct change {
    void *command;
    cl_uint counts[3], dimensions;
    const void *lists[3];
    const size_t *offset, *global, *local;
};

static void *(*create)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
static cl_int (*add)(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint, const size_t *,
                     const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *, void **);
static cl_int (*finalize)(void *), (*release)(void *);
static cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *,
                         cl_event *);
static cl_int (*update)(void *, cl_uint, const cl_uint *, const void **);

static void find_functions(cl_device_id device)
{
    cl_platform_id platform;
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
#define FIND(pointer, name)                                                                 \
    memcpy(&(pointer), &(void *){clGetExtensionFunctionAddressForPlatform(platform, name)}, \
           sizeof(pointer))
    FIND(create, "clCreateCommandBufferKHR");
    FIND(add, "clCommandNDRangeKernelKHR");
    FIND(finalize, "clFinalizeCommandBufferKHR");
    FIND(release, "clReleaseCommandBufferKHR");
    FIND(enqueue, "clEnqueueCommandBufferKHR");
    FIND(update, "clUpdateMutableCommandsKHR");
}

static cl_int play(void *buffer, cl_command_queue queue, cl_mem out)
{
    cl_int values[ITEMS] = {0};
    const cl_int failed =
        enqueue(0, NULL, buffer, 0, NULL, NULL) || clFinish(queue) ||
        clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    printf("%d\n", values[ITEMS - 1]);
    return failed;
}

int main(void)
{
    const char *source = "kernel void width(global int *out) {\n"
                         "    out[get_global_id(0)] = get_local_size(0);\n"
                         "}\n";
    struct probe_device device;
    if (probe_open(&device))
        return 1;
    find_functions(device.id);
    if (!create)
        return 77;
    cl_program program = clCreateProgramWithSource(device.context, 1, &source, NULL, NULL);
    cl_int failed = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "width", NULL);
    cl_mem out = clCreateBuffer(device.context, 0, ITEMS * sizeof(cl_int), NULL, NULL);
    failed |= clSetKernelArg(kernel, 0, sizeof out, &out);

    const cl_ulong mutable[] = {BUFFER_FLAGS, BUFFER_IS_MUTABLE, 0};
    void *buffer = create(1, &device.queue, update ? mutable : NULL, NULL), *command = NULL;
    const size_t offset = 20, global = 40;
    failed |= add(buffer, NULL, NULL, kernel, 1, &offset, &global, &(size_t){5}, 0, NULL, NULL,
                  update ? &command : NULL);
    failed |= finalize(buffer);
    clReleaseKernel(kernel);
    failed |= play(buffer, device.queue, out);

    const struct change changes[] = {
        {.command = command, .dimensions = 1, .local = &(size_t){10}},
        {.command = command, .dimensions = 1, .offset = &(size_t){30}, .global = &(size_t){30}}};
    for (size_t i = 0; update && i < 2; i++)
        failed |= update(buffer, 1, &(cl_uint){0}, (const void *[]){&changes[i]}) ||
                  play(buffer, device.queue, out);

    release(buffer);
    clReleaseMemObject(out);
    clReleaseProgram(program);
    probe_close(&device);
    return failed != 0;
}
