/* Opening and closing a runtime. */
#include "cache/fail.h"
#include "runtime/api/open_runtimes.h"
#include "runtime/api/preload.h"
#include "runtime/api/slots.h"
#include "runtime/drivers/driver_code.h"
#include "runtime/proc_status.h"

#include <stdlib.h>

/* A caller built for an older Kiln passes fewer fields; one built for a newer, more. */
static kiln_status read_options(kiln_options *out, const kiln_options *given, kiln_error **error)
{
    *out = (kiln_options)KILN_OPTIONS_INIT;
    if (!given)
        return KILN_OK;
    if (given->size < sizeof given->size)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "kiln_options.size is not set: start from KILN_OPTIONS_INIT");
    memcpy(out, given, given->size < sizeof *out ? given->size : sizeof *out);
    bool unknown = out->flags & ~(uint64_t)(KILN_FLAG_STRICT | KILN_FLAG_LOG | KILN_FLAG_DISABLE);
    for (size_t i = sizeof *out; i < given->size && !unknown; i++)
        unknown = ((const unsigned char *)given)[i];
    if (unknown)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "kiln_options sets something that Kiln " KILN_VERSION " does not know");
    return KILN_OK;
}

static kiln_status add_bundles(struct kiln_resolver *resolver, const char *path,
                               const struct kiln_bytes *memory, kiln_error **error)
{
    if (!memory && !path)
        return kiln_resolver_add_listed(resolver, error);
    if (!memory && !*path)
        return KILN_OK;
    struct kiln_bundle *bundle;
    const kiln_status status = memory ? kiln_bundle_open_memory(&bundle, *memory, error)
                                      : kiln_bundle_open(&bundle, path, error);
    return status == KILN_OK ? kiln_resolver_add(resolver, bundle, error) : status;
}

static kiln_status prepare_driver(const char *path, const struct kiln_bytes *memory,
                                  kiln_error **error)
{
    struct kiln_resolver resolver;
    kiln_resolver_init(&resolver, &kiln_loader, 0);
    const kiln_status status = add_bundles(&resolver, path, memory, error);
    if (status == KILN_OK) {
        kiln_driver_code_make_room(&resolver);
        if (kiln_loader_open(NULL) == KILN_OK)
            kiln_driver_code_place(&resolver, NULL);
    }
    kiln_resolver_release(&resolver);
    return status;
}

kiln_status kiln_prepare_driver(const char *bundle_path, kiln_error **error)
{
    kiln_accept_call(error);
    return prepare_driver(bundle_path, NULL, error);
}

kiln_status kiln_prepare_driver_memory(const void *bundle, size_t size, kiln_error **error)
{
    if (!KILN_BEGIN_CALL(bundle, error))
        return KILN_ERROR_ARGUMENT;
    return prepare_driver(NULL, &(struct kiln_bytes){bundle, size}, error);
}

static kiln_status open_runtime(kiln_runtime **out, const char *path,
                                const struct kiln_bytes *memory, cl_context context,
                                cl_device_id device, const kiln_options *given, kiln_error **error)
{
    kiln_options options;
    kiln_status status = read_options(&options, given, error);
    if (status != KILN_OK || (status = kiln_loader_open(error)) != KILN_OK)
        return status;
    const cl_int code = kiln_loader.clRetainContext(context);
    if (code != CL_SUCCESS)
        return KILN_FAIL_OPENCL(error, code, "clRetainContext");
    kiln_runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime) {
        kiln_loader.clReleaseContext(context);
        return KILN_FAIL_MEMORY(error);
    }
    *runtime = (kiln_runtime){
        .context = context, .lock = PTHREAD_MUTEX_INITIALIZER, .settled = PTHREAD_COND_INITIALIZER};
    kiln_open_runtimes_add(runtime);
    kiln_resolver_init(&runtime->resolver, &kiln_loader, options.flags);

    status = kiln_local_configure(&runtime->resolver.local, options.cache_dir, options.cache_limit)
                 ? add_bundles(&runtime->resolver, path, memory, error)
                 : KILN_FAIL_MEMORY(error);
    if (runtime->resolver.local.folder)
        runtime->resolver.filters = kiln_filter_count();
    if (status == KILN_OK)
        status =
            kiln_device_describe(&runtime->device, &kiln_loader, device, &runtime->arena, error);
    if (status == KILN_OK)
        status = kiln_set_kernel_path(runtime, options.kernel_path, error);
    if (status == KILN_OK)
        *out = runtime;
    else
        kiln_close(runtime);
    return status;
}

kiln_status kiln_open(kiln_runtime **out, const char *bundle_path, cl_context context,
                      cl_device_id device, const kiln_options *options, kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_BEGIN_CALL(out && context && device, error))
        return KILN_ERROR_ARGUMENT;
    return open_runtime(out, bundle_path, NULL, context, device, options, error);
}

kiln_status kiln_open_memory(kiln_runtime **out, const void *bundle, size_t size,
                             cl_context context, cl_device_id device, const kiln_options *options,
                             kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_BEGIN_CALL(out && bundle && context && device, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_bytes memory = {bundle, size};
    return open_runtime(out, NULL, &memory, context, device, options, error);
}

void kiln_close(kiln_runtime *runtime)
{
    if (!runtime)
        return;
    kiln_preload_stop(runtime);
    kiln_open_runtimes_remove(runtime);
    kiln_slots_release(runtime);
    kiln_resolver_release(&runtime->resolver);
    kiln_arena_release(&runtime->arena);
    kiln_loader.clReleaseContext(runtime->context);
    pthread_cond_destroy(&runtime->settled);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime->kernel_path);
    free(runtime);
}

/* Each open runtime works in the child of a fork() at any moment. */
static void forget_other_threads(void)
{
    for (kiln_runtime *at = kiln_open_runtimes_first(); at; at = at->next_open) {
        pthread_cond_init(&at->settled, NULL);
        kiln_slots_abandon_busy(at);
        kiln_preload_forget_threads(at);
    }
    kiln_open_runtimes_unlock();
}

/*
 * The earliest handler is the last to lock. So a program's own, which may wait for its threads to
 * leave libkiln, has finished by then.
 */
__attribute__((constructor(101))) static void register_handlers(void)
{
    pthread_atfork(kiln_open_runtimes_lock, kiln_open_runtimes_unlock, forget_other_threads);
}
