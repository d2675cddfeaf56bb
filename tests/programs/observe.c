/*
 * Prints all that a program can learn about its own builds, for comparison with and without the
 * layer.
 *
 *   --any-order  sorts kernels, for drivers whose order changes from run to run
 *   --revive     also uses a program that only its kernel holds, which crashes some drivers
 */
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KERNELS = 3,
    MOST_DEVICES = 8,
    ROOM = 1 << 14
};

/* Several strings: one cut short by its length, and one whose length counts its NUL. */
static const char *strings[] = {
    "#warning mind the gap\n"
    "kernel void middle(global int *out) { out[0] = N + 1; }\nnot OpenCL C",
    "__attribute__((reqd_work_group_size(2, 1, 1))) __attribute__((vec_type_hint(float4)))\n"
    "kernel void zeta(global const float *restrict in, local int *scratch, constant char *table,\n"
    "                 uint count, float4 scale) {}\n",
    "kernel void alpha(global int *out) { out[0] = __LINE__; }\n"};

static bool any_order;
static cl_context context;
static cl_device_id devices[MOST_DEVICES];
static cl_uint device_count;

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

/* Prints a query's size and value, and its result when short of room. */
#define SHOW_QUERY(label, function, ...)                                                  \
    do {                                                                                  \
        char value[ROOM] = "";                                                            \
        size_t size = 0;                                                                  \
        const cl_int result = function(__VA_ARGS__, sizeof value, value, &size);          \
        show_value(label, result, value, size);                                           \
        if (result == CL_SUCCESS && size > 1)                                             \
            printf("  a byte short: %d\n", function(__VA_ARGS__, size - 1, value, NULL)); \
    } while (0)

static void show_value(const char *label, cl_int result, const char *value, size_t size)
{
    printf("%s: %d, %zu bytes: ", label, result, result ? 0 : size);
    for (size_t i = 0; !result && i < size; i++)
        printf(value[i] >= ' ' && value[i] <= '~' ? "%c" : "\\%o", (unsigned char)value[i]);
    putchar('\n');
}

static cl_program create(void)
{
    const size_t lengths[] = {(size_t)(strstr(strings[0], "not") - strings[0]), 0,
                              strlen(strings[2]) + 1};
    return clCreateProgramWithSource(context, 3, strings, lengths, NULL);
}

static void show_references(cl_program program)
{
    SHOW_QUERY("program references", clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
    SHOW_QUERY("context references", clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
}

static void show_build(cl_program program, cl_device_id device)
{
    SHOW_QUERY("status", clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
    SHOW_QUERY("options", clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS);
    SHOW_QUERY("binary type", clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE);
    SHOW_QUERY("no such build query", clGetProgramBuildInfo, program, device, 1);
    /* The log names temporary files, so only its gist can be compared. */
    char log[ROOM] = "";
    SHOW(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    printf("log warns: %d, on line 1: %d\n", strstr(log, "mind the gap") != NULL,
           strstr(log, ":1:") != NULL);
}

static void show_program(const char *title, cl_program program)
{
    printf("== %s\n", title);
    cl_context owner = NULL;
    cl_device_id listed[MOST_DEVICES] = {0};
    SHOW(clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof owner, &owner, NULL));
    SHOW(clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof listed, listed, NULL));
    printf("own context: %d, devices: %d\n", owner == context,
           !memcmp(listed, devices, sizeof listed));
    SHOW_QUERY("device count", clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    SHOW_QUERY("source", clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    SHOW_QUERY("no such query", clGetProgramInfo, program, 1);
    show_references(program);
    for (cl_uint i = 0; i < device_count; i++)
        show_build(program, devices[i]);
}

static void show_kernel(cl_kernel kernel, cl_program program)
{
    cl_program parent = NULL;
    cl_uint count = 0;
    SHOW_QUERY("kernel", clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    SHOW_QUERY("attributes", clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES);
    SHOW_QUERY("kernel references", clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT);
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof parent, &parent, NULL));
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, 1, &parent, NULL));
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    printf("own program: %d, arguments: %u\n", parent == program, count);
    for (cl_uint name = CL_KERNEL_WORK_GROUP_SIZE; name <= CL_KERNEL_PRIVATE_MEM_SIZE; name++)
        SHOW_QUERY("work group", clGetKernelWorkGroupInfo, kernel, devices[0], name);
    for (cl_uint i = 0; i <= count; i++)
        for (cl_uint name = CL_KERNEL_ARG_ADDRESS_QUALIFIER; name <= CL_KERNEL_ARG_NAME + 1; name++)
            SHOW_QUERY("argument", clGetKernelArgInfo, kernel, i, name);
}

static void show_answer(cl_kernel kernel, cl_device_id device)
{
    cl_int answer = -1;
    const size_t one = 1;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof answer, &answer, NULL);
    SHOW(clSetKernelArg(kernel, 0, sizeof out, &out));
    SHOW(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    SHOW(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof answer, &answer, 0, NULL, NULL));
    printf("answer: %d\n", answer);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
}

static int compare_kernels(const void *a, const void *b)
{
    char names[2][16] = {""};
    clGetKernelInfo(*(const cl_kernel *)a, CL_KERNEL_FUNCTION_NAME, 16, names[0], NULL);
    clGetKernelInfo(*(const cl_kernel *)b, CL_KERNEL_FUNCTION_NAME, 16, names[1], NULL);
    return strcmp(names[0], names[1]);
}

