/*
 * Rusticl's binary is SPIR-V, from which each load compiles NIR and then machine code, unless
 * Mesa's cache has them. So finishing leaves the binary as it is. It loads it as a program would,
 * and takes the entries that have appeared in the worker's cache.
 *
 * A worker builds one program. llvmpipe writes into its code how many kernels the process has had,
 * and radeonsi does not write again what it still has in memory.
 */
#include "compiler/counts/compile_times.h"
#include "compiler/drivers/driver.h"
#include "compiler/drivers/mesa_launch.h"
#include "compiler/drivers/own_code.h"
#include "compiler/worker/quiet.h"
#include "runtime/host/drivers/mesa_cache.h"
#include "runtime/host/drivers/rusticl.h"
#include "runtime/host/loader.h"

#include <stdlib.h>
#include <unistd.h>

/* The "device" of the entries that turn source into SPIR-V, which a binary has no use for. */
#define FRONT_END "rusticl"

enum {
    LARGEST_SAMPLE = 1 << 20,
    MOST_FORMS = 3 /* of one kernel, that mesa_launch_kernel() has llvmpipe compile */
};

/* What a worker knows from its first finished build on. */
static struct {
    bool started;
    bool launches;
    cl_command_queue queue;
    struct kiln_map own; /* the names of the entries that the driver made for itself */
} worker;

/* Whatever the user has chosen, a worker's cache is on, has room, and has a file for each entry. */
static void prepare(void)
{
    static const char *const settings[] = {
        "MESA_GLSL_CACHE_DISABLE",    "MESA_GLSL_CACHE_MAX_SIZE",
        "MESA_SHADER_CACHE_MAX_SIZE", "MESA_DISK_CACHE_SINGLE_FILE",
        "MESA_DISK_CACHE_DATABASE",   "MESA_DISK_CACHE_COMBINE_RW_WITH_RO_FOZ"};
    for (size_t i = 0; i < KILN_COUNT(settings); i++)
        unsetenv(settings[i]);
    must_succeed(!setenv("MESA_SHADER_CACHE_DISABLE", "false", 1) &&
                 !setenv("MESA_DISK_CACHE_MULTI_FILE", "true", 1));
}

/* A Radeon fills, copies and reads with kernels of the driver's own, by the size and its rest. */
static void use_buffer(cl_context context, cl_command_queue queue, size_t size)
{
    static const uint8_t pattern[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    static uint8_t host[LARGEST_SAMPLE];
    cl_int code;
    cl_mem from = kiln_loader.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, host, &code);
    cl_mem to = kiln_loader.clCreateBuffer(context, 0, size, NULL, &code);
    if (from && to) {
        for (size_t each = 1; each <= sizeof pattern && size % each == 0; each *= 2)
            kiln_loader.clEnqueueFillBuffer(queue, to, pattern, each, 0, size, 0, NULL, NULL);
        kiln_loader.clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, size, host, 0, NULL, NULL);
        kiln_loader.clEnqueueCopyBuffer(queue, from, to, 0, 0, size, 0, NULL, NULL);
        kiln_loader.clEnqueueReadBuffer(queue, to, CL_TRUE, 0, size, host, 0, NULL, NULL);
    }
    if (from)
        kiln_loader.clReleaseMemObject(from);
    if (to)
        kiln_loader.clReleaseMemObject(to);
}

static void open_queue(const struct session *session)
{
    cl_int code;
    worker.queue = kiln_loader.clCreateCommandQueue(session->context, session->device.id, 0, &code);
}

/* Sizes that are no multiple of 4, and offsets, are too many to try. */
static void make_own_code(struct session *session)
{
    static const size_t sizes[] = {16, 32, 256, 4 << 10, 64 << 10, LARGEST_SAMPLE};
    open_queue(session);
    for (size_t i = 0; worker.queue && i < KILN_COUNT(sizes); i++)
        for (size_t less = 0; less < 16; less += 4)
            use_buffer(session->context, worker.queue, sizes[i] - less);
    quiet_await();
}

