/*
 * A fake OpenCL 1.2 driver, for faults that real ones will not show on demand, and for tests with
 * thousands of entries. The real loader loads it: call `use_fake_driver` in a command test, or set
 * OCL_ICD_VENDORS to $BUILD/tests/libfake.so.
 *
 * Its compiler takes no time. It follows includes, finds each `kernel void NAME(...)`, and
 * evaluates no #if. An #error outside every #if fails the build. A kernel whose first statement is
 * `out[0] = A + 2;`, a sum of numbers and macros, writes that int to its first argument; any other
 * does nothing.
 *
 * Like a real driver, it aborts on a damaged binary and refuses another device's. It takes one of
 * another driver version, whose kernels then give wrong answers.
 *
 * FAKE_DEVICES     device names, comma-separated; "A,A,B" is two identical devices and another.
 *                  Where there is a semicolon, only those separate.
 * FAKE_PLATFORM    the platform's name
 * FAKE_COMPILER    a library that each build of source opens
 * FAKE_DEVICE_VERSION  the devices' version
 * FAKE_VERSION     the driver's version
 * FAKE_EXTENSIONS  the devices' extensions
 * FAKE_CAPABILITY  NVIDIA's compute capability, such as 90; with none or 0 its queries fail
 * FAKE_IL          if set, the devices take SPIR-V: see modules.c
 * FAKE_LINK        if set, programs can be compiled, and linked one at a time
 * FAKE_PAD         bytes added to each binary; they are distinct, and deflate to about half
 * FAKE_DELAY       microseconds that each build and each launch takes
 * FAKE_WORK        microseconds of processor time that each build of source takes
 * FAKE_LAUNCHES    how many launches of a process succeed; later ones are enqueued, then fail
 * FAKE_LAZY        if set, a binary is complete only once every kernel has been created. Creating
 *                  a kernel of an incomplete one is logged as `compile`.
 * FAKE_ASYNC       if set, a build with a callback succeeds, and is then twice seen in progress
 * FAKE_GLOBALS     bytes of program-scope variables that each program claims
 * FAKE_CUBINS      if set, under the name "NVIDIA CUDA", binaries can be finished: see own_code.c
 * FAKE_MESA        if set, it compiles at its start and at each load, as Rusticl: see mesa_cache.c
 * FAKE_LOSES       what a binary loses: "constants", or the code of a "link"
 * FAKE_LOG         a file that gets the line "STEP DEVICE [OPTIONS]" for each step below, and
 *                  "leak" if a process exits with objects unreleased
 * FAKE_FAULTS      STEP:ACTION or STEP:ACTION:TEXT, comma-separated. With TEXT, it applies only
 *                  where "DEVICE [OPTIONS]" holds that text. OPTIONS are the source build's.
 *
 *   STEP    build   clBuildProgram() of source
 *           export  CL_PROGRAM_BINARY_SIZES and CL_PROGRAM_BINARIES
 *           create  clCreateProgramWithBinary()
 *           load    clBuildProgram() of a binary
 *           kernel  creating a kernel of a binary
 *           own     compiling its own code for a context: see own_code.c
 *           launch  clEnqueueNDRangeKernel()
 *           empty   a launch that runs nothing, in its stead: see mesa_cache.c
 *           cubin   the same for a kernel of a cubin, after `launch`
 *           Those of Kiln's probe are `probe-build` and so on, so that tests can tell them apart.
 *   ACTION  fail, crash, hang or slow (half a second), at any step
 *           wrong   `export` gives an empty binary, `load` loses the last kernel, `kernel`
 *                   reports one argument too many, and `launch` and `cubin` compute nothing
 */
#include "tests/fake/driver.h"

#include "cache/file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

cl_icd_dispatch fake_dispatch;
static atomic_uint live_objects;

const char *fake_setting(const char *name, const char *usual)
{
    const char *value = getenv(name);
    return value ? value : usual;
}

static void add_to_log(const char *line)
{
    const char *path = getenv("FAKE_LOG");
    const int fd = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
    if (fd >= 0) {
        kiln_file_write(fd, (const uint8_t *)line, strlen(line));
        close(fd);
    }
}

__attribute__((destructor)) static void log_leaks(void)
{
    if (live_objects)
        add_to_log("leak\n");
}

