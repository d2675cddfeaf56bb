/* Inside a worker: one variant, from source to finished binary. */
#include "compiler/counts/compile_times.h"
#include "compiler/drivers/driver.h"
#include "compiler/drivers/failure.h"
#include "runtime/core/opencl/export.h"
#include "runtime/host/loader.h"

/* Whether a program is of use, now that listing its kernels gave `code`. If not, says why. */
static bool has_use(struct reply *reply, bool executable, cl_int code, struct kiln_arena *arena)
{
    if (code != CL_SUCCESS) {
        reply->problem = opencl_problem("creating its kernels", code, arena);
        return false;
    }
    if (executable && !reply->entry.kernels.count) {
        reply->entry.state = KILN_ENTRY_SKIPPED;
        reply->entry.note = NO_KERNEL_NOTE;
        return false;
    }
    return true;
}

static void export_program(struct reply *reply, struct session *session, cl_program program,
                           const struct request *request, struct kiln_arena *arena)
{
    struct kiln_entry *entry = &reply->entry;
    cl_device_id device = session->device.id;
    const bool executable = kiln_unit_is_executable(&request->unit);
    const struct stopwatch creating = stopwatch_start();
    cl_int code = executable
                      ? kiln_export_kernels(&entry->kernels, &kiln_loader, program, device, arena)
                      : CL_SUCCESS;
    if (!has_use(reply, executable, code, arena))
        return;
    /* Some drivers compile a kernel as it is created, and a program creates at least one. */
    if (executable)
        reply->compile_time += stopwatch_read(creating) / entry->kernels.count;
    const struct driver *driver = driver_of(&session->device.target);
    reply->last = executable && driver->fills_cache;
    if (driver->reuse && request->binary.size)
        driver->reuse(program, request->binary, session, arena);
    const struct stopwatch exporting = stopwatch_start();
    code = kiln_export_binary(&reply->binary, &kiln_loader, program, device, arena);
    const uint64_t export_time = stopwatch_read(exporting);
    if (code != CL_SUCCESS) {
        entry->state = KILN_ENTRY_FAILED;
        entry->note = code == CL_INVALID_BINARY ? "the driver gave an empty binary"
                                                : opencl_problem("reading its binary", code, arena);
        return;
    }
    entry->state = KILN_ENTRY_PLAIN;
    if (executable && driver->finish && request->finishing != FINISH_NOTHING)
        driver->finish(reply, session, request, arena);
    /*
     * Such a driver compiles each kernel at its first launch, and every kernel for an export. With
     * no launch to go by, a program is sure to have waited only for one of them.
     */
    if (driver->bakes_launches && entry->state == KILN_ENTRY_FINISHED && !entry->baked.count)
        reply->compile_time += export_time / entry->kernels.count;
}

static void report_failure(struct reply *reply, const kiln_error *error, struct kiln_arena *arena)
{
    const cl_int code = kiln_error_opencl(error);
    if (kiln_refuses_options(code))
        reply->problem = "the driver refuses its options";
    else if (kiln_error_status(error) == KILN_ERROR_BUILD)
        reply->problem = FORMAT(arena, "%s", kiln_error_message(error));
    else
        reply->problem = opencl_problem("the build", code, arena);
    reply->compile_error = failure_is_lasting(error);
    if (reply->compile_error && !failure_is_of_flattening(error))
        reply->entry.failure = (uint32_t)-code;
}

/* Gives the reply the log. Returns NULL if that is of a failure. */
static cl_program build(struct reply *reply, const struct session *session,
                        const struct kiln_unit *unit, bool wants_warnings, struct kiln_arena *arena)
{
    const struct kiln_builder builder = {&kiln_loader, session->context, &session->device.id, 1};
    cl_program program;
    kiln_error *error = NULL;
    const struct driver *driver = driver_of(&session->device.target);
    if (driver->forget_programs)
        driver->forget_programs(session, arena);
    const struct stopwatch building = stopwatch_start();
    const kiln_status status = kiln_build_unit(&program, &builder, unit, "it", &error);
    reply->compile_time = stopwatch_read(building);
    if (status != KILN_OK) {
        reply->log = driver_relocate_log(session, kiln_error_log(error), unit, arena);
        report_failure(reply, error, arena);
        kiln_error_free(error);
        return NULL;
    }
    const char *log = kiln_build_log(&kiln_loader, program, session->device.id, arena);
    reply->entry.log = driver_relocate_log(session, log, unit, arena);
    if (wants_warnings)
        reply->entry.warnings = driver_hidden_warnings(session, unit, arena);
    return program;
}

void serve_compile(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena)
{
    const struct driver *driver = driver_of(&session->device.target);
    if (driver->before_compiling && request->finishing != FINISH_NOTHING &&
        (reply->problem = driver->before_compiling(session, arena))) {
        reply->only_plain = true;
        return;
    }
    cl_program program = build(reply, session, &request->unit, request->wants_warnings, arena);
    if (!program)
        return;
    export_program(reply, session, program, request, arena);
    kiln_loader.clReleaseProgram(program);
}

/* Some drivers compile a kernel as it is created, so that is only for one that gives no names. */
static cl_int name_kernels(struct kiln_kernels *out, cl_program program, cl_device_id device,
                           struct kiln_arena *arena)
{
    size_t size = 0;
    if (kiln_loader.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size))
        return kiln_export_kernels(out, &kiln_loader, program, device, arena);
    char *names = NEW(arena, char, size + 1);
    const cl_int code =
        size ? kiln_loader.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL)
             : CL_SUCCESS;
    for (const char *name; (name = strsep(&names, ";"));)
        if (*name)
            PUSH(arena, *out, (struct kiln_kernel){.name = name});
    return code;
}

/* Returns false if only a whole build can tell. */
static bool diagnose_object(struct reply *reply, const struct session *session,
                            struct kiln_unit unit, struct kiln_arena *arena)
{
    const struct driver *driver = driver_of(&session->device.target);
    if (!driver->read_object || unit.form != KILN_FORM_SOURCE || unit.object)
        return false;
    unit.object = true;
    /* Or the driver's cache could give a whole build this object, which has not been linked. */
    unit.options = FORMAT(arena, "-D__KILN_OBJECT__ %s", unit.options);
    struct reply found = {.entry.state = KILN_ENTRY_PLAIN};
    cl_program object = build(&found, session, &unit, false, arena);
    const bool known = !object || driver->read_object(&found.entry.kernels, object, session, arena);
    if (object)
        kiln_loader.clReleaseProgram(object);
    if (known)
        *reply = found;
    return known;
}

void serve_diagnose(struct reply *reply, const struct session *session,
                    const struct request *request, struct kiln_arena *arena)
{
    if (diagnose_object(reply, session, request->unit, arena))
        return;
    cl_program program = build(reply, session, &request->unit, request->wants_warnings, arena);
    if (!program)
        return;
    struct kiln_entry *entry = &reply->entry;
    const bool executable = kiln_unit_is_executable(&request->unit);
    const cl_int code =
        executable ? name_kernels(&entry->kernels, program, session->device.id, arena) : CL_SUCCESS;
    if (has_use(reply, executable, code, arena))
        entry->state = KILN_ENTRY_PLAIN;
    kiln_loader.clReleaseProgram(program);
}
