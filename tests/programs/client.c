/*
 * An OpenCL program that knows nothing of Kiln. Its arguments are steps, done in order:
 *
 *   source=FILE       creates a program           options=TEXT   for the builds that follow
 *   binary=FILE       the same from a binary      devices=02     those to build for; default: all
 *   il=FILE           the same from IL            build          prints the log if it fails
 *   save=FILE         writes the first binary     separately     compiles, then links
 *   run[=G[,L[,O]]]   launches `answer` on each device that was last built for, prints out[0]
 *   threads=N         N threads each run the built source 8 times, building 4 of them anew
 *   together          builds for each device on a thread of its own
 *   background        builds with a callback      malformed      compiles with headers missing
 *   divide            moves to a sub-device       regardless     `run` ignores the last failure
 *   header=NAME       embeds the program so       compile        compiles it, and makes it an input
 *   link[=OPTIONS]    links the inputs            input, drop    adds it as one; forgets the last
 *   khr               `il` and `constant` use the extension      constant=ID,VALUE
 *   set=NAME=VALUE    sets a variable, or with no value removes it
 *   spawn=COMMAND   abort   pause (makes the file `paused` first)   exit=N
 *
 * A failed build is printed and then ignored, as careless programs do.
 */
#include <CL/cl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_DEVICES = 8,
    MOST_THREADS = 64,
    MOST_INPUTS = 8,
    MOST_BYTES = 1 << 20
};

static cl_context context;
static cl_device_id all[MOST_DEVICES], chosen[MOST_DEVICES];
static cl_uint all_count, chosen_count;
static cl_program program;
static bool built;
static const char *options;
static char bytes[MOST_BYTES];
static cl_int code;
static cl_program inputs[MOST_INPUTS], headers[MOST_INPUTS];
static const char *header_names[MOST_INPUTS];
static cl_uint input_count, header_count;
static cl_platform_id platform;
static __typeof__(clCreateProgramWithIL) *create_module = clCreateProgramWithIL;
static __typeof__(clSetProgramSpecializationConstant) *set_constant =
    clSetProgramSpecializationConstant;

static void check(cl_int result, const char *what)
{
    if (result == CL_SUCCESS)
        return;
    printf("%s failed: %d\n", what, result);
    exit(3);
}

#define CHECK(call) check(call, #call)

static size_t read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    check(!file, path);
    const size_t size = fread(bytes, 1, sizeof bytes - 1, file);
    bytes[size] = 0;
    fclose(file);
    return size;
}

static void replace_program(cl_program next)
{
    check(code, "creating the program");
    if (program)
        CHECK(clReleaseProgram(program));
    program = next;
}

static void create(char kind, const char *path)
{
    const size_t size = read_file(path);
    const char *text = bytes;
    const unsigned char *binary = (const unsigned char *)bytes;
    replace_program(kind == 's' ? clCreateProgramWithSource(context, 1, &text, &size, &code)
                    : kind == 'i'
                        ? create_module(context, bytes, size, &code)
                        : clCreateProgramWithBinary(context, 1, all, &size, &binary, NULL, &code));
}

static void note_build(cl_int result)
{
    built = result == CL_SUCCESS;
    if (built)
        return;
    cl_build_status status;
    char log[4096] = "";
    cl_device_id device = chosen_count ? chosen[0] : all[0];
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                NULL));
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    printf("build failed: %d, status %d: %s\n", result, status, log);
}

static void build_separately(void)
{
    note_build(clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    if (built)
        replace_program(clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, &code));
}

static void keep(cl_program *list, cl_uint *count)
{
    check(*count == MOST_INPUTS, "keeping the program");
    CHECK(clRetainProgram(list[(*count)++] = program));
}

static void compile(void)
{
    note_build(clCompileProgram(program, chosen_count, chosen_count ? chosen : NULL, options,
                                header_count, header_count ? headers : NULL,
                                header_count ? header_names : NULL, NULL, NULL));
    if (built)
        keep(inputs, &input_count);
}

