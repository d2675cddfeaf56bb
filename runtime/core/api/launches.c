/* What a kernel was built with, and how its library launches it: for programs with tuned macros. */
#include "runtime/core/api/launches.h"

#include "cache/fail.h"
#include "cache/text.h"
#include "cache/unit/label.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/opencl/profile.h"

kiln_status kiln_get_macro(char **out, kiln_runtime *runtime, cl_kernel kernel, const char *name,
                           kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_BEGIN_CALL(out && runtime && kernel && name, error))
        return KILN_ERROR_ARGUMENT;
    struct kiln_arena arena = {0};
    const struct kiln_slot *slot;
    const char *kernel_name;
    struct kiln_build_options options;
    kiln_status status = kiln_slots_of_kernel(&slot, &kernel_name, runtime, kernel, &arena, error);
    if (status == KILN_OK)
        status = kiln_options_parse(&options, slot->report.options, &arena, error);
    const char *value = status == KILN_OK ? kiln_options_macro(&options, name) : NULL;
    if (status == KILN_OK && !value)
        status =
            KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "%s was built with no -D%s", kernel_name, name);
    if (value && !(*out = kiln_text_copy(value, strlen(value))))
        status = KILN_FAIL_MEMORY(error);
    kiln_arena_release(&arena);
    return status;
}

static void copy_range(size_t out[3], const struct kiln_range *range)
{
    for (size_t i = 0; i < 3; i++)
        out[i] = (size_t)range->values[i];
}

/* KILN_ERROR_NOT_FOUND, with no error, if no bundle declares the slot's variant. */
static kiln_status find_variant(struct kiln_variant *out, const kiln_runtime *runtime,
                                const struct kiln_slot *slot, struct kiln_arena *arena,
                                kiln_error **error)
{
    const struct kiln_key key = kiln_declared_key(slot->report.program, slot->key);
    kiln_status status = KILN_ERROR_NOT_FOUND;
    for (size_t i = 0; status == KILN_ERROR_NOT_FOUND && i < runtime->resolver.bundle_count; i++)
        status = kiln_bundle_get_variant(out, runtime->resolver.bundles[i], key, arena, error);
    return status;
}

/* What cannot be asked is left for the launch to judge. */
static bool launch_fits(const struct kiln_launch *launch, cl_program program,
                        const kiln_runtime *runtime, struct kiln_arena *arena)
{
    const struct kiln_device *device = &runtime->device;
    cl_kernel kernel = runtime->cl->clCreateKernel(program, launch->kernel, NULL);
    if (!kernel)
        return true;
    struct kiln_profile profile;
    const kiln_status status =
        kiln_profile_read(&profile, runtime->cl, kernel, device->id, arena, NULL);
    runtime->cl->clReleaseKernel(kernel);
    if (status != KILN_OK)
        return true;
    if (kiln_traits_of(&device->target)->understates_group_limit)
        runtime->cl->clGetDeviceInfo(device->id, CL_DEVICE_MAX_WORK_GROUP_SIZE,
                                     sizeof profile.max_items, &profile.max_items, NULL);
    cl_ulong room = CL_ULONG_MAX;
    runtime->cl->clGetDeviceInfo(device->id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof room, &room, NULL);
    return profile.local_bytes <= room &&
           kiln_profile_has_room(&profile, kiln_size_of_range(&launch->local));
}

bool kiln_launches_fit(const kiln_runtime *runtime, const struct kiln_slot *slot,
                       struct kiln_arena *arena)
{
    struct kiln_variant variant;
    if (find_variant(&variant, runtime, slot, arena, NULL) != KILN_OK)
        return true;
    KILN_EACH (const struct kiln_launch, launch, variant.launches)
        if (!launch_fits(launch, slot->program, runtime, arena))
            return false;
    return true;
}

static kiln_status find_launch(kiln_launch_sizes *out, const kiln_runtime *runtime,
                               const struct kiln_slot *slot, const char *kernel, size_t index,
                               struct kiln_arena *arena, kiln_error **error)
{
    struct kiln_variant variant;
    const kiln_status status = find_variant(&variant, runtime, slot, arena, error);
    if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND)
        return status;
    for (size_t i = 0, seen = 0; status == KILN_OK && i < variant.launches.count; i++) {
        const struct kiln_launch *launch = &variant.launches.items[i];
        if (strcmp(launch->kernel, kernel) || seen++ < index)
            continue;
        out->dimensions = launch->global.dimensions;
        copy_range(out->offset, &launch->offset);
        copy_range(out->global, &launch->global);
        copy_range(out->local, &launch->local);
        return KILN_OK;
    }
    const char *label = kiln_build_label(kernel, "", slot->report.options, arena);
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "no bundle declares a launch %zu of %s", index,
                     label ? label : kernel);
}

kiln_status kiln_get_launch(kiln_launch_sizes *sizes, kiln_runtime *runtime, cl_kernel kernel,
                            size_t index, kiln_error **error)
{
    if (!KILN_BEGIN_CALL(sizes && runtime && kernel, error))
        return KILN_ERROR_ARGUMENT;
    struct kiln_arena arena = {0};
    const struct kiln_slot *slot;
    const char *name;
    kiln_status status = kiln_slots_of_kernel(&slot, &name, runtime, kernel, &arena, error);
    if (status == KILN_OK)
        status = find_launch(sizes, runtime, slot, name, index, &arena, error);
    kiln_arena_release(&arena);
    return status;
}
