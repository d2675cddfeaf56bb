/* What is known of the programs that a runtime has handed out. */
#include "cache/fail.h"
#include "runtime/api/slots.h"
#include "runtime/group_words.h"

static kiln_status find_slot(const struct kiln_slot **out, kiln_runtime *runtime,
                             cl_program program, kiln_error **error)
{
    pthread_mutex_lock(&runtime->lock);
    *out = kiln_map_get(&runtime->by_program, kiln_slots_program_key(program));
    pthread_mutex_unlock(&runtime->lock);
    return *out ? KILN_OK
                : KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "the program is not from this runtime");
}

kiln_status kiln_get_report(const kiln_report **out, kiln_runtime *runtime, cl_program program,
                            kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_BEGIN_CALL(out && runtime && program, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_slot *slot;
    const kiln_status status = find_slot(&slot, runtime, program, error);
    if (status == KILN_OK)
        *out = &slot->report;
    return status;
}

kiln_status kiln_get_stats(kiln_stats *stats, kiln_runtime *runtime, kiln_error **error)
{
    if (!KILN_BEGIN_CALL(stats && stats->size >= sizeof stats->size && runtime, error))
        return KILN_ERROR_ARGUMENT;
    const size_t size = stats->size;
    memset(stats, 0, size);
    pthread_mutex_lock(&runtime->lock);
    memcpy(stats, &runtime->stats, size < sizeof *stats ? size : sizeof *stats);
    pthread_mutex_unlock(&runtime->lock);
    stats->size = size;
    return KILN_OK;
}

kiln_status kiln_slots_of_kernel(const struct kiln_slot **out, const char **name,
                                 kiln_runtime *runtime, cl_kernel kernel, struct kiln_arena *arena,
                                 kiln_error **error)
{
    cl_program program;
    cl_int code =
        kiln_loader.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    if (code == CL_SUCCESS)
        code = kiln_info_text(name, &kiln_loader, (struct kiln_subject){.kernel = kernel},
                              CL_KERNEL_FUNCTION_NAME, arena);
    if (code == CL_OUT_OF_HOST_MEMORY)
        return KILN_FAIL_MEMORY(error);
    if (code != CL_SUCCESS)
        return KILN_FAIL_OPENCL(error, code, "clGetKernelInfo");
    return find_slot(out, runtime, program, error);
}

/* Kiln 0.1 stored sizes that change the result of a kernel which can tell its work-group. */
static bool is_safe(const struct kiln_tuning *tuning, const struct kiln_bundle *bundle,
                    const kiln_report *report, struct kiln_arena *arena)
{
    struct kiln_program program;
    struct kiln_blob declared;
    struct kiln_bytes source;
    if (tuning->proof != KILN_PROOF_NONE)
        return true;
    return kiln_bundle_find(&declared, bundle, KILN_VARIANTS,
                            kiln_declared_key(report->program, tuning->variant), NULL) == KILN_OK &&
           kiln_bundle_get_program(&program, bundle, kiln_key_of_text(report->program), arena,
                                   NULL) == KILN_OK &&
           kiln_bundle_get(&source, bundle, KILN_SOURCES, program.source.at[KILN_POSITIONS_FILES],
                           arena, NULL) == KILN_OK &&
           !kiln_may_use_group((const char *)source.data, report->options);
}

static kiln_status find_tuning(struct kiln_tuning *tuning, const kiln_report *report,
                               const kiln_runtime *runtime, struct kiln_arena *arena,
                               kiln_error **error)
{
    struct kiln_key key;
    if (!kiln_tuning_key(&key, tuning))
        return KILN_FAIL_MEMORY(error);
    const char *kernel = tuning->kernel, *unproven = "";
    for (size_t i = 0; i < runtime->resolver.bundle_count; i++) {
        const struct kiln_bundle *bundle = runtime->resolver.bundles[i];
        const kiln_status status = kiln_bundle_get_tuning(tuning, bundle, key, arena, NULL);
        if (status == KILN_OK && is_safe(tuning, bundle, report, arena))
            return KILN_OK;
        if (status == KILN_ERROR_MEMORY)
            return KILN_FAIL_MEMORY(error);
        if (status == KILN_OK)
            unproven = ", but for an unproven one: rebuild its bundle";
    }
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                     "no bundle has a tuned size for %s on this device with this global size%s",
                     kernel, unproven);
}

kiln_status kiln_get_tuned_size(size_t *local, kiln_runtime *runtime, cl_kernel kernel,
                                cl_uint dimensions, const size_t *global, kiln_error **error)
{
    if (!KILN_BEGIN_CALL(local && runtime && kernel && global && dimensions - 1 < 3, error))
        return KILN_ERROR_ARGUMENT;
    struct kiln_arena arena = {0};
    struct kiln_tuning tuning = {.platform_name = runtime->device.target.platform_name,
                                 .device_name = runtime->device.target.device_name,
                                 .global.dimensions = dimensions};
    for (cl_uint i = 0; i < dimensions; i++)
        tuning.global.values[i] = global[i];
    const struct kiln_slot *slot = NULL;
    kiln_status status =
        kiln_slots_of_kernel(&slot, &tuning.kernel, runtime, kernel, &arena, error);
    if (status == KILN_OK && *slot->report.key)
        tuning.variant = slot->key;
    if (status == KILN_OK)
        status = find_tuning(&tuning, &slot->report, runtime, &arena, error);
    const struct kiln_range *found = &tuning.local;
    for (cl_uint i = 0; status == KILN_OK && i < dimensions; i++)
        local[i] = i < found->dimensions ? (size_t)found->values[i] : found->dimensions != 0;
    kiln_arena_release(&arena);
    return status;
}
