#include "runtime/drivers/pocl_guard.h"

#include "runtime/fork.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* How every handle begins. */
struct icd_object {
    cl_icd_dispatch *table;
    /* In version 2 of cl_khr_icd, if the table has its tag: a loader may call through this one. */
    cl_icd_dispatch *loader_table;
};

#define ICD2_TAG (sizeof(intptr_t) == 4 ? 0x434C3331 : 0x4F50454E434C3331)

/* What a driver's table had, before Kiln got in front. */
struct driver {
    const struct driver *next;
    const cl_icd_dispatch *table;
    __typeof__(clEnqueueNDRangeKernel) *enqueue_range;
    __typeof__(clEnqueueTask) *enqueue_task;
};

static const struct driver *_Atomic drivers;
static kiln_launch_watcher *_Atomic watching;
static pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t export_lock = PTHREAD_MUTEX_INITIALIZER;

KILN_AFTER_FORK(reset_locks)
{
    kiln_lock_reset(&driver_lock);
    kiln_lock_reset(&export_lock);
}

static struct kiln_pocl_guard *guard_of(cl_program program)
{
    return (struct kiln_pocl_guard *)((struct icd_object *)program)->table;
}

static struct kiln_bytes exported(struct kiln_pocl_part *part, cl_program program)
{
    struct kiln_pocl_guard *guard = guard_of(program);
    struct kiln_builder builder = {guard->driver, NULL, &part->device, 1};
    guard->driver->clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof builder.context,
                                    &builder.context, NULL);
    pthread_mutex_lock(&export_lock);
    kiln_pocl_export_make(&part->export, &part->code.binary, &builder, &guard->arena);
    const struct kiln_bytes binary = part->export.ready;
    pthread_mutex_unlock(&export_lock);
    return binary;
}

static cl_build_status status_of(cl_program program)
{
    const struct kiln_pocl_guard *guard = guard_of(program);
    cl_build_status status = CL_BUILD_ERROR;
    guard->driver->clGetProgramBuildInfo(program, guard->parts.items[0].device,
                                         CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
    return status;
}

static cl_int CL_API_CALL get_program_info(cl_program program, cl_program_info name, size_t size,
                                           void *value, size_t *size_ret)
{
    const struct kiln_pocl_guard *guard = guard_of(program);
    const bool sizes = name == CL_PROGRAM_BINARY_SIZES;
    if ((!sizes && name != CL_PROGRAM_BINARIES) || status_of(program) != CL_BUILD_SUCCESS)
        return guard->driver->clGetProgramInfo(program, name, size, value, size_ret);

    const size_t needed = guard->parts.count * (sizes ? sizeof(size_t) : sizeof(unsigned char *));
    if (value && size < needed)
        return CL_INVALID_VALUE;
    if (size_ret)
        *size_ret = needed;
    for (size_t i = 0; value && i < guard->parts.count; i++) {
        const struct kiln_bytes binary = exported(&guard->parts.items[i], program);
        if (sizes)
            ((size_t *)value)[i] = binary.size;
        else if (binary.size && ((unsigned char **)value)[i])
            memcpy(((unsigned char **)value)[i], binary.data, binary.size);
    }
    return CL_SUCCESS;
}

/* A second build is refused in the way that PoCL refuses one of a program that has kernels. */
static cl_int CL_API_CALL build_program(cl_program program, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        void(CL_CALLBACK *notify)(cl_program, void *),
                                        void *user_data)
{
    if (status_of(program) == CL_BUILD_NONE)
        return guard_of(program)->driver->clBuildProgram(program, count, devices, options, notify,
                                                         user_data);
    if (notify)
        notify(program, user_data);
    return CL_INVALID_OPERATION;
}

static const struct driver *find_driver(const cl_icd_dispatch *table)
{
    const struct driver *driver = drivers;
    while (driver && driver->table != table)
        driver = driver->next;
    return driver;
}

static bool ensure_code(const struct driver *driver, cl_kernel kernel, uint64_t shape)
{
    cl_program program;
    if (driver->table->clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL) ||
        ((struct icd_object *)program)->table->clGetProgramInfo != get_program_info)
        return true;
    /* A name that does not fit stays empty, and then every kernel is seen to. */
    char name[1024];
    *name = 0;
    driver->table->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    KILN_EACH (const struct kiln_pocl_part, part, guard_of(program)->parts)
        if (!kiln_pocl_code_ensure(&part->code, name, shape))
            return false;
    return true;
}

static uint64_t hash_sizes(uint64_t hash, const size_t *sizes, cl_uint dimensions)
{
    for (cl_uint i = 0; i < 3; i++)
        hash = (hash ^ (sizes && i < dimensions ? sizes[i] : 0)) * 0x9E3779B97F4A7C15u;
    return hash;
}

