/*
 * A program that opens OpenCL loaders by hand. Its arguments are steps, done in order:
 *
 *   open=FILE   opens a loader, and makes it the current one     use=N    the Nth that was opened
 *   close       closes the current one, and fills its place      env=A=B  sets a variable
 *   probe       prints the first platform's name                 loaded   prints "stays" or "gone"
 *   build=N     builds a kernel that gives N + 1, and prints what it gave, or the error
 *   late=N      the same from a destructor, while the process ends
 */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_LOADERS = 8
};

static struct loader {
    const char *path;
    void *library;
} loaders[MOST_LOADERS], *current;
static int loader_count;
static const char *late;

#define CALL(name) ((__typeof__(name) *)dlsym(current->library, #name))

static void probe(void)
{
    cl_platform_id platform;
    char name[256] = "none";
    if (CALL(clGetPlatformIDs)(1, &platform, NULL) == CL_SUCCESS)
        CALL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    puts(name);
}

static cl_int run(cl_context context, cl_device_id device, cl_program program)
{
    const size_t one = 1;
    cl_int answer = -1;
    cl_kernel kernel = CALL(clCreateKernel)(program, "answer", NULL);
    cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_mem out = CALL(clCreateBuffer)(context, 0, sizeof answer, NULL, NULL);
    CALL(clSetKernelArg)(kernel, 0, sizeof out, &out);
    CALL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer)(queue, out, CL_TRUE, 0, sizeof answer, &answer, 0, NULL, NULL);
    CALL(clReleaseMemObject)(out);
    CALL(clReleaseCommandQueue)(queue);
    CALL(clReleaseKernel)(kernel);
    return answer;
}

static cl_int build(const char *number)
{
    const char *source = "kernel void answer(global int *out) { out[0] = N + 1; }\n";
    char options[32];
    cl_platform_id platform;
    cl_device_id device;
    cl_int code;
    snprintf(options, sizeof options, "-DN=%s", number);
    if ((code = CALL(clGetPlatformIDs)(1, &platform, NULL)) ||
        (code = CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)))
        return code;
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = CALL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    code = CALL(clBuildProgram)(program, 0, NULL, options, NULL, NULL);
    const cl_int result = code ? code : run(context, device, program);
    CALL(clReleaseProgram)(program);
    CALL(clReleaseContext)(context);
    return result;
}

/* A pointer into the closed loader must not land in its next copy, and work by luck. */
static void close_loader(void)
{
    Dl_info old;
    dladdr(dlsym(current->library, "clGetPlatformIDs"), &old);
    dlclose(current->library);
    (void)mmap(old.dli_fbase, 1 << 15, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void show_whether_loaded(void)
{
    void *library = dlopen(current->path, RTLD_NOW | RTLD_NOLOAD);
    puts(library ? "stays" : "gone");
    if (library)
        dlclose(library);
}

__attribute__((destructor)) static void build_late(void)
{
    if (late)
        printf("%d\n", build(late));
}

static void take_step(const char *step, char *value)
{
    if (!strcmp(step, "open") && loader_count < MOST_LOADERS) {
        current = &loaders[loader_count++];
        *current = (struct loader){value, dlopen(value, RTLD_NOW)};
    } else if (!strcmp(step, "env")) {
        putenv(value);
    } else if (!current || !current->library) {
        exit(2);
    } else if (!strcmp(step, "use")) {
        current = &loaders[strtoul(value, NULL, 10) % MOST_LOADERS];
    } else if (!strcmp(step, "close")) {
        close_loader();
    } else if (!strcmp(step, "probe")) {
        probe();
    } else if (!strcmp(step, "loaded")) {
        show_whether_loaded();
    } else if (!strcmp(step, "build")) {
        printf("%d\n", build(value));
    } else if (!strcmp(step, "late")) {
        late = value;
    } else {
        abort();
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *step = strsep(&value, "=");
        take_step(step, value ? value : "");
    }
    return 0;
}
