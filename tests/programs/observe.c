/*
 * observe [OPTION]... PART...
 *
 * Prints all that a program can learn about its own builds, for comparison with and without Kiln:
 * see tests/compare. It comes in parts, since some of them crash some drivers.
 *
 *   --any-order  sorts kernels, for drivers whose order changes from run to run
 *   --runtime    takes programs from libkiln on KILN_BUNDLE, and leaves out parts that build
 *   --built      leaves out those parts too, but builds as usual
 *   --list       prints the names of the parts
 */
#include <kiln/kiln.h>
#include <pthread.h>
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

/* Arguments and memory of each kind. */
static const char *rich_source =
    "typedef struct { int a; char b; } pair;\n"
    "constant int table[4] = {1, 2, 3, 4};\n"
    "#ifdef VARIABLES\n"
    "global int counter[100] = {7};\n"
    "#else\n"
    "#define counter table\n"
    "#endif\n"
    "kernel void middle(global int *out) { out[0] = counter[get_global_id(0) & 3]; }\n"
    "__attribute__((work_group_size_hint(4, 1, 1)))\n"
    "kernel void shared(global int *out, local int *extra, pair by_value, short small) {\n"
    "    local int tile[64];\n"
    "    volatile int own[32];\n"
    "    for (int i = 0; i < 32; i++) own[i] = i;\n"
    "    tile[get_local_id(0)] = extra[0] = own[small & 31];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[0] = tile[small & 63] + by_value.a;\n"
    "}\n"
    "#ifdef IMAGES\n"
    "kernel void pictures(global int *out, read_only image2d_t in, sampler_t how) {\n"
    "    out[0] = read_imagei(in, how, (int2)(0, 0)).x;\n"
    "}\n"
    "#else\n"
    "kernel void pictures(void) {}\n"
    "#endif\n";

static char joined[ROOM]; /* `strings` as one */
static bool any_order;
static bool is_modern; /* the platform has the calls of OpenCL 2.1 */
static kiln_runtime *runtime;
static cl_platform_id platform;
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

static cl_program built(const char *source, const char *options)
{
    cl_program program = NULL;
    if (runtime) {
        kiln_build_program(&program, runtime, source, options, NULL);
    } else {
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        if (clBuildProgram(program, 0, NULL, options, NULL, NULL)) {
            clReleaseProgram(program);
            program = NULL;
        }
    }
    printf("== built with [%s]: %d\n", options ? options : "none", program != NULL);
    return program;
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
    SHOW_QUERY("global variables", clGetProgramBuildInfo, program, device,
               CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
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
    SHOW_QUERY("IL", clGetProgramInfo, program, CL_PROGRAM_IL);
    SHOW_QUERY("constructors", clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT);
    SHOW_QUERY("destructors", clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT);
    SHOW_QUERY("no such query", clGetProgramInfo, program, 1);
    show_references(program);
    for (cl_uint i = 0; i < device_count; i++)
        show_build(program, devices[i]);
}

static void show_work_groups(cl_kernel kernel, cl_device_id device)
{
    static const char *const labels[] = {"largest group",      "required group", "local memory",
                                         "preferred multiple", "private memory", "largest grid",
                                         "no such group query"};
    for (cl_uint i = 0; i < sizeof labels / sizeof *labels; i++)
        SHOW_QUERY(labels[i], clGetKernelWorkGroupInfo, kernel, device,
                   CL_KERNEL_WORK_GROUP_SIZE + i);
}

static void show_sub_groups(cl_kernel kernel)
{
    static const cl_uint names[] = {CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                    CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
                                    CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT,
                                    CL_KERNEL_MAX_NUM_SUB_GROUPS, CL_KERNEL_COMPILE_NUM_SUB_GROUPS};
    for (size_t i = 0; is_modern && i < sizeof names / sizeof *names; i++) {
        const size_t input = 2;
        size_t answer[3] = {0};
        const cl_int code = clGetKernelSubGroupInfo(kernel, devices[0], names[i], sizeof input,
                                                    &input, sizeof *answer, answer, NULL);
        printf("sub-group query %zu: %d, %zu\n", i, code, *answer);
    }
}

static void show_kernel(cl_kernel kernel, cl_program program)
{
    cl_context owner = NULL;
    cl_program parent = NULL;
    cl_uint count = 0;
    SHOW_QUERY("kernel", clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    SHOW_QUERY("attributes", clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES);
    SHOW_QUERY("kernel references", clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT);
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof parent, &parent, NULL));
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, 1, &parent, NULL));
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    printf("own program: %d, arguments: %u\n", parent == program, count);
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof owner, &owner, NULL));
    printf("own context: %d\n", owner == context);
    SHOW_QUERY("no such kernel query", clGetKernelInfo, kernel, 1);
    show_work_groups(kernel, devices[0]);
    show_work_groups(kernel, NULL);
    show_sub_groups(kernel);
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
    pthread_t thread;
};

