/* Handing out kernels and programs. */
#include "cache/fail.h"
#include "cache/unit/label.h"
#include "runtime/core/api/launches.h"
#include "runtime/core/catalog/plain_text.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/host.h"
#include "runtime/core/local/store.h"
#include "runtime/core/opencl/calls.h"

/* The short cut for a request that has been answered before: no file is read, nothing parsed. */
static cl_kernel create_again(kiln_runtime *runtime, struct kiln_key request, const char *name)
{
    kiln_mutex_lock(&runtime->lock);
    const struct kiln_slot *slot =
        runtime->kernel_path ? NULL : kiln_map_get(&runtime->by_request, request);
    cl_program program = slot && slot->state == KILN_SLOT_READY ? slot->program : NULL;
    kiln_mutex_unlock(&runtime->lock);
    const char *colon = strrchr(name, ':');
    return program ? runtime->cl->clCreateKernel(program, colon ? colon + 1 : name, NULL) : NULL;
}

static kiln_status fail_without_kernel(const kiln_runtime *runtime,
                                       const struct kiln_acquisition *request, kiln_error **error)
{
    const struct kiln_program *program = &request->wanted->program;
    const char *names,
        *label = kiln_build_label(program->name, request->slot->report.key,
                                  request->slot->report.options, request->catalog->arena);
    if (!label)
        return KILN_FAIL_MEMORY(error);
    bool provided = false;
    KILN_EACH (const char *, name, program->provides)
        provided |= !strcmp(*name, request->kernel_name);
    if (!provided)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "%s has no kernel \"%s\"", label,
                         request->kernel_name);
    kiln_info_text(&names, runtime->cl, (struct kiln_subject){.program = request->slot->program},
                   CL_PROGRAM_KERNEL_NAMES, request->catalog->arena);
    return KILN_FAIL(
        error, KILN_ERROR_VARIANT,
        "%s provides \"%s\" only under some options, and %s gives %s: is a -D missing?",
        program->name, request->kernel_name, label, names && *names ? names : "no kernel");
}

/* A binary may crash its driver at another kernel than the one that it was loaded for. */
static void mark_later_kernels(struct kiln_mark *out, const kiln_runtime *runtime,
                               const struct kiln_slot *slot)
{
    *out = (struct kiln_mark){0};
    if (!slot->proven && !kiln_mark_exists(runtime->resolver.local.folder, slot->hit.mark))
        kiln_store_mark(out, &runtime->resolver, slot->hit.device, slot->hit.mark, false);
}

static kiln_status acquire_kernel(struct kiln_acquisition *request, kiln_runtime *runtime,
                                  kiln_error **error)
{
    for (;;) {
        kiln_status status = kiln_slots_acquire(request, runtime, error);
        if (status != KILN_OK || request->kernel)
            return status;
        struct kiln_slot *slot = request->slot;
        cl_int code = CL_INVALID_KERNEL;
        struct kiln_mark mark;
        mark_later_kernels(&mark, runtime, slot);
        request->kernel = runtime->cl->clCreateKernel(slot->program, request->kernel_name, &code);
        kiln_mark_end(&mark);
        if (request->kernel)
            return KILN_OK;
        const bool from_source = slot->report.origin == KILN_ORIGIN_SOURCE;
        const bool lacks = from_source
                               ? code == CL_INVALID_KERNEL_NAME
                               : kiln_hit_lacks_kernel(&slot->hit, request->kernel_name, code);
        if (lacks || from_source) {
            status = lacks ? fail_without_kernel(runtime, request, error)
                           : KILN_FAIL_OPENCL(error, code, "clCreateKernel");
            kiln_slots_let_go(runtime, slot);
            return status;
        }
        kiln_slots_reject(runtime, slot, code);
    }
}

/* A recorder follows only the kernels that are made after it has been told of their program. */
static cl_kernel show_recorder(const kiln_runtime *runtime, const struct kiln_acquisition *request,
                               const char *options)
{
    cl_program program = request->slot->program;
    cl_kernel followed =
        kiln_host.tell_recorder && kiln_host.tell_recorder(program, request->wanted, options)
            ? runtime->cl->clCreateKernel(program, request->kernel_name, NULL)
            : NULL;
    if (!followed)
        return request->kernel;
    runtime->cl->clReleaseKernel(request->kernel);
    return followed;
}

/* The caller will create the kernels, so a binary must be proven on all of them first. */
static kiln_status acquire_program(struct kiln_acquisition *request, kiln_runtime *runtime,
                                   kiln_error **error)
{
    if (!runtime->cl->clRetainProgram)
        return kiln_calls_fail("clRetainProgram", true, error);
    for (;;) {
        const kiln_status status = kiln_slots_acquire(request, runtime, error);
        if (status != KILN_OK || request->slot->proven)
            return status;
        struct kiln_mark mark;
        mark_later_kernels(&mark, runtime, request->slot);
        const cl_int code = kiln_try_kernels(runtime->cl, request->slot->program);
        kiln_mark_end(&mark);
        if (code == CL_SUCCESS) {
            request->slot->proven = true;
            return KILN_OK;
        }
        kiln_slots_reject(runtime, request->slot, code);
    }
}

