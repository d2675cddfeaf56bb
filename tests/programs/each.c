/*
 * each BUNDLE KERNEL OPTIONS
 *
 * Puts all devices of the first platform in one context, with a runtime open on each at once, and
 * prints "DEVICE: ANSWER HITS" for each.
 */
#undef NDEBUG

#include "tests/support/probe.h"

#include <assert.h>
#include <kiln/kiln.h>
#include <stdio.h>

enum {
    MOST_DEVICES = 16
};

static void ask(kiln_runtime *runtime, struct probe_device device, char **argv)
{
    char name[256];
    cl_kernel kernel;
    cl_int answer;
    kiln_stats stats = KILN_STATS_INIT;
    device.queue = clCreateCommandQueue(device.context, device.id, 0, NULL);
    assert(!clGetDeviceInfo(device.id, CL_DEVICE_NAME, sizeof name, name, NULL));
    assert(kiln_create_kernel(&kernel, runtime, argv[2], argv[3], NULL) == KILN_OK);
    assert(!probe_run(&answer, &device, kernel) && !kiln_get_stats(&stats, runtime, NULL));
    printf("%s: %d %u\n", name, answer, (unsigned)stats.from_bundle);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(device.queue);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id ids[MOST_DEVICES];
    cl_uint count;
    assert(argc == 4 && !clGetPlatformIDs(1, &platform, NULL));
    assert(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) &&
           count <= MOST_DEVICES);
    cl_context context = clCreateContext(NULL, count, ids, NULL, NULL, NULL);
    kiln_runtime *runtimes[MOST_DEVICES];
    for (cl_uint i = 0; i < count; i++)
        assert(kiln_open(&runtimes[i], argv[1], context, ids[i], NULL, NULL) == KILN_OK);
    for (cl_uint i = 0; i < count; i++)
        ask(runtimes[i], (struct probe_device){ids[i], context, NULL}, argv);
    for (cl_uint i = 0; i < count; i++)
        kiln_close(runtimes[i]);
    clReleaseContext(context);
    return 0;
}
