#include "runtime/host/drivers/pocl_guard.h"

#include "runtime/host/drivers/pocl_folder.h"
#include "runtime/host/fork.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * Kiln does not see a command buffer's launch if a program with libkiln looked this function up
 * before its first hit, nor the sizes that clUpdateMutableCommandsKHR() sets. PoCL then compiles
 * an undeclared shape. With no bitcode, version 7 and later stop the process instead.
 */
#define RECORD_LAUNCH "clCommandNDRangeKernelKHR"

/* How every handle begins. */
struct icd_object {
    cl_icd_dispatch *table;
    /* In version 2 of cl_khr_icd, if the table has its tag: a loader may call through this one. */
    cl_icd_dispatch *loader_table;
};

#define ICD2_TAG (sizeof(intptr_t) == 4 ? 0x434C3331 : 0x4F50454E434C3331)

/* Of cl_khr_command_buffer, whose versions differ only in what the pointers lead to. */
typedef cl_int CL_API_CALL launch_recorder(void *commands, cl_command_queue, const void *properties,
                                           cl_kernel, cl_uint dimensions, const size_t *offset,
                                           const size_t *global, const size_t *local,
                                           cl_uint wait_count, const cl_uint *waits, cl_uint *point,
                                           void *command);

/* What a driver's table had, before Kiln got in front. */
struct driver {
    struct kiln_pocl_library library;
    const struct driver *next;
    __typeof__(clEnqueueNDRangeKernel) *enqueue_range;
    __typeof__(clEnqueueTask) *enqueue_task;
    __typeof__(clGetExtensionFunctionAddressForPlatform) *get_function;
    launch_recorder *record_launch; /* or NULL */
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
    struct kiln_builder builder = {guard->library->table, NULL, &part->code.device, 1};
    guard->library->table->clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof builder.context,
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
    guard->library->table->clGetProgramBuildInfo(program, guard->parts.items[0].code.device,
                                                 CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                                 NULL);
    return status;
}

/* PoCL has the binaries as they came, but for the folders that they name. */
static cl_int restore_folders(const struct kiln_pocl_guard *guard, uint8_t *const *binaries,
                              cl_program program)
{
    cl_uint count = 0; /* PoCL takes two parts of one device as one */
    const cl_int code = guard->library->table->clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES,
                                                                sizeof count, &count, NULL);
    for (size_t i = 0; i < count && i < guard->parts.count; i++)
        if (binaries[i])
            kiln_pocl_set_folder(binaries[i], guard->parts.items[i].code.binary.folder);
    return code;
}

static cl_int CL_API_CALL get_program_info(cl_program program, cl_program_info name, size_t size,
                                           void *value, size_t *size_ret)
{
    const struct kiln_pocl_guard *guard = guard_of(program);
    const bool sizes = name == CL_PROGRAM_BINARY_SIZES;
    if ((!sizes && name != CL_PROGRAM_BINARIES) || status_of(program) != CL_BUILD_SUCCESS)
        return guard->library->table->clGetProgramInfo(program, name, size, value, size_ret);
    if (guard->has_bitcode) {
        const cl_int code =
            guard->library->table->clGetProgramInfo(program, name, size, value, size_ret);
        return code || sizes || !value ? code : restore_folders(guard, value, program);
    }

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
        return guard_of(program)->library->table->clBuildProgram(program, count, devices, options,
                                                                 notify, user_data);
    if (notify)
        notify(program, user_data);
    return CL_INVALID_OPERATION;
}

/* By its table or a guard's copy, which kernels inherit. NULL if Kiln is not in front of it. */
static const struct driver *find_driver(const cl_icd_dispatch *table)
{
    const struct driver *driver = drivers;
    while (driver && driver->library.table->clCreateContext != table->clCreateContext)
        driver = driver->next;
    return driver;
}

