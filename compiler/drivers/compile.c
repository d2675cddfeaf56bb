/* Inside a worker: one variant, from source to finished binary. */
#include "compiler/drivers/driver.h"
#include "runtime/export.h"

static void export_program(struct reply *reply, struct session *session, cl_program program,
                           const struct request *request, struct kiln_arena *arena)
{
    struct kiln_entry *entry = &reply->entry;
    cl_device_id device = session->device.id;
    cl_int code = kiln_export_kernels(&entry->kernels, &kiln_loader, program, device, arena);
    if (code != CL_SUCCESS) {
        reply->problem = opencl_problem("creating its kernels", code, arena);
        return;
    }
    if (!entry->kernels.count) {
        entry->state = KILN_ENTRY_SKIPPED;
        entry->note = "it has no kernel: is a -D missing?";
        return;
    }
    code = kiln_export_binary(&reply->binary, &kiln_loader, program, device, arena);
    if (code != CL_SUCCESS) {
        entry->state = KILN_ENTRY_FAILED;
        entry->note = code == CL_INVALID_BINARY ? "the driver gave an empty binary"
                                                : opencl_problem("reading its binary", code, arena);
        return;
    }
    entry->state = KILN_ENTRY_PLAIN;
    const struct driver *driver = driver_of(&session->device.target);
    if (driver->finish && request->finishing != FINISH_NOTHING)
        driver->finish(reply, session, request, arena);
}

void serve_compile(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena)
{
    const struct kiln_traits *driver = kiln_traits_of(&session->device.target);
    cl_program program;
    kiln_error *error = NULL;
    const kiln_status status =
        kiln_build_source(&program, &kiln_loader, session->context, session->device.id,
                          request->source, request->options, "it", &error);
    if (status == KILN_OK) {
        const char *log = kiln_build_log(&kiln_loader, program, session->device.id, arena);
        reply->entry.log = driver_relocate_log(driver, log, request->source, arena);
        export_program(reply, session, program, request, arena);
        clReleaseProgram(program);
        return;
    }
    const cl_int code = kiln_error_opencl(error);
    reply->compile_error = status == KILN_ERROR_BUILD;
    reply->problem = code == CL_BUILD_PROGRAM_FAILURE   ? "it does not compile"
                     : code == CL_INVALID_BUILD_OPTIONS ? "the driver refuses its options"
                                                        : opencl_problem("the build", code, arena);
    reply->log = driver_relocate_log(driver, kiln_error_log(error), request->source, arena);
    kiln_error_free(error);
}