static void show_kernels(cl_program program)
{
    cl_kernel kernels[KERNELS + 1];
    cl_uint count = 0;
    cl_int code;
    SHOW_QUERY("kernel count", clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS);
    if (!any_order)
        SHOW_QUERY("names", clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    SHOW(!clCreateKernel(program, "absent", &code) ? code : 1);
    SHOW(clCreateKernelsInProgram(program, 0, NULL, &count));
    printf("kernels: %u\n", count);
    if (clCreateKernelsInProgram(program, KERNELS + 1, kernels, NULL) != CL_SUCCESS)
        return;
    if (any_order)
        qsort(kernels, KERNELS, sizeof *kernels, compare_kernels);
    show_references(program);
    for (int i = 0; i < KERNELS; i++) {
        show_kernel(kernels[i], program);
        SHOW(clReleaseKernel(kernels[i]));
    }
    show_references(program);
}

struct notice {
    atomic_int calls;
    cl_program program;
    cl_build_status status;
};

static void CL_CALLBACK on_built(cl_program program, void *user_data)
{
    struct notice *notice = user_data;
    notice->program = program;
    clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_STATUS, sizeof notice->status,
                          &notice->status, NULL);
    notice->calls++;
}

static void build_with_callback(cl_program program, const char *options)
{
    struct notice notice = {0};
    const cl_int code = clBuildProgram(program, 0, NULL, options, on_built, &notice);
    for (int waited = 0; code == CL_SUCCESS && !notice.calls && waited < 60000; waited++)
        usleep(1000);
    printf("build with a callback: %d, calls: %d, own program: %d, status then: %d\n", code,
           notice.calls, notice.program == program, notice.status);
}

static void observe_queries(void)
{
    cl_program program = create();
    cl_int code;
    show_program("before the build", program);
    SHOW(!clCreateKernel(program, "middle", &code) ? code : 1);
    SHOW(clBuildProgram(program, 0, NULL, "  -D N=1   -cl-kernel-arg-info ", NULL, NULL));
    show_program("built, with argument info", program);
    show_kernels(program);
    SHOW(clBuildProgram(program, device_count, devices, "-DN=2", NULL, NULL));
    show_program("built again, with other options", program);
    SHOW(clReleaseProgram(program));

    program = create();
    SHOW(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    show_kernels(program);
    SHOW(clReleaseProgram(program));
}

static void observe_mistakes(void)
{
    cl_program program = create();
    cl_device_id nothing = NULL;
    cl_int code;
    build_with_callback(program, "-DN=2");
    SHOW(clBuildProgram(program, 1, NULL, "-DN=2", NULL, NULL));
    SHOW(clBuildProgram(program, 0, devices, "-DN=2", NULL, NULL));
    SHOW(clBuildProgram(program, 0, NULL, "-DN=2", NULL, &nothing));
    SHOW(clBuildProgram(NULL, 0, NULL, "-DN=2", NULL, NULL));
    SHOW(clGetProgramBuildInfo(program, nothing, CL_PROGRAM_BUILD_STATUS, 0, NULL, NULL));
    SHOW(!clCreateKernel(program, NULL, &code) ? code : 1);
    cl_kernel kernel = clCreateKernel(program, "middle", NULL);
    SHOW(clBuildProgram(program, 0, NULL, "-DN=1 -cl-kernel-arg-info", NULL, NULL));
    SHOW(clCompileProgram(program, 0, NULL, "-DN=1", 0, NULL, NULL, NULL, NULL));
    build_with_callback(program, "-DN=2");
    show_program("after builds that were refused", program);
    show_kernel(kernel, program);
    SHOW(clReleaseKernel(kernel));
    SHOW(clReleaseProgram(program));
}

/* A kernel keeps its program alive, and is a way back to it. */
static void observe_lifetimes(void)
{
    cl_program program = create();
    SHOW(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "middle", NULL);
    SHOW(clRetainProgram(program));
    SHOW(clRetainKernel(kernel));
    show_references(program);
    SHOW(clReleaseProgram(program));
    SHOW(clReleaseProgram(program));
    SHOW(clReleaseKernel(kernel));
    show_kernel(kernel, program);
    show_program("held only by its kernel", program);
    SHOW(clRetainProgram(program));
    SHOW(clReleaseKernel(kernel));
    show_program("taken back from its kernel", program);
    kernel = clCreateKernel(program, "alpha", NULL);
    SHOW(clReleaseProgram(program));
    SHOW(clReleaseKernel(kernel));
    SHOW_QUERY("context references", clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
}

/* Last, since a driver lets go of what a launch holds in its own time. */
static void observe_results(void)
{
    static const char *const options[] = {"-DN=1 -cl-kernel-arg-info", "-DN=2"};
    for (int i = 0; i < 2; i++) {
        cl_program program = create();
        SHOW(clBuildProgram(program, 0, NULL, options[1 - i], NULL, NULL));
        SHOW(clBuildProgram(program, 0, NULL, options[i], NULL, NULL));
        cl_kernel kernel = clCreateKernel(program, i ? "alpha" : "middle", NULL);
        SHOW(clReleaseProgram(program));
        for (cl_uint device = 0; device < device_count; device++)
            show_answer(kernel, devices[device]);
        SHOW(clReleaseKernel(kernel));
    }
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    bool revive = false;
    for (int i = 1; i < argc; i++) {
        any_order |= !strcmp(argv[i], "--any-order");
        revive |= !strcmp(argv[i], "--revive");
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &device_count) ||
        !(context = clCreateContext(NULL, device_count, devices, NULL, NULL, NULL)))
        return 1;
    observe_queries();
    observe_mistakes();
    if (revive)
        observe_lifetimes();
    observe_results();
    return clReleaseContext(context) != CL_SUCCESS;
}