static void CL_CALLBACK on_built(cl_program program, void *user_data)
{
    struct notice *notice = user_data;
    notice->program = program;
    notice->thread = pthread_self();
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
    printf("on the calling thread: %d\n", pthread_equal(notice.thread, pthread_self()) != 0);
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
    code = clBuildProgram(program, 0, NULL, "-DN=1 -cl-kernel-arg-info", NULL, NULL);
    printf("building with a kernel attached: %d\n", code);
    SHOW(clCompileProgram(program, 0, NULL, "-DN=1", 0, NULL, NULL, NULL, NULL));
    build_with_callback(program, "-DN=2");
    show_program("after builds that were refused", program);
    if (code != CL_SUCCESS) /* or the kernel is no longer one */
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

/* What the driver refuses of a kernel, it must learn from the binary. */
static void show_settings(cl_program program, const char *name)
{
    static const size_t sizes[] = {1, 2, 4, 8, 16};
    static const char zeros[16];
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_uint count = 0;
    if (!kernel)
        return;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    for (cl_uint i = 0; i <= count; i++) {
        printf("setting argument %u of %s:", i, name);
        for (size_t j = 0; j < sizeof sizes / sizeof *sizes; j++)
            printf(" %d", clSetKernelArg(kernel, i, sizes[j], zeros));
        printf(", and with no value: %d\n", clSetKernelArg(kernel, i, 256, NULL));
    }
    show_work_groups(kernel, devices[0]);
    clReleaseKernel(kernel);
}

static void show_binaries(cl_program program)
{
    size_t sizes[MOST_DEVICES] = {0}, size = 0;
    unsigned char *binaries[MOST_DEVICES];
    SHOW(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &size));
    SHOW(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, 1, sizes, NULL));
    printf("binary sizes: %zu bytes, the first is %s\n", size, *sizes ? "some" : "zero");
    for (cl_uint i = 0; i < device_count; i++)
        binaries[i] = malloc(sizes[i] + 1);
    SHOW(clGetProgramInfo(program, CL_PROGRAM_BINARIES, size, binaries, NULL));
    cl_program again = clCreateProgramWithBinary(context, device_count, devices, sizes,
                                                 (const unsigned char **)binaries, NULL, NULL);
    SHOW(clBuildProgram(again, 0, NULL, NULL, NULL, NULL));
    SHOW(clReleaseProgram(again));
    for (cl_uint i = 0; i < device_count; i++)
        free(binaries[i]);
}

static void observe_built(const char *source, const char *options)
{
    cl_program program = built(source, options);
    if (!program)
        return;
    show_program("as it was built", program);
    show_kernels(program);
    show_binaries(program);
    clReleaseProgram(program);
}

static void observe_arguments(void)
{
    cl_program programs[] = {built(rich_source, "-cl-kernel-arg-info"), built(joined, "-DN=2")};
    show_settings(programs[0], "shared");
    show_settings(programs[1], "zeta");
    clReleaseProgram(programs[0]);
    clReleaseProgram(programs[1]);
}

