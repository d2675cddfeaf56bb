#include "runtime/layer/serve/devices.h"

#include "runtime/layer/entry.h"

bool kiln_device_ids_has(struct kiln_device_ids ids, cl_device_id device)
{
    for (size_t i = 0; i < ids.count; i++)
        if (ids.items[i] == device)
            return true;
    return false;
}

struct kiln_device_ids kiln_program_devices(cl_program program, struct kiln_arena *arena)
{
    size_t size = 0;
    cl_device_id *ids;
    if (kiln_next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, 0, NULL, &size) ||
        !(ids = kiln_arena_array(arena, size, 1)) ||
        kiln_next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, size, ids, NULL))
        return (struct kiln_device_ids){0};
    return (struct kiln_device_ids){ids, size / sizeof *ids};
}

static bool is_in_context(cl_context context, cl_device_id device, struct kiln_arena *arena)
{
    size_t size = 0;
    cl_device_id *ids;
    return !kiln_next.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size) &&
           (ids = kiln_arena_array(arena, size, 1)) &&
           !kiln_next.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, ids, NULL) &&
           kiln_device_ids_has((struct kiln_device_ids){ids, size / sizeof *ids}, device);
}

/* For a context of sub-devices, PoCL gives a program their parent. NULL if there is none. */
static cl_device_id program_device(struct kiln_device_ids all, cl_context context,
                                   cl_device_id device, struct kiln_arena *arena)
{
    if (!kiln_device_ids_has(all, device) && !is_in_context(context, device, arena))
        return NULL;
    while (device && !kiln_device_ids_has(all, device))
        if (kiln_next.clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof device, &device,
                                      NULL))
            return NULL;
    return device;
}

struct kiln_device_ids kiln_build_devices(cl_context context, cl_program program, cl_uint count,
                                          const cl_device_id *list, struct kiln_arena *arena)
{
    const struct kiln_device_ids all = kiln_program_devices(program, arena), none = {0};
    if (!count || !list)
        return count || list ? none : all;
    struct kiln_device_ids named = {kiln_arena_array(arena, count, sizeof *list), 0};
    for (cl_uint i = 0; named.items && i < count; i++) {
        cl_device_id device = program_device(all, context, list[i], arena);
        if (!device)
            return none;
        if (!kiln_device_ids_has(named, device))
            named.items[named.count++] = device;
    }
    return named;
}
