#include "compiler/worker/devices.h"

#include "cache/fail.h"
#include "compiler/memory.h"
#include "runtime/host/loader.h"

static kiln_status ask(struct devices *out, struct pool *pool, struct vendor_choice vendors,
                       struct kiln_arena *arena, kiln_error **error)
{
    struct task task = {.request.kind = REQUEST_DEVICES, .vendors = vendors, .arena = *arena};
    pool_run(pool, &task);
    *arena = task.arena;
    *out = task.reply.devices;
    if (!*task.reply.problem)
        return KILN_OK;
    kiln_error_set(error, KILN_ERROR_OPENCL, 0, task.reply.log, "cannot list the devices: %s",
                   task.reply.problem);
    return KILN_ERROR_OPENCL;
}

static bool any_matches(struct devices devices, const char *filter)
{
    KILN_EACH (const struct device, device, devices)
        if (target_matches(&device->target, (struct kiln_texts){&filter, 1}))
            return true;
    return false;
}

kiln_status devices_list(struct devices *out, struct pool *pool, struct kiln_texts filters,
                         struct kiln_arena *arena, kiln_error **error)
{
    const struct vendor_choice vendors = vendors_for_filters(filters);
    const kiln_status status = ask(out, pool, vendors, arena, error);
    KILN_EACH (const char *, filter, filters)
        if (status == KILN_OK && vendors.kinds && !any_matches(*out, *filter))
            return ask(out, pool, (struct vendor_choice){0}, arena, error);
    return status;
}

bool target_matches(const struct kiln_target *target, struct kiln_texts filters)
{
    KILN_EACH (const char *, filter, filters)
        if (strcasestr(target->platform_name, *filter) || strcasestr(target->device_name, *filter))
            return true;
    return !filters.count;
}

static kiln_status check_filter(struct devices all, const char *filter, struct kiln_arena *arena,
                                kiln_error **error)
{
    if (any_matches(all, filter))
        return KILN_OK;
    struct kiln_texts labels = {0};
    KILN_EACH (const struct device, device, all)
        texts_add(&labels, target_label(&device->target, arena), arena);
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                     "no device matches \"%s\"; this machine has\n  %s", filter,
                     texts_join(&labels, "\n  ", arena));
}

const struct device *devices_with(struct devices devices, struct kiln_key target)
{
    KILN_EACH (const struct device, device, devices)
        if (kiln_key_equal(device->key, target))
            return device;
    return NULL;
}

kiln_status devices_select(struct devices *out, struct devices all, struct kiln_texts filters,
                           struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct devices){0};
    if (!all.count && kiln_loader_open(error) != KILN_OK)
        return KILN_ERROR_OPENCL;
    if (!all.count)
        return KILN_FAIL(
            error, KILN_ERROR_NOT_FOUND,
            "no OpenCL device found: install your GPU's OpenCL driver, or PoCL for the "
            "CPU (`apt install pocl-opencl-icd`); `kiln build --source-only` needs none");
    KILN_EACH (const char *, filter, filters)
        if (check_filter(all, *filter, arena, error) != KILN_OK)
            return KILN_ERROR_NOT_FOUND;
    KILN_EACH (const struct device, device, all)
        if (target_matches(&device->target, filters) && !devices_with(*out, device->key))
            PUSH(arena, *out, *device);
    return KILN_OK;
}

kiln_status devices_find(struct devices *out, struct pool *pool, struct kiln_texts filters,
                         struct kiln_arena *arena, kiln_error **error)
{
    struct devices all;
    const kiln_status status = devices_list(&all, pool, filters, arena, error);
    return status == KILN_OK ? devices_select(out, all, filters, arena, error) : status;
}

const char *target_label(const struct kiln_target *target, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s (%s)", target->device_name, target->platform_name);
}