void fake_crash(void)
{
    prctl(PR_SET_DUMPABLE, 0); /* no core file */
    signal(SIGABRT, SIG_DFL);
    abort();
}

static enum fake_outcome act(const char *action)
{
    if (!strcmp(action, "fail"))
        return FAKE_FAIL;
    if (!strcmp(action, "wrong"))
        return FAKE_WRONG;
    if (!strcmp(action, "slow")) {
        usleep(500000);
        return FAKE_FINE;
    }
    if (strcmp(action, "hang"))
        fake_crash();
    for (;;)
        pause();
}

enum fake_outcome fake_step(const char *step, const char *device, const char *options)
{
    struct kiln_arena arena = {0};
    const char *line = kiln_arena_format(&arena, "%s %s [%s]\n", step, device, options);
    add_to_log(line);
    const unsigned long delay = strtoul(fake_setting("FAKE_DELAY", "0"), NULL, 10);
    if (!strcmp(step, "build") && getenv("FAKE_COMPILER") &&
        !dlopen(getenv("FAKE_COMPILER"), RTLD_LAZY))
        abort();
    if (delay && (!strcmp(step, "build") || !strcmp(step, "launch")))
        usleep((useconds_t)delay);
    const long work = strcmp(step, "build") ? 0 : strtol(fake_setting("FAKE_WORK", "0"), NULL, 10);
    const clock_t start = work ? clock() : 0;
    while (work && (double)(clock() - start) * 1e6 / CLOCKS_PER_SEC < (double)work)
        ;

    enum fake_outcome outcome = FAKE_FINE;
    char *faults = kiln_arena_format(&arena, "%s", fake_setting("FAKE_FAULTS", ""));
    for (char *fault; !outcome && (fault = strsep(&faults, ","));) {
        const char *where = strsep(&fault, ":"), *action = strsep(&fault, ":");
        if (action && !strcmp(where, step) && (!fault || strstr(line + strlen(step), fault)))
            outcome = act(action);
    }
    kiln_arena_release(&arena);
    return outcome;
}

enum fake_outcome fake_program_step(const char *step, const char *device,
                                    const struct fake_image *image)
{
    const bool probe = image->kernels.count && !strcmp(image->kernels.items->name, FAKE_PROBE);
    char name[32];
    snprintf(name, sizeof name, "%s%s", probe ? "probe-" : "", step);
    return fake_step(name, device, image->options);
}

void *fake_create(size_t size, struct fake_object *parent, cl_int *code)
{
    struct fake_object *object = calloc(1, size);
    object->dispatch = &fake_dispatch;
    object->references = 1;
    object->parent = parent;
    if (parent)
        parent->references++;
    live_objects++;
    fake_refuse(code, CL_SUCCESS);
    return object;
}

void *fake_refuse(cl_int *code, cl_int why)
{
    if (code)
        *code = why;
    return NULL;
}

cl_int fake_retain(struct fake_object *object)
{
    object->references++;
    return CL_SUCCESS;
}

cl_int fake_release(struct fake_object *object)
{
    while (object && !--object->references) {
        struct fake_object *parent = object->parent;
        if (object->sibling_count)
            --*object->sibling_count;
        kiln_arena_release(&object->arena);
        free(object);
        live_objects--;
        object = parent;
    }
    return CL_SUCCESS;
}

cl_int fake_answer(struct fake_query query, const void *value, size_t size)
{
    if (query.out && query.room < size)
        return CL_INVALID_VALUE;
    if (query.out && size)
        memcpy(query.out, value, size);
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

cl_int fake_answer_text(struct fake_query query, const char *text)
{
    return fake_answer(query, text, strlen(text) + 1);
}

static void install(void)
{
    fake_install_devices(&fake_dispatch);
    fake_install_programs(&fake_dispatch);
    fake_install_modules(&fake_dispatch);
    fake_install_kernels(&fake_dispatch);
    fake_install_queues(&fake_dispatch);
    fake_dispatch.clGetExtensionFunctionAddress = clGetExtensionFunctionAddress;
}

/* The only exported name: the loader asks it for the two calls that it starts from. */
void *clGetExtensionFunctionAddress(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    if (!strcmp(name, "clIcdGetPlatformIDsKHR"))
        return (void *)fake_dispatch.clGetPlatformIDs;
    return strcmp(name, "clGetPlatformInfo") ? NULL : (void *)fake_dispatch.clGetPlatformInfo;
}
