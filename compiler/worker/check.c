#include "compiler/worker/check.h"

#include "compiler/drivers/driver.h"
#include "compiler/opencl_error.h"
#include "runtime/core/drivers/handlers.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/opencl/export.h"
#include "runtime/host/loader.h"

#include <stdlib.h>

/* Some drivers drop attributes and argument info from a binary: only what remains must agree. */
static const char *difference(const struct kiln_kernel *built, const struct kiln_kernel *loaded)
{
    if (built->argument_count != loaded->argument_count)
        return "number of arguments";
    if (!kiln_range_equal(&built->required_size, &loaded->required_size))
        return "required work-group size";
    for (size_t i = 0; i < built->parameters.count && i < loaded->parameters.count; i++) {
        const struct kiln_parameter *a = &built->parameters.items[i];
        const struct kiln_parameter *b = &loaded->parameters.items[i];
        if (*b->type_name &&
            (strcmp(a->type_name, b->type_name) || a->address_qualifier != b->address_qualifier))
            return "argument type";
    }
    return NULL;
}

static int compare_names(const void *left, const void *right)
{
    const struct kiln_kernel *a = left, *b = right;
    return strcmp(a->name, b->name);
}

/* Sorts `loaded`. */
static const char *compare(const struct kiln_kernels *built, struct kiln_kernels *loaded,
                           struct kiln_arena *arena)
{
    if (loaded->count)
        qsort(loaded->items, loaded->count, sizeof *loaded->items, compare_names);
    KILN_EACH (const struct kiln_kernel, kernel, *built) {
        const struct kiln_kernel *reloaded = loaded->count
                                                 ? bsearch(kernel, loaded->items, loaded->count,
                                                           sizeof *loaded->items, compare_names)
                                                 : NULL;
        if (!reloaded)
            return FORMAT(arena, "the binary lacks the kernel %s", kernel->name);
        const char *what = difference(kernel, reloaded);
        if (what)
            return FORMAT(arena, "the binary gives %s another %s", kernel->name, what);
    }
    return loaded->count > built->count ? "the binary has kernels that the source lacks" : NULL;
}

static const char *check_binary(const struct session *session, const struct request *request,
                                struct kiln_bytes binary, struct kiln_arena *arena)
{
    cl_int code;
    cl_program program = kiln_build_binaries(&kiln_loader, session->context, 1, &session->device.id,
                                             &binary.size, &binary.data, request->options, &code);
    struct kiln_kernels loaded = {0};
    if (program) {
        code = kiln_export_kernels(&loaded, &kiln_loader, program, session->device.id, arena);
        kiln_loader.clReleaseProgram(program);
    }
    if (!program || code != CL_SUCCESS)
        return FORMAT(arena, "the driver refused the binary with %s",
                      format_opencl_error(code).text);
    return compare(&request->entry.kernels, &loaded, arena);
}

void serve_check(struct reply *reply, const struct session *session, const struct request *request,
                 struct kiln_arena *arena)
{
    const struct driver *driver = driver_of(&session->device.target);
    const struct kiln_bytes binary =
        driver->before_loading ? driver->before_loading(session, request, arena) : request->binary;
    reply->problem = check_binary(session, request, binary, arena);
    if (!reply->problem && request->spare.size)
        reply->problem = check_binary(session, request, request->spare, arena);
    const struct kiln_driver_handlers *handlers = kiln_handlers_of(&session->device.target);
    if (!reply->problem && !request->spare.size && handlers->why_unusable)
        reply->problem = handlers->why_unusable(request->binary, &kiln_loader, session->device.id);
}