/*
 * Leaves only the driver's own entries. Mesa writes none that it finds, so the next build would
 * lack those that it shares with this one.
 */
static struct kiln_driver_code take_entries(const struct session *session, struct kiln_arena *arena)
{
    quiet_await();
    const struct kiln_driver_code all = own_code_list(session, &worker.own, arena);
    const char *folder = own_code_folder(session, arena);
    struct kiln_driver_code wanted = {0};
    KILN_EACH (const struct kiln_code_file, file, all.files) {
        unlink(FORMAT(arena, "%s/%s", folder, file->name));
        if (strcmp(kiln_mesa_cache.device_of(file->name, file->contents), FRONT_END))
            PUSH(arena, wanted.files, *file);
    }
    return wanted;
}

static bool compiles_at_launch(const struct session *session)
{
    return kiln_code_is_for_processor(&kiln_mesa_cache, session->device.target.device_name);
}

static const char *before_compiling(struct session *session, struct kiln_arena *arena)
{
    if (!worker.started) {
        worker.started = true;
        open_queue(session);
        quiet_await();
        const struct kiln_driver_code own = own_code_list(session, &worker.own, arena);
        KILN_EACH (const struct kiln_code_file, file, own.files)
            set_add(&worker.own, kiln_key_of_text(file->name));
        worker.launches = compiles_at_launch(session);
        if (worker.launches && !(worker.queue && mesa_launch_is_safe(session, worker.queue)))
            return "llvmpipe cannot be made to compile a kernel without running it";
    }
    take_entries(session, arena);
    return NULL;
}

/* Returns whether each kernel is compiled now. Older releases start only when one is created. */
static bool compile_kernels(cl_program program, const struct kiln_entry *entry,
                            struct kiln_bytes binary)
{
    bool all = true;
    KILN_EACH (const struct kiln_kernel, known, entry->kernels) {
        cl_int code;
        cl_kernel kernel = kiln_loader.clCreateKernel(program, known->name, &code);
        all &=
            kernel && (!worker.launches || mesa_launch_kernel(worker.queue, kernel, known, binary));
        if (kernel)
            kiln_loader.clReleaseKernel(kernel);
    }
    return all;
}

static void finish(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena)
{
    /* The load must find the NIR in the cache, as it will in a program. */
    quiet_await();
    cl_int code;
    cl_program program =
        kiln_build_binaries(&kiln_loader, session->context, 1, &session->device.id,
                            &reply->binary.size, &reply->binary.data, request->options, &code);
    if (!program)
        return; /* the check says so */
    const struct stopwatch launching = stopwatch_start();
    const bool all = compile_kernels(program, &reply->entry, reply->binary);
    /* A program is sure to have waited only for one form of one kernel. */
    if (all && worker.launches)
        reply->compile_time += stopwatch_read(launching) / MOST_FORMS / reply->entry.kernels.count;
    const struct kiln_driver_code entries = take_entries(session, arena);
    kiln_loader.clReleaseProgram(program);
    reply->entry.driver_code = own_code_encode(entries, arena);
    if (!entries.files.count)
        reply->entry.note = "the driver has put nothing in its cache";
    else if (all)
        reply->entry.state = KILN_ENTRY_FINISHED;
}

static struct kiln_bytes before_loading(const struct session *session,
                                        const struct request *request, struct kiln_arena *arena)
{
    const struct kiln_target *target = &session->device.target;
    kiln_driver_code_add(request->entry.driver_code, KILN_DRIVER_RUSTICL, target->driver_version);
    return kiln_rusticl_renamed(request->binary, target->device_name, arena);
}

const struct driver driver_rusticl = {
    .finishing = "SPIR-V, with the entries of Mesa's cache",
    .revision = 1,
    .fills_cache = true,
    .hides_warnings = true,
    .start_folder = KILN_MESA_FILES,
    .source_name = "input.cl",
    .prepare = prepare,
    .make_own_code = make_own_code,
    .before_compiling = before_compiling,
    .finish = finish,
    .before_loading = before_loading,
};
