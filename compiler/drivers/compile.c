/* Inside a worker: one variant, from source to finished binary. */
#include "compiler/drivers/driver.h"
#include "compiler/drivers/failure.h"
#include "runtime/core/opencl/export.h"
#include "runtime/host/loader.h"

static void export_program(struct reply *reply, struct session *session, cl_program program,
                           const struct request *request, struct kiln_arena *arena)
{
    struct kiln_entry *entry = &reply->entry;
    cl_device_id device = session->device.id;
    const bool executable = kiln_unit_is_executable(&request->unit);
    cl_int code = executable
                      ? kiln_export_kernels(&entry->kernels, &kiln_loader, program, device, arena)
                      : CL_SUCCESS;
    if (code != CL_SUCCESS) {
        reply->problem = opencl_problem("creating its kernels", code, arena);
        return;
    }
    if (executable && !entry->kernels.count) {
        entry->state = KILN_ENTRY_SKIPPED;
        entry->note = NO_KERNEL_NOTE;
        return;
    }
    const struct driver *driver = driver_of(&session->device.target);
    reply->last = executable && driver->fills_cache;
    if (driver->reuse && request->binary.size)
        driver->reuse(program, request->binary, session, arena);
    code = kiln_export_binary(&reply->binary, &kiln_loader, program, device, arena);
    if (code != CL_SUCCESS) {
        entry->state = KILN_ENTRY_FAILED;
        entry->note = code == CL_INVALID_BINARY ? "the driver gave an empty binary"
                                                : opencl_problem("reading its binary", code, arena);
        return;
    }
    entry->state = KILN_ENTRY_PLAIN;
    if (executable && driver->finish && request->finishing != FINISH_NOTHING)
        driver->finish(reply, session, request, arena);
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

void serve_compile(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena)
{
    const struct kiln_builder builder = {&kiln_loader, session->context, &session->device.id, 1};
    const struct driver *driver = driver_of(&session->device.target);
    if (driver->before_compiling && request->finishing != FINISH_NOTHING &&
        (reply->problem = driver->before_compiling(session, arena))) {
        reply->only_plain = true;
        return;
    }
    cl_program program;
    kiln_error *error = NULL;
    if (kiln_build_unit(&program, &builder, &request->unit, "it", &error) != KILN_OK) {
        reply->log = driver_relocate_log(session, kiln_error_log(error), &request->unit, arena);
        report_failure(reply, error, arena);
        kiln_error_free(error);
        return;
    }
    const char *log = kiln_build_log(&kiln_loader, program, session->device.id, arena);
    reply->entry.log = driver_relocate_log(session, log, &request->unit, arena);
    export_program(reply, session, program, request, arena);
    kiln_loader.clReleaseProgram(program);
}