static void observe_clones(void)
{
    cl_program program = built(joined, "-DN=2");
    cl_kernel kernel = clCreateKernel(program, "middle", NULL);
    cl_kernel clone = is_modern ? clCloneKernel(kernel, NULL) : NULL;
    if (clone) {
        show_kernel(clone, program);
        clReleaseKernel(clone);
    }
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

static void observe_launches(void)
{
    static const struct {
        size_t global, local;
    } shapes[] = {{4, 2}, {4, 4}, {4, 0}, {5, 2}, {1 << 20, 1 << 20}};
    cl_program program = built(joined, "-DN=2");
    cl_kernel kernel = clCreateKernel(program, "zeta", NULL);
    cl_command_queue queue = clCreateCommandQueue(context, devices[0], 0, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
    const cl_float4 zeros = {{0}};
    SHOW(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &shapes->global, &shapes->local, 0, NULL,
                                NULL));
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, 64, NULL);
    clSetKernelArg(kernel, 2, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 3, sizeof(cl_uint), &zeros);
    clSetKernelArg(kernel, 4, sizeof zeros, &zeros);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        printf("launch of %zu by %zu: %d\n", shapes[i].global, shapes[i].local,
               clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &shapes[i].global,
                                      shapes[i].local ? &shapes[i].local : NULL, 0, NULL, NULL));
    SHOW(clFinish(queue));
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