static bool ready_code(const struct driver *driver, const struct kiln_enqueued *launch)
{
    cl_program program;
    if (driver->library.table->clGetKernelInfo(launch->kernel, CL_KERNEL_PROGRAM, sizeof program,
                                               &program, NULL) ||
        ((struct icd_object *)program)->table->clGetProgramInfo != get_program_info)
        return true;
    const struct kiln_pocl_guard *guard = guard_of(program);
    char folder[PATH_MAX];
    kiln_pocl_program_folder(folder, guard->library, program);
    for (size_t i = 0; i < guard->parts.count; i++) {
        if (i)
            kiln_pocl_folder_number(folder, i);
        if (!kiln_pocl_code_ready(&guard->parts.items[i].code, guard->library, folder,
                                  guard->temporary, launch))
            return false;
    }
    return true;
}

static uint64_t hash_sizes(uint64_t hash, const size_t *sizes, cl_uint dimensions)
{
    for (cl_uint i = 0; i < 3; i++)
        hash = (hash ^ (sizes && i < dimensions ? sizes[i] : 0)) * 0x9E3779B97F4A7C15u;
    return hash;
}

static bool choose_local(size_t out[3], const struct kiln_enqueued *launch, cl_device_id device)
{
    const struct driver *driver = find_driver(((struct icd_object *)launch->kernel)->table);
    return kiln_pocl_local_size(out, &driver->library, launch, device);
}

static cl_int report(struct kiln_enqueued *launch, cl_int code)
{
    kiln_launch_watcher *watcher = watching;
    if (!watcher || code != CL_SUCCESS)
        return code;
    const cl_uint count = launch->dimensions;
    launch->hash =
        hash_sizes(hash_sizes(hash_sizes(1, launch->offset, count), launch->global, count),
                   launch->local, count);
    launch->choose_local = choose_local;
    watcher(launch);
    return code;
}

static cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local,
                                        cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    const struct driver *driver = find_driver(((struct icd_object *)queue)->table);
    struct kiln_enqueued launch = {kernel, dimensions, offset, global, local, .queue = queue};
    if (!ready_code(driver, &launch))
        return CL_OUT_OF_RESOURCES;
    return report(&launch, driver->enqueue_range(queue, kernel, dimensions, offset, global, local,
                                                 wait_count, waits, event));
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                       const cl_event *waits, cl_event *event)
{
    const struct driver *driver = find_driver(((struct icd_object *)queue)->table);
    const size_t one = 1;
    struct kiln_enqueued launch = {kernel, 1, .global = &one, .local = &one, .queue = queue};
    if (!ready_code(driver, &launch))
        return CL_OUT_OF_RESOURCES;
    return report(&launch, driver->enqueue_task(queue, kernel, wait_count, waits, event));
}

/* A command buffer does not begin with a table in every version, so the kernel names the driver. */
static cl_int CL_API_CALL record_launch(void *commands, cl_command_queue queue,
                                        const void *properties, cl_kernel kernel,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local,
                                        cl_uint wait_count, const cl_uint *waits, cl_uint *point,
                                        void *command)
{
    const struct driver *driver = kernel ? find_driver(((struct icd_object *)kernel)->table) : NULL;
    if (!driver || !driver->record_launch)
        return CL_INVALID_KERNEL;
    struct kiln_enqueued launch = {kernel, dimensions, offset, global, local, .queue = queue};
    if (!ready_code(driver, &launch))
        return CL_OUT_OF_RESOURCES;
    return report(&launch,
                  driver->record_launch(commands, queue, properties, kernel, dimensions, offset,
                                        global, local, wait_count, waits, point, command));
}