static void link_inputs(const char *link_options)
{
    cl_int result;
    cl_program linked = clLinkProgram(context, chosen_count, chosen_count ? chosen : NULL,
                                      link_options, input_count, inputs, NULL, NULL, &result);
    built = false;
    if (!linked) {
        printf("link failed: %d\n", result);
        return;
    }
    replace_program(linked);
    note_build(result);
}

static void use_extension(void)
{
    create_module = clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    check(!create_module, "finding clCreateProgramWithILKHR");
    void *own =
        clGetExtensionFunctionAddressForPlatform(platform, "clSetProgramSpecializationConstant");
    if (own)
        set_constant = own;
}

static void specialise(const char *numbers)
{
    char *end;
    const cl_uint id = strtoul(numbers, &end, 10), value = strtoul(end + 1, NULL, 10);
    CHECK(set_constant(program, id, sizeof value, &value));
}

/* Returns false if it is no step of separate compiling, or of IL. */
static bool step_of_parts(const char *name, const char *value)
{
    if (!strcmp(name, "header")) {
        keep(headers, &header_count);
        header_names[header_count - 1] = value;
    } else if (!strcmp(name, "compile")) {
        compile();
    } else if (!strcmp(name, "input")) {
        keep(inputs, &input_count);
    } else if (!strcmp(name, "drop")) {
        CHECK(!input_count || clReleaseProgram(inputs[--input_count]));
    } else if (!strcmp(name, "link")) {
        link_inputs(value);
    } else if (!strcmp(name, "khr")) {
        use_extension();
    } else if (!strcmp(name, "constant")) {
        specialise(value);
    } else {
        return false;
    }
    return true;
}

static void *build_for(void *device)
{
    CHECK(clBuildProgram(program, 1, device, options, NULL, NULL));
    return NULL;
}

static void build_together(void)
{
    pthread_t threads[MOST_DEVICES];
    const cl_uint count = all_count;
    for (cl_uint i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, build_for, &all[i]));
    for (cl_uint i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL));
    built = true;
}

static void CL_CALLBACK ignore(cl_program which, void *data)
{
    (void)which, (void)data;
}

static void divide(void)
{
    const cl_device_partition_property one[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    CHECK(clCreateSubDevices(all[0], one, 1, all, &all_count));
    CHECK(clReleaseContext(context));
    context = clCreateContext(NULL, all_count, all, NULL, NULL, &code);
    check(code, "clCreateContext");
}

static void save(const char *path)
{
    size_t sizes[MOST_DEVICES];
    unsigned char *binaries[MOST_DEVICES] = {(unsigned char *)bytes};
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    check(sizes[0] > sizeof bytes, "fitting the binary");
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, all_count * sizeof *binaries, binaries,
                           NULL));
    FILE *file = fopen(path, "wb");
    check(!file || fwrite(bytes, 1, sizes[0], file) != sizes[0] || fclose(file), path);
}

/* `shape` is the global size, the local size or 0, and the offset. */
static cl_int launch(cl_kernel kernel, cl_device_id device, const size_t shape[3])
{
    cl_int answer = -1, result;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &result);
    check(result, "clCreateCommandQueue");
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof answer, &answer, &result);
    check(result, "clCreateBuffer");
    CHECK(clSetKernelArg(kernel, 0, sizeof out, &out));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &shape[2], shape, shape[1] ? &shape[1] : NULL, 0,
                                 NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof answer, &answer, 0, NULL, NULL));
    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseCommandQueue(queue));
    return answer;
}

static void run(const char *numbers)
{
    size_t shape[3] = {1};
    for (size_t i = 0; *numbers && i < 3; i++) {
        char *end;
        shape[i] = strtoul(numbers, &end, 10);
        numbers = end + (*end == ',');
    }
    if (!built)
        return;
    cl_kernel kernel = clCreateKernel(program, "answer", &code);
    check(code, "clCreateKernel");
    for (cl_uint i = 0; i < (chosen_count ? chosen_count : all_count); i++)
        printf("%d\n", launch(kernel, chosen_count ? chosen[i] : all[i], shape));
    CHECK(clReleaseKernel(kernel));
}