/*
 * A winner outlives the driver that it was found on. If the next cannot build it, or has no room
 * for its launches, the default takes its place.
 */
static kiln_status acquire_named(struct kiln_acquisition *request, kiln_runtime *runtime,
                                 struct kiln_catalog *catalog, const char *program_name,
                                 const char *options, kiln_error **error)
{
    kiln_status status =
        kiln_catalog_variant(request->wanted, catalog, program_name, options, error);
    if (status != KILN_OK)
        return status;
    status = (request->kernel_name ? acquire_kernel : acquire_program)(request, runtime, error);
    if (!request->wanted->tuned ||
        (status == KILN_OK ? kiln_launches_fit(runtime, request->slot, catalog->arena)
                           : status != KILN_ERROR_BUILD))
        return status;
    if (request->kernel)
        runtime->cl->clReleaseKernel(request->kernel);
    if (status == KILN_OK)
        kiln_slots_let_go(runtime, request->slot);
    if (error)
        kiln_error_free(*error);
    kiln_accept_call(error);
    catalog->target = NULL;
    return acquire_named(request, runtime, catalog, program_name, options, error);
}

kiln_status kiln_create_kernel(cl_kernel *out, kiln_runtime *runtime, const char *kernel_name,
                               const char *variant_options, kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_BEGIN_CALL(out && runtime && kernel_name, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_key key =
        kiln_key_of_pair(KILN_KEY_LOCAL, kiln_key_of_text(kernel_name),
                         kiln_key_of_text(variant_options ? variant_options : ""));
    if ((*out = create_again(runtime, key, kernel_name)))
        return KILN_OK;

    struct kiln_arena arena = {0};
    struct kiln_catalog catalog;
    struct kiln_wanted wanted;
    struct kiln_acquisition request = {.catalog = &catalog, .wanted = &wanted};
    const char *program_name = NULL;
    kiln_status status = kiln_runtime_catalog(&catalog, runtime, &arena, error);
    if (status == KILN_OK)
        status =
            kiln_catalog_kernel(&program_name, &request.kernel_name, &catalog, kernel_name, error);
    if (status == KILN_OK)
        status = acquire_named(&request, runtime, &catalog, program_name, variant_options, error);
    if (status == KILN_OK) {
        *out = show_recorder(runtime, &request, variant_options);
        kiln_slots_let_go(runtime, request.slot);
    }
    if (status == KILN_OK && !catalog.kernel_path && !wanted.unkeyable) {
        /* If this runs out of memory, the next request just takes the long way. */
        kiln_mutex_lock(&runtime->lock);
        kiln_map_put(&runtime->by_request, key, request.slot);
        kiln_mutex_unlock(&runtime->lock);
    }
    kiln_arena_release(&arena);
    return status;
}

static cl_program hand_out(const kiln_runtime *runtime, const struct kiln_slot *slot)
{
    runtime->cl->clRetainProgram(slot->program);
    kiln_slots_let_go(runtime, slot);
    return slot->program;
}

kiln_status kiln_get_program(cl_program *out, kiln_runtime *runtime, const char *program_name,
                             const char *variant_options, kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_BEGIN_CALL(out && runtime && program_name, error))
        return KILN_ERROR_ARGUMENT;
    struct kiln_arena arena = {0};
    struct kiln_catalog catalog;
    struct kiln_wanted wanted;
    struct kiln_acquisition request = {.catalog = &catalog, .wanted = &wanted};
    kiln_status status = kiln_runtime_catalog(&catalog, runtime, &arena, error);
    if (status == KILN_OK)
        status = acquire_named(&request, runtime, &catalog, program_name, variant_options, error);
    if (status == KILN_OK) {
        *out = hand_out(runtime, request.slot);
        if (kiln_host.tell_recorder)
            kiln_host.tell_recorder(*out, &wanted, variant_options);
    }
    kiln_arena_release(&arena);
    return status;
}

kiln_status kiln_build_program(cl_program *out, kiln_runtime *runtime, const char *source,
                               const char *options, kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_BEGIN_CALL(out && runtime && source, error))
        return KILN_ERROR_ARGUMENT;
    struct kiln_arena arena = {0};
    const struct kiln_catalog catalog = {&runtime->resolver, .arena = &arena};
    struct kiln_wanted wanted;
    struct kiln_acquisition request = {.catalog = &catalog, .wanted = &wanted, .unshared = true};
    /* A variable of the driver's may name a folder of headers. */
    const struct kiln_device *device = kiln_device_now(&runtime->device, &arena);
    kiln_status status = device ? kiln_wanted_of_text(&wanted, source, options,
                                                      kiln_dialect_on(device), &arena, error)
                                : KILN_FAIL_MEMORY(error);
    if (status == KILN_OK)
        status = acquire_program(&request, runtime, error);
    if (status == KILN_OK)
        *out = hand_out(runtime, request.slot);
    kiln_arena_release(&arena);
    return status;
}