static cl_int report(const struct kiln_enqueued *launch, cl_int code)
{
    kiln_launch_watcher *watcher = watching;
    if (watcher && code == CL_SUCCESS)
        watcher(launch);
    return code;
}

static cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local,
                                        cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    const struct driver *driver = find_driver(((struct icd_object *)queue)->table);
    const cl_uint valid = dimensions <= 3 ? dimensions : 0;
    const uint64_t shape =
        hash_sizes(hash_sizes(hash_sizes(1, offset, valid), global, valid), local, valid);
    if (!ensure_code(driver, kernel, shape))
        return CL_OUT_OF_RESOURCES;
    return report(&(struct kiln_enqueued){kernel, dimensions, offset, global, local, shape},
                  driver->enqueue_range(queue, kernel, dimensions, offset, global, local,
                                        wait_count, waits, event));
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                       const cl_event *waits, cl_event *event)
{
    const struct driver *driver = find_driver(((struct icd_object *)queue)->table);
    if (!ensure_code(driver, kernel, 0))
        return CL_OUT_OF_RESOURCES;
    const size_t one = 1;
    return report(&(struct kiln_enqueued){kernel, 1, .global = &one, .local = &one},
                  driver->enqueue_task(queue, kernel, wait_count, waits, event));
}

/* The kernel copies one byte onto itself, and reports a page where a store would be a fault. */
static bool is_writable(cl_icd_dispatch *table)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    const bool writable = write(ends[1], &table->clGetPlatformInfo, 1) == 1 &&
                          read(ends[0], &table->clGetPlatformInfo, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return writable;
}

/*
 * Only over the entries that were found at first. Others are Kiln's, or those of whatever has got
 * in front since, such as a second copy of this code; the first are back if the driver is reloaded.
 */
static bool replace_entries(cl_icd_dispatch *table, const struct driver *driver)
{
    if (table->clEnqueueNDRangeKernel != driver->enqueue_range)
        return true;
    if (!is_writable(table))
        return false;
    __atomic_store_n(&table->clEnqueueTask, enqueue_task, __ATOMIC_RELEASE);
    __atomic_store_n(&table->clEnqueueNDRangeKernel, enqueue_range, __ATOMIC_RELEASE);
    return true;
}

static const struct driver *add_driver(const cl_icd_dispatch *table)
{
    struct driver *driver = malloc(sizeof *driver);
    if (!driver)
        return NULL;
    *driver = (struct driver){drivers, table, table->clEnqueueNDRangeKernel, table->clEnqueueTask};
    drivers = driver;
    return driver;
}

static bool is_icd(const cl_icd_dispatch *cl, cl_device_id device)
{
    struct kiln_arena arena = {0};
    struct kiln_subject subject = {0};
    const char *extensions = NULL;
    if (!cl->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof subject.platform, &subject.platform,
                             NULL))
        kiln_info_text(&extensions, cl, subject, CL_PLATFORM_EXTENSIONS, &arena);
    const bool icd = extensions && strstr(extensions, "cl_khr_icd");
    kiln_arena_release(&arena);
    return icd;
}

const cl_icd_dispatch *kiln_pocl_guard_launches(const cl_icd_dispatch *cl, cl_device_id device)
{
    if (!is_icd(cl, device))
        return NULL;
    const struct icd_object *object = (struct icd_object *)device;
    pthread_mutex_lock(&driver_lock);
    const struct driver *driver = find_driver(object->table);
    if (!driver)
        driver = add_driver(object->table);
    bool guarded = driver && replace_entries(object->table, driver);
    if (guarded && (uintptr_t)object->table->clGetPlatformIDs == ICD2_TAG && object->loader_table)
        guarded = replace_entries(object->loader_table, driver);
    pthread_mutex_unlock(&driver_lock);
    return guarded ? object->table : NULL;
}

void kiln_pocl_guard_watch(const cl_icd_dispatch *cl, cl_device_id device,
                           kiln_launch_watcher *watcher)
{
    watching = watcher;
    kiln_pocl_guard_launches(cl, device);
}

struct kiln_pocl_guard *kiln_pocl_guard_new(const cl_icd_dispatch *driver)
{
    struct kiln_arena arena = {0};
    struct kiln_pocl_guard *guard = kiln_arena_array(&arena, 1, sizeof *guard);
    if (!guard)
        return NULL;
    guard->table = *driver;
    guard->table.clGetPlatformIDs = NULL; /* with no tag, every loader calls through this table */
    guard->table.clUnloadCompiler = NULL;
    guard->table.clGetProgramInfo = get_program_info;
    guard->table.clBuildProgram = build_program;
    guard->driver = driver;
    guard->arena = arena;
    return guard;
}

void kiln_pocl_guard_program(struct kiln_pocl_guard *guard, cl_program program)
{
    ((struct icd_object *)program)->table = &guard->table;
}