/* A built program is no input for the linker, but may be compiled again and so become one. */
static void observe_separate_steps(void)
{
    cl_program program = create();
    cl_int code;
    SHOW(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    cl_program linked = clLinkProgram(context, 0, NULL, "", 1, &program, NULL, NULL, &code);
    printf("linking what was built: %d\n", code);
    if (linked)
        clReleaseProgram(linked);
    SHOW(clCompileProgram(program, 0, NULL, "-DN=2", 0, NULL, NULL, NULL, NULL));
    SHOW_QUERY("binary type", clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BINARY_TYPE);
    SHOW(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    SHOW_QUERY("binary type", clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BINARY_TYPE);
    SHOW(clReleaseProgram(program));
}

static cl_program compiled(const char *source, const char *options)
{
    const char *text = "int twice(int x);\n#define OFFSET 3\n", *name = "parts/twice.h";
    cl_program header = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    SHOW(clCompileProgram(program, 0, NULL, options, 1, &header, &name, NULL, NULL));
    SHOW(clReleaseProgram(header));
    return program;
}

static cl_program linked(const char *options, cl_uint count, const cl_program *inputs)
{
    cl_int code = 1;
    cl_program program = clLinkProgram(context, 0, NULL, options, count, inputs, NULL, NULL, &code);
    printf("link with [%s]: %d, a program: %d\n", options ? options : "none", code,
           program != NULL);
    return program;
}

static const char *caller_source =
    "#include \"parts/twice.h\"\n"
    "kernel void middle(global int *out) { out[0] = twice(N) + OFFSET; }\n"
    "kernel void alpha(global int *out, local int *scratch) {}\n"
    "kernel void zeta(void) {}\n";
static const char *callee_source = "int twice(int x) { return 2 * x; }\n";

static void show_step(const char *title, cl_program program)
{
    cl_int code;
    show_program(title, program);
    SHOW_QUERY("kernel count", clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS);
    SHOW(!clCreateKernel(program, "twice", &code) ? code : 1);
    show_references(program);
}

static void observe_objects(void)
{
    cl_program object = compiled(callee_source, "  -D N=2 ");
    show_step("an object", object);
    cl_program library = linked("-create-library", 1, &object);
    SHOW(clReleaseProgram(object));
    show_step("a library", library);
    SHOW(clReleaseProgram(library));
}

static void observe_links(void)
{
    cl_program inputs[] = {compiled(caller_source, "-DN=2 -cl-kernel-arg-info"),
                           compiled(callee_source, NULL)};
    cl_program program = linked(NULL, 2, inputs);
    SHOW(clReleaseProgram(inputs[1]));
    SHOW(clReleaseProgram(inputs[0]));
    show_program("linked", program);
    show_kernels(program);
    show_binaries(program);
    SHOW(clReleaseProgram(program));
}

static void observe_link_callbacks(void)
{
    struct notice notices[2] = {0};
    cl_program object = create();
    cl_int code;
    SHOW(clCompileProgram(object, 0, NULL, "-DN=2", 0, NULL, NULL, on_built, &notices[0]));
    for (int waited = 0; !notices[0].calls && waited < 60000; waited++)
        usleep(1000);
    cl_program program =
        clLinkProgram(context, device_count, devices, "", 1, &object, on_built, &notices[1], &code);
    for (int waited = 0; program && !notices[1].calls && waited < 60000; waited++)
        usleep(1000);
    for (int i = 0; i < 2; i++)
        printf("calls: %d, own program: %d, status then: %d\n", notices[i].calls,
               notices[i].program == (i ? program : object), notices[i].status);
    SHOW(code);
    SHOW(clReleaseProgram(program));
    SHOW(clReleaseProgram(object));
}

static void observe_link_mistakes(void)
{
    cl_program object = compiled(callee_source, NULL), broken = compiled("not OpenCL C", NULL);
    cl_int code;
    SHOW_QUERY("status", clGetProgramBuildInfo, broken, devices[0], CL_PROGRAM_BUILD_STATUS);
    linked("", 0, &object);
    linked("", 1, NULL);
    SHOW(!clLinkProgram(context, 1, NULL, "", 1, &object, NULL, NULL, &code) ? code : 1);
    SHOW(!clLinkProgram(context, 0, NULL, "", 1, &object, NULL, &code, &code) ? code : 1);
    cl_program program = linked("-no-such-option", 1, &object);
    if (program)
        clReleaseProgram(program);
    SHOW(clReleaseProgram(broken));
    SHOW(clReleaseProgram(object));
}

/* OpenCL does not allow it, and some drivers do. */
static void observe_link_rebuilt(void)
{
    cl_program inputs[] = {compiled(caller_source, "-DN=2"), compiled(callee_source, NULL)};
    cl_program program = linked("", 2, inputs);
    SHOW(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    SHOW_QUERY("status", clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_STATUS);
    show_kernels(program);
    SHOW(clReleaseProgram(program));
    SHOW(clReleaseProgram(inputs[1]));
    SHOW(clReleaseProgram(inputs[0]));
}

/* What a driver still shows of an earlier build after a failed one is not defined, or compared. */
static void observe_failures(void)
{
    static const char *const options[] = {"-DN=2 -no-such-option", "-DN=)"};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        cl_program program = create();
        SHOW(clBuildProgram(program, 0, NULL, options[i], NULL, NULL));
        show_program(options[i], program);
        SHOW(clReleaseProgram(program));
    }
    cl_program program = create();
    cl_int code;
    SHOW(clBuildProgram(program, 0, NULL, "-DN=2", NULL, NULL));
    SHOW(clBuildProgram(program, 0, NULL, "-DN=)", NULL, NULL));
    SHOW_QUERY("status", clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_STATUS);
    cl_kernel kernel = clCreateKernel(program, "middle", &code);
    printf("a kernel after that: %d\n", code);
    if (kernel)
        clReleaseKernel(kernel);
    SHOW(clReleaseProgram(program));
}

/* An extension's functions come from the driver itself, and some take a program. */
static void observe_extensions(void)
{
    cl_int(CL_API_CALL * find_variable)(cl_device_id, cl_program, const char *, size_t *, void **) =
        clGetExtensionFunctionAddressForPlatform(platform, "clGetDeviceGlobalVariablePointerINTEL");
    cl_program program = find_variable ? built(rich_source, "-DVARIABLES -cl-std=CL2.0") : NULL;
    if (!program)
        return;
    size_t size = 0;
    void *address = NULL;
    SHOW(find_variable(devices[0], program, "counter", &size, &address));
    printf("the variable: %zu bytes, %s\n", size, address ? "somewhere" : "nowhere");
    clReleaseProgram(program);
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

/* Last of all, since NVIDIA's driver keeps to -Werror in the process's later builds. */
static void observe_warning_as_error(void)
{
    cl_program program = create();
    SHOW(clBuildProgram(program, 0, NULL, "-DN=2 -Werror", NULL, NULL));
    show_build(program, devices[0]);
    SHOW(clReleaseProgram(program));
}

static void observe_plain(void)
{
    observe_built(joined, "-DN=2");
}

static void observe_memory(void)
{
    observe_built(rich_source, "-cl-kernel-arg-info");
}

/* PoCL tells these two apart, and Kiln gives them one key. */
static void observe_no_options(void)
{
    observe_built(rich_source, NULL);
    observe_built(rich_source, "");
}

static void observe_images(void)
{
    observe_built(rich_source, "-DIMAGES -cl-kernel-arg-info");
}

static void observe_variables(void)
{
    observe_built(rich_source, "-DVARIABLES -cl-std=CL2.0");
}

/* Those that launch come last. */
static const struct {
    const char *name;
    void (*observe)(void);
    bool builds; /* it is about clBuildProgram() itself */
} parts[] = {
    {"plain", observe_plain, false},
    {"memory", observe_memory, false},
    {"no-options", observe_no_options, true},
    {"images", observe_images, false},
    {"variables", observe_variables, false},
    {"arguments", observe_arguments, false},
    {"clones", observe_clones, false},
    {"queries", observe_queries, true},
    {"mistakes", observe_mistakes, true},
    {"failures", observe_failures, true},
    {"separate-steps", observe_separate_steps, true},
    {"objects", observe_objects, true},
    {"links", observe_links, true},
    {"link-callbacks", observe_link_callbacks, true},
    {"link-mistakes", observe_link_mistakes, true},
    {"link-rebuilt", observe_link_rebuilt, true},
    {"lifetimes", observe_lifetimes, true},
    {"extensions", observe_extensions, true},
    {"results", observe_results, true},
    {"launches", observe_launches, false},
    {"warning-as-error", observe_warning_as_error, true},
};

static bool is_given(char **arguments, const char *word)
{
    while (*arguments && strcmp(*arguments, word) != 0)
        arguments++;
    return *arguments != NULL;
}

static bool open_context(void)
{
    char version[256] = "";
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &device_count))
        return false;
    is_modern = strcmp(version, "OpenCL 2.1") >= 0;
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, NULL);
    return context != NULL;
}

int main(int argc, char **argv)
{
    const size_t count = sizeof parts / sizeof *parts;
    if (argc == 2 && is_given(argv, "--list")) {
        for (size_t i = 0; i < count; i++)
            puts(parts[i].name);
        return 0;
    }
    any_order = is_given(argv, "--any-order");
    setvbuf(stdout, NULL, _IOLBF, 0);
    snprintf(joined, sizeof joined, "%.*s%s%s", (int)(strstr(strings[0], "not") - strings[0]),
             strings[0], strings[1], strings[2]);
    if (!open_context() ||
        (is_given(argv, "--runtime") && kiln_open(&runtime, NULL, context, *devices, NULL, NULL)))
        return 1;
    const bool only_built = runtime || is_given(argv, "--built");
    for (size_t i = 0; i < count; i++)
        if (is_given(argv, parts[i].name) && !(only_built && parts[i].builds))
            parts[i].observe();
    kiln_close(runtime);
    return clReleaseContext(context) != CL_SUCCESS;
}