static void *CL_API_CALL get_function(cl_platform_id platform, const char *name)
{
    void *address =
        find_driver(((struct icd_object *)platform)->table)->get_function(platform, name);
    launch_recorder *wrapper = record_launch;
    if (address && !strcmp(name, RECORD_LAUNCH))
        memcpy(&address, &wrapper, sizeof address);
    return address;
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
 * in front since, such as a second copy of this code.
 */
static bool replace_entries(cl_icd_dispatch *table, const struct driver *driver)
{
    if (table->clEnqueueNDRangeKernel != driver->enqueue_range)
        return true;
    if (!is_writable(table))
        return false;
    __atomic_store_n(&table->clGetExtensionFunctionAddressForPlatform, get_function,
                     __ATOMIC_RELEASE);
    __atomic_store_n(&table->clEnqueueTask, enqueue_task, __ATOMIC_RELEASE);
    __atomic_store_n(&table->clEnqueueNDRangeKernel, enqueue_range, __ATOMIC_RELEASE);
    return true;
}

/*
 * The driver's table outlives a plug-in that holds this code, and another thread may be on its way
 * through it at any moment. So that plug-in stays loaded. This fails for the program itself.
 */
static void stay_loaded(void)
{
    Dl_info info;
    if (dladdr((const void *)&drivers, &info) &&
        !dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

static bool is_icd(const cl_icd_dispatch *cl, cl_platform_id platform)
{
    struct kiln_arena arena = {0};
    const char *extensions;
    kiln_info_text(&extensions, cl, (struct kiln_subject){.platform = platform},
                   CL_PLATFORM_EXTENSIONS, &arena);
    const bool icd = extensions && strstr(extensions, "cl_khr_icd");
    kiln_arena_release(&arena);
    return icd;
}

/* Under the lock. */
static const struct driver *add_driver(const struct kiln_pocl_library *library,
                                       cl_platform_id platform)
{
    const cl_icd_dispatch *table = library->table;
    struct driver *driver = malloc(sizeof *driver);
    if (!driver)
        return NULL;
    *driver = (struct driver){*library,
                              drivers,
                              table->clEnqueueNDRangeKernel,
                              table->clEnqueueTask,
                              table->clGetExtensionFunctionAddressForPlatform,
                              NULL};
    *(void **)&driver->record_launch = driver->get_function(platform, RECORD_LAUNCH);
    drivers = driver;
    return driver;
}

static const struct kiln_pocl_library *get_in_front(const cl_icd_dispatch *cl,
                                                    cl_platform_id platform)
{
    if (!platform || !is_icd(cl, platform))
        return NULL;
    const struct icd_object *object = (struct icd_object *)platform;
    /* The dynamic linker is not called under the lock: a constructor may come here under its own.
     */
    const struct driver *driver = find_driver(object->table);
    struct kiln_pocl_library library;
    if (!driver) {
        if (!kiln_pocl_library_open(&library, object->table, platform))
            return NULL;
        stay_loaded();
    }
    pthread_mutex_lock(&driver_lock);
    if (!driver && !(driver = find_driver(object->table)))
        driver = add_driver(&library, platform);
    bool in_front = driver && replace_entries(object->table, driver);
    if (in_front && (uintptr_t)object->table->clGetPlatformIDs == ICD2_TAG && object->loader_table)
        in_front = replace_entries(object->loader_table, driver);
    pthread_mutex_unlock(&driver_lock);
    return in_front ? &driver->library : NULL;
}

const struct kiln_pocl_library *kiln_pocl_library_of(const cl_icd_dispatch *cl, cl_device_id device)
{
    cl_platform_id platform = NULL;
    cl->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return get_in_front(cl, platform);
}

void kiln_pocl_guard_watch(const cl_icd_dispatch *cl, cl_device_id device,
                           kiln_launch_watcher *watcher)
{
    watching = watcher;
    kiln_pocl_library_of(cl, device);
}

void kiln_pocl_guard_extension(const cl_icd_dispatch *cl, cl_platform_id platform, const char *name)
{
    if (!strcmp(name, RECORD_LAUNCH))
        get_in_front(cl, platform);
}

struct kiln_pocl_guard *kiln_pocl_guard_new(const struct kiln_pocl_library *library)
{
    struct kiln_pocl_guard *guard = calloc(1, sizeof *guard);
    if (!guard)
        return NULL;
    guard->table = *library->table;
    guard->table.clGetPlatformIDs = NULL; /* with no tag, every loader calls through this table */
    guard->table.clUnloadCompiler = NULL;
    guard->table.clGetProgramInfo = get_program_info;
    guard->table.clBuildProgram = build_program;
    guard->library = library;
    return guard;
}

void kiln_pocl_guard_free(struct kiln_pocl_guard *guard)
{
    kiln_arena_release(&guard->arena);
    free(guard);
}

void kiln_pocl_guard_program(struct kiln_pocl_guard *guard, cl_program program)
{
    ((struct icd_object *)program)->table = &guard->table;
}