/* Each round works on a program of its own, and on the one that all threads share. */
static void *work(void *total)
{
    for (int round = 0; round < 8; round++) {
        const char *text = bytes;
        cl_int result = CL_SUCCESS;
        cl_program own = round % 2 ? program : clCreateProgramWithSource(context, 1, &text, 0, 0);
        CHECK(round % 2 ? clRetainProgram(own) : clBuildProgram(own, 0, NULL, options, NULL, NULL));
        cl_kernel kernel = clCreateKernel(own, "answer", &result);
        check(result, "clCreateKernel");
        CHECK(clReleaseProgram(own));

        cl_program parent;
        cl_uint count;
        size_t size;
        CHECK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof parent, &parent, NULL));
        check(parent != own, "CL_KERNEL_PROGRAM");
        CHECK(clGetProgramInfo(parent, CL_PROGRAM_SOURCE, 0, NULL, &size));
        check(size != strlen(text) + 1, "CL_PROGRAM_SOURCE");
        CHECK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
        *(long *)total += launch(kernel, all[0], (size_t[3]){1});
        CHECK(clReleaseKernel(kernel));
    }
    return NULL;
}

static void run_threads(long count)
{
    pthread_t threads[MOST_THREADS];
    long totals[MOST_THREADS] = {0}, sum = 0;
    check(count > MOST_THREADS, "threads");
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &totals[i]));
    for (long i = 0; i < count; i++) {
        CHECK(pthread_join(threads[i], NULL));
        sum += totals[i];
    }
    printf("%ld\n", sum);
}

static void choose_devices(const char *digits)
{
    for (chosen_count = 0; *digits && chosen_count < MOST_DEVICES; digits++)
        chosen[chosen_count++] = all[(*digits - '0') % MOST_DEVICES];
}

static void set_variable(const char *setting)
{
    char name[64];
    const int length = (int)strcspn(setting, "=");
    snprintf(name, sizeof name, "%.*s", length, setting);
    CHECK(setting[length] ? setenv(name, setting + length + 1, 1) : unsetenv(name));
}

static void step(const char *name, const char *value)
{
    if (!strcmp(name, "source") || !strcmp(name, "binary") || !strcmp(name, "il"))
        create(*name, value);
    else if (!strcmp(name, "options"))
        options = value;
    else if (!strcmp(name, "devices"))
        choose_devices(value);
    else if (!strcmp(name, "build"))
        note_build(
            clBuildProgram(program, chosen_count, chosen_count ? chosen : NULL, options, 0, 0));
    else if (!strcmp(name, "together"))
        build_together();
    else if (!strcmp(name, "background"))
        note_build(clBuildProgram(program, 0, NULL, options, ignore, NULL));
    else if (!strcmp(name, "malformed"))
        printf("%d\n", clCompileProgram(program, 0, NULL, options, 1, NULL, NULL, NULL, NULL));
    else if (!strcmp(name, "divide"))
        divide();
    else if (!strcmp(name, "regardless"))
        built = true;
    else if (!strcmp(name, "separately"))
        build_separately();
    else if (!strcmp(name, "save"))
        save(value);
    else if (!strcmp(name, "run"))
        run(value);
    else if (!strcmp(name, "threads"))
        run_threads(strtol(value, NULL, 10));
    else if (!strcmp(name, "set"))
        set_variable(value);
    else if (!strcmp(name, "spawn"))
        CHECK(system(value));
    else if (!strcmp(name, "abort"))
        abort();
    else if (!strcmp(name, "pause"))
        CHECK(!freopen("paused", "w", stdout) || pause());
    else if (!strcmp(name, "exit"))
        exit((int)strtol(value, NULL, 10));
    else
        check(!step_of_parts(name, value), name);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, all, &all_count));
    context = clCreateContext(NULL, all_count, all, NULL, NULL, &code);
    check(code, "clCreateContext");
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *name = strsep(&value, "=");
        step(name, value ? value : "");
    }
    while (input_count)
        CHECK(clReleaseProgram(inputs[--input_count]));
    while (header_count)
        CHECK(clReleaseProgram(headers[--header_count]));
    replace_program(NULL);
    CHECK(clReleaseContext(context));
    return 0;
}
