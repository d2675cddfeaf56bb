#include "runtime/layer/serve/splice.h"

#include "runtime/core/drivers/handlers.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/opencl/export.h"
#include "runtime/layer/devices.h"
#include "runtime/layer/serve/serve.h"

static bool take_fresh(struct kiln_built *built, cl_program original, struct kiln_arena *arena)
{
    const struct kiln_driver_handlers *handlers = kiln_handlers_of(&built->device.target);
    built->entry.log = kiln_build_log(&kiln_next, original, built->device.id, arena);
    return !kiln_export_kernels(&built->entry.kernels, &kiln_next, original, built->device.id,
                                arena) &&
           !kiln_export_binary(&built->binary, &kiln_next, original, built->device.id, arena) &&
           !(handlers->is_torn && handlers->is_torn(built->binary));
}

/* The binary that the application would read back, since that one loads with no help. */
static bool take_served(struct kiln_built *built, struct kiln_outcome *earlier,
                        struct kiln_arena *arena)
{
    const struct kiln_device_ids all = kiln_program_devices(earlier->original, arena);
    size_t *sizes = kiln_arena_array(arena, all.count, sizeof *sizes);
    uint8_t **binaries = kiln_arena_array(arena, all.count, sizeof *binaries);
    if (!sizes || !binaries ||
        kiln_answer_binaries(kiln_query_of(all.count * sizeof *sizes, sizes, NULL), earlier,
                             earlier->original, CL_PROGRAM_BINARY_SIZES))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i] != built->device.id)
            continue;
        binaries[i] = kiln_arena_array(arena, sizes[i], 1);
        built->binary = (struct kiln_bytes){binaries[i], sizes[i]};
    }
    built->entry.log =
        kiln_arena_format(arena, "%s", kiln_outcome_on(earlier, built->device.id)->entry.log);
    return built->binary.data && built->entry.log &&
           !kiln_answer_binaries(kiln_query_of(all.count * sizeof *binaries, binaries, NULL),
                                 earlier, earlier->original, CL_PROGRAM_BINARIES);
}

bool kiln_splice(struct kiln_outcome *next, size_t fresh, struct kiln_outcome *earlier,
                 cl_context context)
{
    const size_t count = next->built.count;
    cl_device_id *devices = kiln_arena_array(&next->arena, count, sizeof *devices);
    size_t *sizes = kiln_arena_array(&next->arena, count, sizeof *sizes);
    const uint8_t **binaries = kiln_arena_array(&next->arena, count, sizeof *binaries);
    if (!devices || !sizes || !binaries)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct kiln_built *built = &next->built.items[i];
        if (kiln_device_describe(&built->device, &kiln_next, built->device.id, &next->arena, NULL))
            return false;
        if (i < fresh ? !take_fresh(built, earlier->original, &next->arena)
                      : !take_served(built, earlier, &next->arena))
            return false;
        devices[i] = built->device.id;
        sizes[i] = built->binary.size;
        binaries[i] = built->binary.data;
    }
    cl_int code;
    cl_program binary_program =
        kiln_build_binaries(&kiln_next, context, (cl_uint)count, devices, sizes, binaries,
                            next->built.items[0].options, &code);
    if (!binary_program)
        return false;
    next->spliced = true;
    kiln_outcome_serve(next, context, earlier->original, binary_program);
    return true;
}
